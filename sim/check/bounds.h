// Whether an access lies in memory that the thread may use: bounds, alignment, lifetime and address space.
#pragma once
#include "check/describe.h"
#include "check/log.h"
#include "memory/shadow.h"

namespace heddle {

class Bounds : public Listener {
 public:
  Bounds(Shadow& shadow, Atlas& atlas) : shadow_(shadow), atlas_(atlas) {}

  void launchStarted(Grid& grid) override;
  void launchEnded(Grid& grid) override;
  void blockStarted(Block& block) override;

  struct Verdict {
    unsigned char* bytes = nullptr;  // null if the access may not be carried out
    Address shadowed = 0;            // where its cells are
    bool faults = false;             // a GPU would stop the kernel
  };
  // Reports a bad access by the running thread.
  Verdict admit(const Site& site, Address address, std::uint32_t size) {
    const Cell& first = *cellAt(inWindow(address) ? address : kDeviceWindow);
    if (size <= 4 && (address & (site.alignment - 1)) == 0 && address % 4 + size <= 4 &&
        isMemory(first, address, size) &&
        (site.variable == nullptr ? !isShared(address) && !isLocal(address) : withinVariable(site, address, size))) {
      return {bytesAt(address), address};
    }
    return examine(site, address, size);
  }

  // Gives untouched cells of an allocation their first state.
  void materialise(const Allocation& allocation, Address address, std::uint64_t size);

  Address pushLocal(std::uint64_t size, std::uint64_t alignment, bool startsUnset);
  static void popLocals(Address first);
  void reportLocal(const Site& site, std::int64_t offset, std::uint64_t size);
  // For a free of what is not a live allocation of that kind.
  Finding describeBadFree(Address address, std::string_view call, Kind& kind) const;

  Log* log = nullptr;

 private:
  static bool isMemory(const Cell& word, Address address, std::uint32_t size) {
    return word.first == kSplit ? Shadow::splitOf(word).bytes[(address + size - 1) % 4].first != 0 : word.first != 0;
  }
  static bool withinVariable(const Site& site, Address address, std::uint32_t size) {
    const std::uint64_t offset = address - heddle_running.shared - site.variable->address;
    return offset <= site.variable->size && size <= site.variable->size - offset;
  }
  Verdict examine(const Site& site, Address address, std::uint32_t size);
  Verdict reject(Kind kind, const Site& site, std::uint32_t size, const std::function<void(Finding&)>& complete,
                 bool faults);
  Verdict rejectShared(const Site& site, Address address, std::uint32_t size);
  Verdict rejectGlobal(const Site& site, Address address, std::uint32_t size);

  Shadow& shadow_;
  Atlas& atlas_;
  const Grid* grid_ = nullptr;
  std::vector<Address> paintedSlots_;
};

}  // namespace heddle
