// Accesses to what a thread may not use: bounds, alignment, lifetime and address space, put into findings.
#include <fmt/format.h>

#include "check/checker.h"
#include "check/describe.h"
#include "check/places.h"
#include "exec/pointers.h"

namespace heddle {
namespace {

class Bounds : public Listener {
 public:
  Bounds(const Checking& checking, const Launch& launch)
      : allocations_(checking.memory.allocations), log_(checking.log), launch_(launch) {}

  void refused(const Access& access, Violation violation) override {
    switch (violation) {
      case Violation::None: return;
      case Violation::Misaligned: return misaligned(access);
      case Violation::OutsideGlobal: return outsideGlobal(access, *allocations_.nearest(access.address));
      case Violation::OutsidePiece: return outsidePiece(access);
      case Violation::OutsideShared: return outsideShared(access, access.site->variable);
      case Violation::NotDeviceMemory: return notDeviceMemory(access);
      case Violation::ForeignShared: return foreignShared(access);
      case Violation::DeadShared:
        return report(Kind::UseAfterFree, access, [](Finding& finding) {
          finding.message += " in the shared memory of a block that has exited";
          finding.help = kClusterLifetimeHelp;
        });
      case Violation::WritesConstant:
        return report(Kind::InvalidPointer, access, [&](Finding& finding) {
          finding.message += " at";
          placeOf(allocations_, &launch_, access.address, access.site).appendTo(finding);
          finding.message += ", which a kernel can only read";
          finding.help = "set it from the host with cudaMemcpyToSymbol(), or declare it __device__";
        });
      case Violation::WritesReadOnly:
        return report(Kind::InvalidPointer, access, [&](Finding& finding) {
          finding.message += " at";
          placeOf(allocations_, &launch_, access.address, access.site).appendTo(finding);
          finding.message += ", which the device may only read";
          finding.help = kReadOnlyHelp;
        });
      case Violation::NotGlobal:
        return report(Kind::InvalidPointer, access, [&](Finding& finding) {
          finding.message += fmt::format(" in {} memory, by an instruction for global memory",
                                         isLocal(access.pointer) ? "local" : "shared");
          finding.help =
              "use an ordinary access, or PTX that names no state space, for a pointer that may lead anywhere";
        });
      case Violation::Unborn:
        return report(Kind::UseAfterFree, access, [&](Finding& finding) {
          finding.message += " at";
          placeOf(allocations_, &launch_, access.address, access.site).appendTo(finding);
          describeUnborn(finding, *allocations_.nearest(access.address));
          finding.help = kLifetimeHelp;
        });
      case Violation::ForeignDevice:
        return report(Kind::InvalidPointer, access, [&](Finding& finding) {
          const Allocation& allocation = *allocations_.nearest(access.address);
          finding.message += " at";
          placeOf(allocation, access.address, access.site, &launch_).appendTo(finding);
          finding.message +=
              fmt::format(", which is device {}'s, by a kernel on device {}", allocation.device, launch_.spec().device);
          finding.help =
              fmt::format("call cudaSetDevice() before allocating and before launching, or allow the access with {}",
                          allocation.grants ? "cudaMemPoolSetAccess()" : "cudaDeviceEnablePeerAccess()");
        });
      case Violation::ForeignLocal:
        return report(Kind::InvalidPointer, access, [](Finding& finding) {
          finding.message += " in another thread's local memory";
          finding.help = "on a GPU each thread finds its own memory at such a pointer; use shared or global memory";
        });
      case Violation::OutsideLocal:
        return outsideLocal(*access.site, access.thread->localAt(access.pointer)->declaration, !access.reads(),
                            access.size, LocalPointer{access.pointer}.offset(),
                            access.thread->localAt(access.pointer)->size);
      case Violation::DeadLocal: {
        const Local* local = access.thread->localAt(access.pointer);
        return usedDeadLocal(*access.site, local != nullptr ? local->declaration : nullptr, !access.reads());
      }
    }
  }

