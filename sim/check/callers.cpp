#include "check/callers.h"

namespace heddle {

Callers::Function Callers::functionOf(const Site& site) {
  const Frame* frame = site.frame;
  while (frame->caller != nullptr) frame = frame->caller;
  return {frame->function, frame->file};
}

void Callers::note(const Site& entry, const CallFrame* calls) {
  const auto [place, isNew] = chains_.try_emplace(functionOf(entry));
  std::vector<CallFrame>& chain = place->second;
  if (isNew) {
    for (; calls != nullptr; calls = calls->caller) chain.push_back(*calls);
    for (std::size_t i = 1; i < chain.size(); ++i) chain[i - 1].caller = &chain[i];
  } else if (!chain.empty() && (chain.front().site != calls->site || chain.front().path != calls->path)) {
    chain.clear();
  }
}

const CallFrame* Callers::of(const Site& site) const {
  const auto place = chains_.find(functionOf(site));
  return place != chains_.end() && !place->second.empty() ? place->second.data() : nullptr;
}

}  // namespace heddle
