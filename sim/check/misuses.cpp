// Makes findings of what the units notice: of mbarriers, cp.async and wgmma.
#include <fmt/format.h>

#include "check/checker.h"
#include "check/describe.h"
#include "check/places.h"

namespace heddle {
namespace {

class Misuses : public Listener {
 public:
  static bool isNeeded(const LaunchSpec& spec) { return spec.has(kUsesAsyncCopies | kUsesWarpgroups); }

  Misuses(const Checking& checking, const Launch& launch, const Ordering& /*ordering*/)
      : memory_(checking.memory), log_(checking.log), launch_(launch) {}

  void misused(const Misuse& misuse) override {
    std::visit([this](const auto& own) { report(own); }, misuse);
  }

  void stillAwaited(const AwaitedMbarrier& own, Finding& finding) override {
    constexpr std::size_t kMostNotes = 64;
    if (finding.notes.size() >= kMostNotes) return;
    const auto& index = own.block.index;
    std::string note = fmt::format("{} of block ({}, {}, {}) is in phase {}, and ", nameOf(own.barrier), index[0],
                                   index[1], index[2], own.phase);
    note += own.pending != 0 ? "waits for " + countOf(own.pending, "more arrival") : "all have arrived";
    if (own.expected != own.delivered)
      note += fmt::format("; it expects {}, and has had {}", countOf(own.expected, "byte"), own.delivered);
    finding.notes.push_back(std::move(note));
    if (own.lapped && own.pending != 0) {
      finding.help = fmt::format(
          "thread {} did not wait for {}, and a parity names only the latest: if it was left behind, make the arriving "
          "thread wait for it in each round, by a __syncwarp(), a barrier or a second mbarrier",
          own.lapped->rank, countOf(own.lapped->phases, "phase"));
    }
    if (own.pending != 0 || own.expectedAt == nullptr || !finding.help.empty()) return;
    finding.locations.push_back(locate(own.expectedAt->frame, "expects " + countOf(own.expected, "byte")));
    finding.help =
        "a phase ends only when its copies have brought exactly the bytes that it expects; a tensor's box counts in "
        "full, even where it is filled";
  }

 private:
  std::string nameOf(Address barrier) const {
    static constexpr Site kWord{.size = 8};
    return "the mbarrier at " + placeOf(memory_.allocations, &launch_, barrier, &kWord).text;
  }

  // A race with the init may explain it.
  void reportUse(Kind kind, const Site& site, const std::string& message, const char* help) {
    blameFrom(*Launch::running().block, reportAt(log_, launch_, kind, site, message, "used", help, true));
  }

  void report(const misuse::Mbarrier& own) {
    using enum misuse::Mbarrier::State;
    if (own.state == NotShared)
      return reportUse(Kind::InvalidPointer, own.site, "an mbarrier is not in shared memory", "declare it __shared__");
    if (own.state == AnotherBlocks)
      return reportUse(Kind::InvalidPointer, own.site, nameOf(own.barrier) + " is another block's",
                       "another block's mbarrier can be arrived at, but not initialised or waited for");
    reportUse(Kind::ApiMisuse, own.site,
              nameOf(own.barrier) + (own.state == Uninitialised ? " has not been initialised"
                                     : own.state == Invalidated ? " is used after its inval"
                                                                : " has been overwritten by an ordinary store"),
              "use an mbarrier only between its init and its inval, and let nothing else write to it");
  }

  void report(const misuse::UnreleasedInit& own) {
    const Site& init = memory_.sites.of(own.init);
    log_.add(keyAt(Kind::DataRace, &init, Severity::Warning), [&] {
      Finding finding =
          findingAt(launch_, own.site, nameOf(own.barrier) + " is used, and nothing has released its init", "used",
                    locate(init.frame, "initialised"));
      finding.help = "the arrival between the two is relaxed: put a fence.mbarrier_init.release.cluster before it";
      return finding;
    });
  }

  void report(const misuse::TooManyArrivals& own) {
    reportUse(
        Kind::ApiMisuse, own.site,
        fmt::format("{} gets {}, and its phase lacks only {}", nameOf(own.barrier), countOf(own.count, "arrival"),
                    own.pending),
        "give the init the count of all that arrive in a phase, and wait for one phase before arriving in the next");
  }

