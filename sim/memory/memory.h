// The device's memory: its allocations, and all that is kept beside their bytes.
#pragma once
#include "memory/allocations.h"
#include "memory/deliveries.h"
#include "memory/idle_buffers.h"
#include "memory/origins.h"
#include "memory/shadow.h"
#include "memory/sweeper.h"

namespace heddle {

// The part of a range that lies in one page.
struct PagePart {
  Page& page;
  Address address;
  std::uint16_t begin;  // in the page
  std::uint16_t length;
  unsigned lengthOfPage;
};

struct Memory {
  // Makes a range memory that nothing has written.
  void paintUnset(Address address, std::uint64_t size);
  // Gives cells to the pages of an allocation that a range meets.
  void materialise(const Allocation& allocation, Address address, std::uint64_t size);
  // Turns a page's cells back into its compact form. False if they hold what traces cannot: a race, a pending copy, a
  // flag or an atomic of block scope. With `onlyPlain`, also if they hold any time from the floor up, or an origin.
  bool compact(const Allocation& allocation, std::uint32_t number, Time floor, bool onlyPlain);
  // Makes these bytes of a compact page unset. Each word's origin is that of its number.
  void leaveUnset(Page& page, Range range, const PageBits& bytes, std::span<const std::uint8_t> setBits,
                  const std::function<Origin(unsigned)>& originOf);
  // Code that heddle has not compiled may write to a poisoned allocation unseen. An unset word that no longer has its
  // poison has been written so, and becomes set.
  void noticeHostWrites(const Allocation& allocation, Address address, std::uint64_t size);
  // Makes bytes set, and leaves their stamps as they are.
  void markSet(const PagePart& part);
  // A bit for each byte of the word at this offset in the part's page.
  static unsigned unsetBytes(const PagePart& part, unsigned offset);
  // The heap's allocations share their pages, which are always in cells.
  static Page& pageOf(const Allocation& allocation, std::uint32_t number);
  template <class Visit>
  static void inPages(const Allocation& allocation, Address address, std::uint64_t size, Visit visit) {
    auto offset = static_cast<std::uint64_t>(allocation.offsetOf(address));
    for (const std::uint64_t end = offset + size; offset < end; offset = roundDown(offset, kPage) + kPage) {
      const auto number = static_cast<std::uint32_t>(offset / kPage);
      const auto begin = static_cast<std::uint16_t>(offset % kPage);
      visit(PagePart{pageOf(allocation, number), allocation.base + offset, begin,
                     static_cast<std::uint16_t>(std::min(end - offset, kPage - begin)),
                     allocation.lengthOfPage(number)});
    }
  }

  // The host's accesses to it need no check from now on, if they are plain. It has just written these bytes.
  void beginIdling(const Allocation& allocation, Range written);
  void endIdling();
  void markSet(Range written);

  // Known without a look at its cells.
  bool isSurelySet(const Allocation& allocation) const { return allocation.filled && !origins.anyStored(); }

  Mappings mappings;
  Allocations allocations{mappings};
  Shadow shadow;
  SiteTable sites;
  Origins origins{sites};
  Deliveries deliveries;
  IdleBuffers idleBuffers;
  Sweeper sweeper;
  std::vector<const Padding*> paddings;  // of the structs that the program's kernels use
  // Hears of each compact page that wide code opens or that gets cells, while it is still as it was.
  std::function<void(const Allocation&, std::uint32_t number)> onOpening;
  Time settledBelow = 0;  // no higher than the floor
};

}  // namespace heddle
