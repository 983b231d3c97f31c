// The part of Device that records a launch, and lets the record stand for a later one.
#include "devices/device.h"
#include "devices/repeats.h"

namespace heddle {
namespace {

// To take a page's cells away and paint them again costs about as much as so many steps.
constexpr std::uint64_t kStepsOfPage = 256;
constexpr std::uint64_t kLeastAllowance = 64 << 20;

// Wide code proves a launch clean beside the traces of work that it does not follow. This knows less than it does.
bool isClearOfOthers(Page& page, bool writes, const Operation& launch, const Operations& operations) {
  page.forgetBefore(operations.floor());
  std::uint32_t followed = 0;  // the serial of an operation
  return page.traces.size() <= Page::kMostTraces && std::ranges::all_of(page.traces, [&](const Trace& trace) {
           const Time time = timeOf(trace.stamp);
           if ((trace.action == Action::Read && !writes) || operations.serialAt(time) == followed) return true;
           followed = operations.serialAt(time);
           return operations.operationAt(time).precedes(launch.known.streams);
         });
}

}  // namespace

Repeats& Device::repeats() {
  if (!run_->repeats) run_->repeats = std::make_shared<Repeats>();
  const std::uint32_t device = agents_.running().device;
  run_->repeats->allowance =
      std::max(kLeastAllowance, (memoryUsed(device) + allocations().bytesIn(MemoryKind::Managed, device)) / 2);
  return *run_->repeats;
}

void Device::stopRecording() {
  recording_ = nullptr;
  memory_.onOpening = nullptr;
}

Fingerprint Device::keyOf(const LaunchSpec& spec, const wide::Experience* tried) {
  const auto bit = [](bool holds) -> std::uint64_t { return holds ? 1 : 0; };
  const std::array shapes{spec.grid, spec.block, spec.cluster};
  return Fingerprint()
      .add({addressOf(spec.kernel), spec.dynamicSharedSize, bit(spec.cooperative), bit(spec.clusterIsGiven),
            spec.features, spec.featuresBeside, spec.residency, spec.stackSize, spec.device, spec.peers, spec.context,
            bit(spec.followsAll), bit(agents_.willSettle()), tried != nullptr ? tried->needs.key() : 0,
            run_->log.generation(), execution_.textures.removed(), execution_.surfaces.removed()})
      .add(shapes.data(), sizeof shapes)
      .add(spec.parameters.data(), spec.parameters.size());
}

// The inlined checks come to a page that has cells without a word, so none may have any.
void Device::prepareToRecordThreads(const LaunchSpec& spec) {
  recording_->ranScalar = true;
  std::vector<const Allocation*> withCells;
  std::uint64_t pages = 0;
  bool isKnowable = spec.followsAll && agents_.willSettle() && agents_.task().alone && run_->scheduler->isFixed() &&
                    !spec.machine.weak && !spec.has(kUsesHeap);
  allocations().forEachLive([&](const Allocation& allocation) {
    isKnowable = isKnowable && allocation.kind != MemoryKind::Heap;
    pages += 1 + allocation.pagesInCells;
    if (allocation.pagesInCells != 0) withCells.push_back(&allocation);
  });
  isKnowable = isKnowable && pages * kStepsOfPage <= recording_->steps;
  for (const Allocation* allocation : withCells) {
    allocation->pages.forEach([&](std::uint32_t number, const Page& page) {
      isKnowable = isKnowable && (!page.inCells || memory_.compact(*allocation, number, operations_.floor(), false));
    });
  }
  if (!isKnowable) stopRecording();
}

void Device::repeat(const LaunchSpec& spec, const RecordedLaunch& record, wide::Experience* tried) {
  Operation& operation = agents_.running();
  record.pages->apply(memory_);
  if (!agents_.willSettle()) postponed_.add(record.pages, operation, spec.blockCount());
  if (tried != nullptr) tried->note(record.wideFailure);
  for (const auto& [finding, count] : record.counts) run_->log.countAgain(finding, count);
  for (const std::string& text : record.output) print(spec, text);
  run_->steps += record.steps;
  run_->wideSteps += record.wideSteps;
  agents_.letTimePass(record.steps - record.wideSteps);
  execution_.nanoseconds += record.nanoseconds;
  ++run_->repeated;
}

void Device::executeOrRepeat(LaunchSpec spec, wide::Experience* tried) {
  RunContext& run = *run_;
  const Operation& operation = agents_.running();
  const std::uint64_t moment = spec.moment;
  const Fingerprint key = keyOf(spec, tried);
  const PageRecord::Admits admits = [&](Page& page, const PageRecord::Entry& entry) {
    return isClearOfOthers(page, entry.isWritten, operation, operations_);
  };
  postponed_.isOnlyLooking = true;
  const Repeats::Verdict verdict = repeats().consider(key, spec.kernel, [&](RecordedLaunch& record) {
    const bool isClear = spec.followsAll || postponed_.isClear(*record.pages, operation);
    return (!record.ranScalar || agents_.task().alone) &&
           (record.counts.empty() || record.caller == operation.issuedAt.digest()) &&
           record.pages->holds(memory_, operations_.floor(), moment, isClear ? nullptr : admits);
  });
  if (verdict.repeats != nullptr) repeat(spec, *verdict.repeats, tried);
  postponed_.isOnlyLooking = false;
  if (verdict.repeats != nullptr) return;

  const std::uint64_t steps = run.steps;
  if (!verdict.records) {
    executeAnew(std::move(spec), tried);
    return repeats().note(key, verdict, run.steps - steps, nullptr);
  }
  RecordedLaunch record{.steps = verdict.steps, .caller = operation.issuedAt.digest()};
  const std::tuple before(run.wideSteps, execution_.nanoseconds, run.log.counts());
  recording_ = &record;
  memory_.onOpening = [&](const Allocation& allocation, std::uint32_t number) {
    record.pages->open(memory_, allocation, number, moment);
  };
  executeAnew(std::move(spec), tried);
  // Other launches may have run since it stopped.
  if (recording_ != &record)
    return repeats().note(key, {.kernel = verdict.kernel, .records = true}, run.steps - steps, nullptr);
  stopRecording();

  const auto& [wideSteps, nanoseconds, counts] = before;
  record.steps = run.steps - steps;
  record.wideSteps = run.wideSteps - wideSteps;
  record.nanoseconds = execution_.nanoseconds - nanoseconds;
  if (tried != nullptr) record.wideFailure = tried->lastFailure();
  const std::vector<std::uint64_t> now = run.log.counts();
  for (std::uint32_t i = 0; i < counts.size(); ++i) {
    if (now[i] != counts[i]) record.counts[i] = now[i] - counts[i];
  }
  const bool isKept = now.size() == counts.size() && stickyError() == cudaSuccess && agents_.task().nested.empty() &&
                      record.pages->close(memory_, operations_.now(), verdict.isFirst ? 0 : repeats().allowance);
  repeats().note(key, verdict, record.steps, isKept ? &record : nullptr);
}

}  // namespace heddle
