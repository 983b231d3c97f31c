// Unset values: gives them their origins as they are read and stored, and reports those that decide something.
//
// A read may come before its write only because the two race, and the race may show later. So these findings are held
// until the work has settled, and name the races of their read as their causes.
#include <fmt/format.h>

#include "check/checker.h"
#include "check/describe.h"
#include "check/names.h"
#include "check/places.h"

namespace heddle {
namespace {

const char* describe(Decision decision) {
  constexpr std::array kWords{"decides this branch",           "decides this address", "goes into this atomic",
                              "goes into what is stored here", "is printed here",      "decides this operation"};
  return kWords[static_cast<unsigned>(decision)];
}

void cite(Finding& finding, Location location) {
  const auto same = std::ranges::find_if(finding.locations, [&](const Location& other) {
    return other.line == location.line && other.file == location.file;
  });
  if (same == finding.locations.end()) finding.locations.push_back(std::move(location));
}

bool isMaskedElement(const Provenance& source) {
  return source.kind == Provenance::Kind::Local && source.site->name != nullptr &&
         std::string_view(source.site->name) == kNameOfMasked;
}

class UnsetValues : public Listener {
 public:
  UnsetValues(const Checking& checking, const Launch& launch)
      : memory_(checking.memory), log_(checking.log), launch_(launch) {}

  unsigned interests() const override { return kAccessEvents; }

  void accessing(Access& access) override {
    const Site& site = *access.site;
    if (access.reads()) noteRead(access);
    if (access.isAtomic() && access.read.origin != 0 && site.op != AtomicOp::BarrierInit &&
        (site.op != AtomicOp::Exchange || (site.flags & kResultUnused) == 0))
      unsetDecides(site, access.read.origin, Decision::Atomic);
    if (access.localOrigins != nullptr) {
      for (std::uint32_t i = 0; i < access.size && access.stores(); ++i)
        access.localOrigins[i] = (access.written.bytes >> i & 1) != 0
                                     ? memory_.origins.packed({access.written.origin, access.written.setBits[i]})
                                     : 0;
    } else if (access.written.origin != 0) {
      noteWritten(access);
    }
  }

  void unsetDecides(const Site& site, Origin origin, Decision decision) override {
    if (launch_.firstFault() || isSumOfGroup(origin)) return;
    const Provenance latest = memory_.origins.provenanceOf(origin);
    const bool chosen = latest.kind == Provenance::Kind::Choice;
    const Provenance source = chosen ? memory_.origins.provenanceOf(latest.parent) : latest;
    // Triton works out every element, and its mask drops some results. Only what leaves the kernel counts.
    if (isMaskedElement(source) && (decision == Decision::Branch || decision == Decision::Operation)) return;
    const std::uint32_t index = report(site, source, 1, [&] {
      Finding finding = describeSource(source, Launch::running().calls);
      if (chosen) cite(finding, locate(*latest.site, "chooses a value here", Launch::running()));
      cite(finding, locate(site, describe(decision), Launch::running()));
      return finding;
    });
    if (!launch_.spec().remainder.uses.empty()) bySite_[source.site] = bySite_[&site] = index;
  }

  // Where two sources meet, wide code may have kept the other one. So its use stands for a finding too.
  void launchEnded() override {
    for (const RecurringUse& use : launch_.spec().remainder.uses) {
      const auto known = bySite_.find(bySite_.contains(use.source.site) ? use.source.site : use.site);
      if (known != bySite_.end()) {
        log_.countAgain(known->second, use.count);
        continue;
      }
      report(*use.site, use.source, use.count, [&] {
        Finding finding = describeSource(use.source, nullptr);
        cite(finding, locate(use, describe(use.decision), launch_.spec()));
        return finding;
      });
    }
  }

 private:
  template <class Describe>
  std::uint32_t report(const Site& site, const Provenance& source, std::uint64_t count, Describe describeUse) {
    const Kind kind = source.kind == Provenance::Kind::AbsentLane ? Kind::WarpMask
                      : source.kind == Provenance::Kind::Division ? Kind::DivisionByZero
                                                                  : Kind::UninitializedRead;
    // One source is one finding. But where lines are accepted, one use must not stand for another.
    const Address from = source.kind == Provenance::Kind::Parameter ? source.address : addressOf(source.site);
    const Address use = launch_.spec().has(kHasAcceptedSites) ? addressOf(&site) : addressOf(launch_.spec().kernel);
    const std::size_t known = log_.findings().size();
    const FindingKey key{kind, isMaskedElement(source) ? Severity::Warning : Severity::Error, {from, use}};
    const std::uint32_t index = log_.add(key, describeUse, count);
    log_.depend(index, sourcesOf(*source.site, launch_));
    if (index >= known && source.kind == Provenance::Kind::Memory) log_.holdFor(index, source.site);
    return index;
  }