  void report(const misuse::OvertakingArrival& own) {
    const std::uint32_t index = log_.add(keyAt(Kind::ApiMisuse, &own.site), [&] {
      return Finding{
          .message = nameOf(own.barrier) + " may go on to a further phase before a wait has seen the last one end",
          .kernel = launch_.spec().kernel->name,
          .locations = {locate(own.site.frame, "arrives"), locate(own.wait.frame, "waits")},
          .help =
              "a wait knows a phase only by its parity, and could miss it: give the init the count of all that arrive "
              "in a phase, or make the arrival wait for the waiter"};
    });
    blameFrom(*Launch::running().block, index);
  }

  void report(const misuse::TooManyBytes& own) {
    const auto describe = [&] {
      Finding finding{.kernel = launch_.spec().kernel->name};
      finding.message =
          fmt::format("phase {} of {} expects {}, and copies bring it {}, so it may end before they have landed",
                      own.phase, nameOf(own.barrier), countOf(own.expected, "byte"), own.delivered);
      if (own.expectedAt != nullptr) finding.locations.push_back(locate(own.expectedAt->frame, "expects the bytes"));
      finding.locations.push_back(locate(own.site.frame, "brings more"));
      finding.help =
          "expect the bytes of all the phase's copies; if this one is for the next phase, wait for the end of this "
          "one first";
      return finding;
    };
    log_.add(keyAt(Kind::DataRace, &own.site), describe, 1, own.delivered);
  }

  void report(const misuse::ChangedSource& own) {
    reportAt(log_, launch_, Kind::DataRace, own.site,
             "an asynchronous copy's source has changed between its start and the wait for it", "copied",
             "the copy may read its source at any time until it is waited for: wait before the source is written",
             true);
  }

  void report(const misuse::Wgmma& own) {
    using enum misuse::Wgmma::Fault;
    if (own.fault == RepeatedColumn) {
      reportAt(log_, launch_, Kind::ApiMisuse, own.site, "a sparse matrix's metadata names one column twice", "issued",
               "each four bits name two different columns");
    } else if (own.fault == DifferentDescriptors) {
      reportAt(log_, launch_, Kind::ApiMisuse, own.site,
               "the threads of a warpgroup give different descriptors to one wgmma", "issued",
               "all 128 name the whole of A and B, and each warp takes its rows of A");
    } else {
      log_.add(keyAt(Kind::DataRace, &own.site, Severity::Warning), [&] {
        Finding finding = findingAt(
            launch_, own.site, "a wgmma takes registers that other instructions have used, with no wgmma.fence between",
            "issued");
        finding.help = "put a wgmma.fence before the first wgmma, and after each other use of its registers";
        return finding;
      });
    }
  }

  void report(const misuse::UnfinishedSum& own) {
    log_.add(keyAt(Kind::DataRace, &own.latest), [&] {
      Finding finding = findingAt(launch_, own.site, "use of a sum that a wgmma may not have finished", "used",
                                  locate(own.latest.frame, "the latest wgmma"));
      finding.help =
          own.isCommitted
              ? "put a wgmma.wait_group before the use, with a count that leaves its group out"
              : "its group has not been committed: put a wgmma.commit_group and a wgmma.wait_group before the use";
      return finding;
    });
  }

  void report(const misuse::ChangedOperand& own) {
    log_.add(keyAt(Kind::DataRace, &own.site), [&] {
      Finding finding = findingAt(launch_, own.site, "a register is changed while a wgmma may still read it as A",
                                  "changed", locate(own.reader.frame, "read by this wgmma, in the loop's last pass"));
      finding.help =
          "put a wgmma.wait_group before the change, or let the passes take turns with two sets of registers";
      return finding;
    });
  }

  Memory& memory_;
  Log& log_;
  const Launch& launch_;
};

constexpr CheckerKind kMisuses{"misuses", Stage::Inspects, listenerWithOrder<Misuses>};
HEDDLE_REGISTER_IN(checkerKinds, kMisuses);

}  // namespace
}  // namespace heddle