  void strayedFrom(const Access& given, Address base) override {
    Access access = given;
    access.address = access.pointer;
    access.owner = access.thread->block;
    if (kSharedPointers.holds(base))
      return outsideShared(access, launch_.sharedLayout().nearest(base - access.owner->sharedPointer));
    const Referent own = allocations_.referentOf(base, true, launch_.spec().moment);
    if (own.piece == nullptr) return outsideGlobal(access, *own.allocation);
    report(Kind::OutOfBounds, access, [&](Finding& finding) {
      const auto offset = static_cast<std::int64_t>(access.pointer - own.range.begin);
      const Place place = placeOf(*own.allocation, access.address, access.site, &launch_);
      const Place start = placeOf(*own.allocation, base, access.site, &launch_);
      // The nearest parameter may be that of the piece in which the access lands.
      const auto stem = [](const Place& one) { return one.brief.substr(0, one.brief.rfind('[')); };
      const bool isNamed = place.brief != place.text && stem(place) == stem(start);
      finding.message +=
          fmt::format(" at {}byte {} of a pool's piece of {}, {}", isNamed ? place.brief + ", " : "", offset,
                      countOf(own.range.size, "byte"), offset < 0 ? "before its start" : "past its end");
      finding.related.push_back(locate(own.piece->madeAt, "allocated here"));
    });
  }

  void strayedFromArray(const Site& site, std::int64_t index, std::uint64_t count, bool isRow) override {
    report(Kind::OutOfBounds, {.site = &site, .size = site.size}, [&](Finding& finding) {
      finding.variable = site.variable != nullptr ? site.variable->name : site.name != nullptr ? site.name : "";
      finding.message +=
          fmt::format(" at index {} of {} of {}", index, isRow ? "a row" : "an array", countOf(count, "element"));
      if (!finding.variable.empty()) finding.message += fmt::format(", in `{}`", finding.variable);
      finding.help = isRow ? "such an index leads into another row: keep it within its own, or make the rows longer"
                           : "such an index leads into whatever lies beside the array: keep it within its own";
    });
  }

  void usedOverflow(const Site& site, const Overflow& overflow) override {
    report(Kind::OutOfBounds, {.site = &site, .size = site.size}, [&](Finding& finding) {
      const char* operation = overflow.site->name;
      finding.message += fmt::format(" at an offset that overflows 32 bits: it should be {}, and wraps to {}",
                                     overflow.exact, overflow.wrapped);
      finding.locations.push_back(
          locate(overflow.site->frame, fmt::format("this {} overflows", operation), Launch::running().calls));
      finding.help = fmt::format(
          "cast the first operand of the {} to size_t, as in (size_t)row * stride, and keep the "
          "result in 64 bits",
          operation);
    });
  }

  void strayedFromLocal(const Site& site, bool writes, std::uint64_t length, std::int64_t offset,
                        std::uint64_t size) override {
    outsideLocal(site, site.name != nullptr ? &site : nullptr, writes, length, offset, size);
  }

 private:
  void outsideLocal(const Site& site, const Site* declaration, bool writes, std::uint64_t length, std::int64_t offset,
                    std::uint64_t size) {
    const std::uint32_t index = log_.add(keyAt(Kind::OutOfBounds, &site), [&] {
      const char* action = writes ? "write" : "read";
      return findingAt(launch_, site,
                       fmt::format("{} of {} at byte {} of {}, which has {}", action, countOf(length, "byte"), offset,
                                   describeLocal(declaration), countOf(size, "byte")),
                       action);
    });
    log_.depend(index, sourcesOf(site, launch_));
  }

  void usedDeadLocal(const Site& site, const Site* declaration, bool writes) {
    log_.add(keyAt(Kind::UseAfterFree, &site), [&] {
      const char* action = writes ? "write" : "read";
      Finding finding = findingAt(
          launch_, site, fmt::format("{} of {}, whose lifetime has ended", action, describeLocal(declaration)), action);
      if (declaration != nullptr) {
        finding.variable = declaration->name != nullptr ? declaration->name : "";
        finding.related.push_back(locate(declaration->frame, "declared here"));
      }
      finding.help = "its function has returned, or its block has been left: declare it where it outlives the pointer";
      return finding;
    });
  }

  template <class Complete>
  void report(Kind kind, const Access& access, Complete complete) {
    const Site& site = *access.site;
    const std::uint32_t index = log_.add(keyAt(kind, &site), [&] {
      Finding finding =
          findingAt(launch_, site, fmt::format("{} of {}", describeAction(site), countOf(access.size, "byte")),
                    describeAction(site));
      complete(finding);
      return finding;
    });
    log_.depend(index, sourcesOf(site, launch_));
    log_.suspect(index, asSource(site, launch_));
  }

