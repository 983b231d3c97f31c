// All that an earlier release did otherwise, and that its tokens still mean. A token's version selects one set.
#pragma once
#include <cstddef>

namespace heddle {

struct TokenRules {
  // Otherwise the host finds zeros where nothing has written.
  bool poisonsForHost = true;
  // Otherwise a bulk copy that a library has chosen by itself runs as cp.async, in a kernel that has no other.
  bool librariesCopyInBulk = true;
  // Otherwise a warpgroup's warps meet when they commit.
  bool meetsAtEachWgmma = true;
  bool skipsRepeats = true;

  // The rest decide which launches run wide, and so in which order their atomics come.
  bool weighsBuffers = true;  // a small launch on a large buffer counts as hot
  bool dividesLaunches = true;
  // Clocks, calls, textures, clusters, pools, unset values, flags in shared memory, and pages that others still use.
  bool hasEveryWideForm = true;
  bool pollsYield = true;
  bool renewsBudgets = true;
  std::size_t tracesInReach = 16;  // how many of a page's last traces may take in a warp's
};

inline constexpr TokenRules kTodaysRules;
inline constexpr TokenRules kRulesOfVersion4{.poisonsForHost = false, .librariesCopyInBulk = false};
// And of version 1.
inline constexpr TokenRules kRulesOfVersion3{.poisonsForHost = false,
                                             .librariesCopyInBulk = false,
                                             .meetsAtEachWgmma = false,
                                             .skipsRepeats = false,
                                             .weighsBuffers = false,
                                             .dividesLaunches = false,
                                             .hasEveryWideForm = false,
                                             .pollsYield = false,
                                             .renewsBudgets = false,
                                             .tracesInReach = 1};

}  // namespace heddle
