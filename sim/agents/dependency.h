// Programmatic dependent launch: a launch's part as the primary of the next, and as the dependent of the last.
#pragma once
#include <set>

#include "agents/agents.h"
#include "order/ordering.h"

namespace heddle {

class Dependency : public Listener {
 public:
  Dependency(Launch& launch, Ordering& ordering, Agents& agents)
      : launch_(launch), ordering_(ordering), agents_(agents) {}

  void blockEnded(Block& block) override;

  // Both for the running thread.
  void awaitPrimary(const Site& site);
  void admitDependent();

 private:
  void review(std::size_t ending);

  Launch& launch_;
  Ordering& ordering_;
  Agents& agents_;
  Operation& operation_ = ordering_.operation();
  std::set<const Block*> triggered_;  // those that are resident
  std::optional<Knowledge> awaited_;
};

}  // namespace heddle
