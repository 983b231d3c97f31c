// Puts addresses into the words of a finding.
#pragma once
#include "exec/launch.h"
#include "heddle/report.h"

namespace heddle {

inline constexpr const char* kLifetimeHelp =
    "stream-ordered memory exists from its allocation to its free, in their own streams: order each use between the "
    "two, with an event where the streams differ";

inline constexpr const char* kClusterLifetimeHelp =
    "a block's shared memory goes when it exits: have every block call cluster.sync() after the last such access";

inline constexpr const char* kReadOnlyHelp =
    "map it with CU_MEM_ACCESS_FLAGS_PROT_READWRITE, or register it without cudaHostRegisterReadOnly";

struct Place {
  std::string variable;  // its bare name, if it has one
  std::string text;      // such as "shared `tile[3][17]`"
  std::optional<Location> madeAt;
  std::optional<Type> type;  // if it is one number
  std::string note;
  std::string brief;  // the user's name for it, if there is one, and otherwise the text

  // Adds the text to the finding's message, and fills in the rest.
  void appendTo(Finding& finding) const;
};

// With a site, the place is counted in elements of the size that it accesses.
Place placeOf(const Variable& variable, std::int64_t offset, const Site* site = nullptr);
Place placeOf(const Allocation& allocation, Address address, const Site* site = nullptr,
              const Launch* launch = nullptr);
// Shared memory needs the launch that is running.
Place placeOf(const Allocations& allocations, const Launch* launch, Address address, const Site* site = nullptr);
const Variable* variableAt(Allocations& allocations, const Launch* launch, Address address, const Site& site);

// For bytes that the pieces of a pool do not allow. It adds their place to the message, and sets the kind.
void describeStray(Finding& finding, const Allocation& allocation, Address address, std::uint64_t moment,
                   const Site* site = nullptr, const Launch* launch = nullptr);
// For memory that is not there at this point of its stream or its graph.
void describeUnborn(Finding& finding, const Allocation& allocation);
// Such as "a pinned allocation of 64 bytes".
std::string describeAllocation(const Allocation& allocation);
Location whereMade(const Allocation& allocation);
Location whereFreed(const Allocation& allocation);
// For a free of what is not a live allocation of the right kind. The finding has its kind, and no location yet.
Finding describeBadFree(const Allocations& allocations, Address address, std::string_view call);
// Likewise, for an access of the host's to what it may not touch.
Finding describeHostDereference(const Allocations& allocations, Address address);

}  // namespace heddle
