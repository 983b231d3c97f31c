#include "agents/dependency.h"

namespace heddle {

void Dependency::blockEnded(Block& block) {
  if (!triggered_.empty() && triggered_.erase(&block) == 0) review(1);
}

// The dependent may begin once every block has said so, or ended.
void Dependency::review(std::size_t ending) {
  const Residents& residents = launch_.residents();
  if (residents.admittedCount() == launch_.spec().blockCount() &&
      triggered_.size() + ending == residents.blocks().size())
    operation_.admitsDependent = true;
}

void Dependency::admitDependent() {
  if (triggered_.insert(Launch::running().block).second) review(0);
}

void Dependency::awaitPrimary(const Site& site) {
  if (operation_.prerequisites.empty()) return;
  Thread& thread = Launch::running();
  if (!triggered_.contains(thread.block)) operation_.waitedFirst = true;
  const auto* met = reinterpret_cast<const unsigned char*>(&operation_.prerequisitesMet);
  while (!operation_.prerequisitesMet) {
    Launch::step();
    Parking::notePolled(met, 1, met);
    launch_.parking().endPass(&site, 0);
  }
  if (!awaited_) {
    awaited_ = {.streams = operation_.prerequisites};
    agents_.streams().teach(*awaited_);
  }
  ordering_.learn(thread, *awaited_);
  if (AgentScheduler* judge = agents_.agentScheduler())
    judge->followed(launch_.idOf(launch_.actorOf(thread)), operation_.prerequisites);
}

}  // namespace heddle
