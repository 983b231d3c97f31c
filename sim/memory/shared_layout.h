// Where the shared variables of one launch lie within a block's slot. Gaps between them catch overruns.
#pragma once
#include <span>
#include <vector>

#include "abi/address_space.h"

namespace heddle {

class SharedLayout {
 public:
  // A compact layout fits within what a wgmma's descriptor can name, and narrows the gaps if it must.
  // Dynamic memory starts `dynamicSkew` bytes past an aligned address.
  SharedLayout(std::vector<Variable*> variables, std::uint32_t dynamicSize, std::uint32_t dynamicSkew, bool compact)
      : variables_(std::move(variables)),
        dynamicSize_(dynamicSize),
        dynamicSkew_(dynamicSkew),
        compact_(compact || windows().isCompact()) {}

  // The bytes that a GPU gives to the static ones.
  static std::size_t packedSize(std::span<Variable* const> variables);
  // On a GPU, dynamic memory follows those with no more alignment than it asks for. This is how far that is past a
  // place at which a tensor's box may lie.
  static std::uint32_t skewOnGpu(std::span<Variable* const> variables);

  // Kernels read the offsets from the variables themselves, which another launch may lay out differently. So a launch
  // calls this whenever it resumes, and the rest holds only while it runs.
  void install() const;
  std::span<Variable* const> variables() const { return variables_; }
  // What a pointer may reach that is the start of one of a block's variables. Any other may reach anything.
  static Range reachFrom(std::span<Variable* const> variables, Address blocksPointer, Address base) {
    for (const Variable* variable : variables) {
      if (blocksPointer + variable->address == base) return {base, variable->size};
    }
    return {0, ~Address{0}};
  }
  // The variable that an address in a slot most likely belongs to, if there is any.
  const Variable* nearest(Address address) const;

 private:
  std::vector<Variable*> variables_;
  std::uint32_t dynamicSize_;
  std::uint32_t dynamicSkew_;
  bool compact_;
};

inline std::int64_t offsetIn(const Variable& shared, Address address) {
  return static_cast<std::int64_t>(address % (inWindow(address) ? windows().slotSize : kSharedStride) - shared.address);
}

}  // namespace heddle