  void noteRead(Access& access) {
    UnsetBytes& read = access.read;
    if (access.localOrigins != nullptr) {
      for (std::uint32_t i = 0; i < access.size; ++i) {
        if (access.localOrigins[i] == 0) continue;
        const auto [origin, setBits] = memory_.origins.unpacked(access.localOrigins[i]);
        read.bytes |= 1U << i;
        read.origin = std::max(read.origin, origin);
        read.setBits[i] = setBits;
      }
      return;
    }
    read.bytes = Shadow::unsetBytes(access.address, access.size);
    const bool isHosts = read.bytes != 0 && isHostVisible(access.pointer);
    if (isHosts) {
      memory_.noticeHostWrites(*memory_.allocations.holding(access.address), access.address, access.size);
      read.bytes = Shadow::unsetBytes(access.address, access.size);
    }
    if (read.bytes == 0) return;
    const Address first = access.address + std::countr_zero(read.bytes);
    forEachBit(read.bytes,
               [&](unsigned byte) { read.setBits[byte] = memory_.origins.setBitsAt(access.address + byte); });
    read.origin = memory_.origins.at(first);
    if (read.origin != 0) return;
    const Variable* shared = isShared(first) ? variableAt(memory_.allocations, &launch_, first, *access.site) : nullptr;
    read.origin = memory_.origins.add({.kind = Provenance::Kind::Memory,
                                       .site = access.site,
                                       .address = shared != nullptr ? offsetIn(*shared, first) : first,
                                       .shared = shared,
                                       .thread = std::to_array(access.thread->index),
                                       .block = std::to_array(access.thread->block->index)});
    // The program goes on with the zeros that new memory mostly has.
    forEachBit(isHosts ? read.bytes : 0, [&](unsigned byte) {
      *bytesAt(access.address + byte) &= read.setBits[byte];
      memory_.origins.store(access.address + byte, read.origin, read.setBits[byte]);
    });
  }

  void noteWritten(Access& access) {
    const Origin origin = access.written.origin;
    if (origin == computed(origin) && !isShared(access.address)) {
      unsetDecides(*access.site, origin, Decision::Store);
      access.written = {};  // it has been reported, and what follows from it need not be
      return;
    }
    forEachBit(access.written.bytes, [&](unsigned byte) {
      memory_.origins.store(access.address + byte, origin, access.written.setBits[byte]);
    });
  }

  Finding describeSource(const Provenance& source, const CallFrame* calls) const {
    const Site& site = *source.site;
    Finding finding{.kernel = launch_.spec().kernel->name};
    if (isMaskedElement(source)) {
      finding.message = "use of an element that a load has masked off, which Triton leaves undefined";
      finding.locations.push_back(locate(site.frame, "loaded with a mask, and no `other`"));
      finding.help = "give the load an `other`, such as 0 for a sum and -float(\"inf\") for a maximum";
      return finding;
    }
    if (source.kind == Provenance::Kind::Local && site.parameter != 0) {
      finding.variable = site.name;
      finding.message = fmt::format("use of a value from the parameter `{}`, which the host has not set", site.name);
      finding.related.push_back(locate(site.frame, "taken here"));
      finding.help = "give it a value before the launch";
      return finding;
    }
    if (source.kind == Provenance::Kind::Local) {
      finding.message = fmt::format("use of {}, which nothing has written", describeLocal(&site));
      finding.variable = site.name != nullptr ? site.name : "";
      finding.related.push_back(locate(site.frame, "declared here"));
      finding.help = "give the variable a first value";
      return finding;
    }
    if (source.kind == Provenance::Kind::Parameter) {
      finding.variable = nameOfParameter(launch_.spec(), source.address);
      finding.message = finding.variable.empty()
                            ? "use of a parameter that the host has not set"
                            : fmt::format("use of the parameter `{}`, which the host has not set", finding.variable);
      finding.help = "give it a value before the launch";
      return finding;
    }
    const bool absent = source.kind == Provenance::Kind::AbsentLane;
    const bool divides = source.kind == Provenance::Kind::Division;
    Location at = locate(site.frame, absent ? "shuffled" : divides ? "divided by zero" : describeAction(site), calls);
    at.thread = source.thread;
    at.block = source.block;
    finding.locations.push_back(std::move(at));
    if (divides) {
      finding.message = "use of the result of an integer division by zero, which is unspecified";
      return finding;
    }
    if (absent) {
      finding.message = "use of a value that a shuffle took from a lane that was not taking part";
      finding.help =
          "the source lane had exited or was outside the mask: let every lane take part, with a neutral value if it "
          "has none";
      return finding;
    }
    finding.message = "use of";
    (source.shared != nullptr ? placeOf(*source.shared, static_cast<std::int64_t>(source.address), &site)
                              : placeOf(memory_.allocations, &launch_, source.address, &site))
        .appendTo(finding);
    finding.message += ", which nothing has written";
    finding.help = source.shared != nullptr ? "shared memory starts undefined in every block: write this element first"
                   : isHostVisible(source.address)
                       ? "managed and pinned memory starts undefined: clear it, or write it first"
                       : "device memory starts undefined: clear it with cudaMemset(), or write it first";
    return finding;
  }

  Memory& memory_;
  Log& log_;
  const Launch& launch_;
  std::map<const Site*, std::uint32_t> bySite_;  // findings, by their sources and their uses
};

constexpr CheckerKind kUnsetValues{"unset values", Stage::Inspects, listenerForEachLaunch<UnsetValues>};
HEDDLE_REGISTER_IN(checkerKinds, kUnsetValues);

}  // namespace
}  // namespace heddle
