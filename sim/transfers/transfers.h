// The accesses of an operation that is no launch: copies and fills.
#pragma once
#include "devices/device.h"

namespace heddle {

// Visits a range in pieces that a transfer can hold, each within one aligned 16 bytes.
template <class Visit>
void inPieces(Address address, std::uint64_t size, Visit visit) {
  for (std::uint64_t done = 0; done < size;) {
    const auto piece = static_cast<std::uint32_t>(std::min(size - done, 16 - (address + done) % 16));
    visit(done, piece);
    done += piece;
  }
}

// For a use by a copy or by the host.
void reportUnborn(Log& log, const Allocation& allocation, Address address, const HostStack& stack);

class Transfers {
 public:
  explicit Transfers(Device& device) : device_(device) {}

  // These are the running operation. A range lies within one allocation, or outside the windows.
  void copy(Address target, Address source, std::uint64_t size);
  void fill(Address to, int value, std::uint64_t size);
  // Returns where the first of the bytes that are unset lies, if any is. `bytes` may be null.
  std::optional<Address> read(Address source, void* bytes, std::uint64_t size);
  // Counts as a write, and changes no byte.
  void claim(Address to, std::uint64_t size) { markWritten(to, size, nullptr); }
  // The same, only where something could race with it.
  void claimUnlessAlone(Address to, std::uint64_t size) {
    if (!isAlone()) claim(to, size);
  }

 private:
  // Whether there is no access that the running operation could race with, now or later.
  bool isAlone();
  bool willSettle();
  // What this copy or fill is known by, if it could be left out when it comes again. A fill has no source.
  std::optional<Overwrite> overwriteOf(Range target, const Allocation* read, Address source, int value = 0);
  bool skipIfRepeat(const std::optional<Overwrite>& overwrite);
  void noteOverwrite(const std::optional<Overwrite>& overwrite);
  // It is a finding if its stream has yet to allocate it, or it has been freed.
  bool exists(const Allocation* allocation, Address address);
  void check(const Transfer& transfer) { device_.check(transfer); }
  Transfer byOperation(Action action, Address address, std::uint32_t size);
  bool leaveTrace(const Allocation& allocation, const PagePart& part, Action action);
  void moveBytes(unsigned char* to, const unsigned char* from, std::uint64_t size);
  void markRead(const Allocation& allocation, Address from, std::uint64_t size);
  bool followsAll();
  Stamp stampFor(Action action);
  // A write of so many bytes, with no look at a page. False unless they are all that it has, and nothing can race.
  bool markWhole(Allocation& allocation, std::uint64_t size);
  void markWritten(Address to, std::uint64_t size, const unsigned char* bytes);
  void writeCells(Address to, std::uint64_t size, const unsigned char* bytes);
  void carryUnset(Address to, Address from, std::uint32_t size);
  void returnUnset(Address to, Range source);

  Device& device_;
  Memory& memory_ = device_.memory();
  Allocations& allocations_ = memory_.allocations;
  std::optional<bool> willSettle_;
  std::optional<bool> followsAll_;  // that is unsettled
};

}  // namespace heddle