  void misaligned(const Access& access) {
    report(Kind::Misaligned, access, [&](Finding& finding) {
      finding.message =
          fmt::format("{} that must be aligned to {} bytes, at", describeAction(*access.site), access.site->alignment);
      placeOf(allocations_, &launch_, access.address).appendTo(finding);
      finding.help = "align the address, or access the data in smaller pieces";
    });
  }

  void outsideGlobal(const Access& access, const Allocation& allocation) {
    const bool stale = allocation.freed && allocation.holds(access.address, 1);
    report(stale ? Kind::UseAfterFree : Kind::OutOfBounds, access, [&](Finding& finding) {
      finding.message += " at";
      placeOf(allocation, access.address, access.site, &launch_).appendTo(finding);
      finding.message += stale                                     ? ", which has been freed"
                         : allocation.offsetOf(access.address) < 0 ? ", before its start"
                                                                   : ", past its end";
      if (allocation.freed) finding.related.push_back(whereFreed(allocation));
      if (const Allocation* other = allocations_.referentOf(access.address, true, 0).allocation;
          other != nullptr && other != &allocation)
        finding.notes.push_back("the address is that of " + placeOf(*other, access.address).text);
    });
  }

  void outsidePiece(const Access& access) {
    const Allocation& allocation = *allocations_.nearest(access.address);
    const std::uint64_t moment = launch_.spec().moment;
    const Piece* piece = allocation.pieces->nearest(windowOffset(access.address), moment);
    report(piece != nullptr && !piece->isLive(moment) ? Kind::UseAfterFree : Kind::OutOfBounds, access,
           [&](Finding& finding) {
             finding.message += " at";
             describeStray(finding, allocation, access.address, moment, access.site, &launch_);
           });
  }

  // Without a variable, the nearest is taken.
  void outsideShared(const Access& access, const Variable* variable) {
    const Address offset = access.pointer - access.owner->sharedPointer;
    if (variable == nullptr) variable = launch_.sharedLayout().nearest(offset < kSharedStride ? offset : 0);
    if (variable == nullptr) return foreignShared(access);
    report(Kind::OutOfBounds, access, [&](Finding& finding) {
      finding.message += " at";
      placeOf(*variable, static_cast<std::int64_t>(offset - variable->address), access.site).appendTo(finding);
      finding.message += fmt::format(", outside its {}", countOf(variable->size, "byte"));
      if (variable->storage != Storage::DynamicShared) return;
      finding.help = "the third argument of the launch gives this size, in bytes";
      if (offset >= variable->address && offset < kSharedStride)
        finding.remedies.push_back({"more dynamic shared memory", locate(launch_.spec().kernel->definition, "")});
    });
  }

  void foreignShared(const Access& access) {
    const LaunchSpec& spec = launch_.spec();
    const std::uint64_t owner = sharedOwnerFrom(spec.blocksBefore, access.pointer);
    const bool earlier = owner >= spec.blockCount() && kSharedOwners - owner <= spec.blocksBefore;
    report(earlier ? Kind::UseAfterFree : Kind::InvalidPointer, access, [&](Finding& finding) {
      finding.message += earlier                  ? " in the shared memory of an earlier launch"
                         : spec.clusterSize() > 1 ? " in shared memory that is not this cluster's"
                                                  : " in shared memory that is not this block's";
      finding.help = "shared memory is one block's, for as long as that block runs; hand data on in global memory";
    });
  }

  void notDeviceMemory(const Access& access) {
    report(Kind::InvalidPointer, access, [&](Finding& finding) {
      // The host's addresses change from run to run, so they stay out of the report.
      const bool null = access.pointer < (1 << 20);
      finding.message += null ? " through a null pointer" : " through a pointer that is not to device memory";
      if (!null)
        finding.help =
            "if it points to the host's memory, copy the data to the device, or allocate it as managed or pinned";
    });
  }

  const Allocations& allocations_;
  Log& log_;
  const Launch& launch_;
};

constexpr CheckerKind kBounds{"bounds", Stage::Inspects, listenerForEachLaunch<Bounds>};
HEDDLE_REGISTER_IN(checkerKinds, kBounds);

}  // namespace
}  // namespace heddle
