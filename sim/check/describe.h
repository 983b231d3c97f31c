// Puts sites, threads, values and addresses into the words of a finding.
#pragma once
#include "check/operations.h"
#include "exec/grid.h"
#include "heddle/report.h"
#include "memory/allocations.h"
#include "report/words.h"

namespace heddle {

// The innermost frame that is the user's own, or the innermost of all if none is.
const Frame* userFrame(const Frame* frame, const CallFrame* calls = nullptr);

Location locate(const Frame* frame, std::string label, const CallFrame* calls = nullptr);
Location locate(const Site& site, std::string label, const Thread& thread);
Location locate(const HostStack& stack, std::string label);

// A finding of the running launch, at one site.
Finding findingAt(const Grid& grid, const Site& site, std::string message, std::string label);

std::string describeValue(const Site& site, const void* bytes, std::uint32_t size);
std::string describeAction(const Site& site);
std::string describeRanks(std::vector<std::uint32_t> ranks, std::string_view noun = "thread");

struct Place {
  std::string variable;  // its bare name, if it has one
  std::string text;      // such as "shared `tile[3][17]`"
  std::optional<Location> origin;
};

// What lies at device addresses: the allocations, and the shared variables of the running launch.
class Atlas {
 public:
  explicit Atlas(Allocations& allocations) : allocations_(allocations) {}

  // Gives each shared variable its offset, with gaps between them.
  void layOutShared(std::vector<Variable*> variables, std::uint32_t dynamicSize);
  const std::vector<Variable*>& sharedVariables() const { return shared_; }
  const Variable* nearestShared(Address address) const;
  const Variable* variableAt(Address address) const;

  Place describe(Address address, const Site* site = nullptr) const;
  static Place describe(const Variable& variable, std::int64_t offset, const Site* site);
  static Place describe(const Allocation& allocation, std::int64_t offset, const Site* site);

  Allocations& allocations() const { return allocations_; }

 private:
  Allocations& allocations_;
  std::vector<Variable*> shared_;
};

}  // namespace heddle
