// Where unset values came from. "Origin" is MemorySanitizer's word (Stepanov and Serebryany 2015).
//
// An origin is a small number that travels with the value, in registers and in a window beside the data. It is looked
// up only when the value decides something.
#pragma once
#include <map>
#include <unordered_map>
#include <vector>

#include "abi/running.h"
#include "base/ids.h"
#include "memory/site_table.h"

namespace heddle {

struct Provenance {
  enum class Kind : std::uint8_t {
    Local,       // `site` declares a variable that was never given a value
    Memory,      // `site` read bytes that nothing had written
    AbsentLane,  // the shuffle at `site` took it from a lane that was not taking part
    Division,    // `site` divided by zero
    Parameter,   // the host had not set the bytes at `address` in the launch's parameters
    Choice,      // the branch at `site` chose it, by a condition that came from `parent`
  };
  Kind kind = Kind::Local;
  const Site* site = nullptr;
  Address address = 0;
  const Variable* shared = nullptr;  // if set, `address` is an offset from it
  Dim thread{};
  Dim block{};
  Origin parent = 0;  // never of a choice
};

class Origins {
 public:
  explicit Origins(const SiteTable& sites) : sites_(sites) {}

  // Each site keeps its latest records. An older origin of that site then names one of those.
  Origin add(const Provenance& provenance);
  Provenance provenanceOf(Origin origin) const;

  // What was last stored, unset, in this word. It is 0 if the word was never written.
  Origin at(Address address) const { return unpacked(heldAt(address)).origin; }
  // Of a byte that the shadow has as unset: the bits that have a value all the same, as those of one bit-field may.
  std::uint8_t setBitsAt(Address address) const { return unpacked(heldAt(address)).setBits >> address % 4 * 8; }
  // For one byte. Its word has one origin.
  void store(Address address, Origin origin, std::uint8_t setBits = 0);
  bool anyStored() const { return anyStored_; }
  void erase(Address address, std::uint64_t size) const;

  // Memory holds one number for both. It is the origin itself unless any bit is set.
  struct Partial {
    Origin origin;
    std::uint32_t setBits;
    friend auto operator<=>(const Partial&, const Partial&) = default;
  };
  Origin heldAt(Address address) const { return anyStored_ ? *slotOf(address) : 0; }
  Origin packed(Partial partial);
  Partial unpacked(Origin held) const { return held < kPacked ? Partial{held, 0} : partials_[held - kPacked]; }

  struct Ring {
    std::vector<std::uint32_t> indices;  // into `records_`
    std::size_t next = 0;
  };
  // Where two origins meet, their numbers decide. So a run that is to repeat must start from the same numbering.
  struct Numbering {
    std::unordered_map<const Site*, Ring> rings;
    std::uint32_t count = 0;
  } numbering;

 private:
  static constexpr std::size_t kRecordsOfASite = 1024;
  static constexpr Origin kPacked = Origin{1} << 31;

  static Origin* slotOf(Address address) {
    return pointerTo<Origin>(windows().origins().begin + roundDown(windowOffset(address), 4));
  }

  const SiteTable& sites_;
  std::vector<Provenance> records_;
  std::vector<Partial> partials_;
  std::map<Partial, Origin> numbersOfPartials_;
  bool anyStored_ = false;  // until then, no page of the window is touched
};

}  // namespace heddle
