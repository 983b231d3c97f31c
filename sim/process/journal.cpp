#include "process/journal.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstring>

#include "base/descriptors.h"
#include "report/merge.h"
#include "search/wire.h"

namespace heddle {
namespace {

constexpr std::size_t kSize = 256 << 20;

struct Part {
  bool ofRoot = false;
  bool open = true;
  std::uint32_t process = 0;
  RunResult result;
};

// The launcher has no schedule of its own, so a search goes by that of the process which launched the kernels.
void takeScheduleOfCommand(RunResult& result, std::map<Journal::Section, Part>& parts) {
  std::set<std::uint32_t> launchers;
  for (auto& [section, part] : parts) {
    RunResult& own = part.result;
    result.exit = std::max(result.exit, own.exit);
    if (part.ofRoot || (own.launches == 0 && !part.open)) continue;
    launchers.insert(part.process);
    result.launches += std::max<std::uint64_t>(own.launches, 1);
    result.sawStale = result.sawStale || own.sawStale;
    if (own.steps < result.steps) continue;
    std::tie(result.steps, result.wideSteps, result.longestStall, result.path) =
        std::tie(own.steps, own.wideSteps, own.longestStall, own.path);
    if (result.shrunk.empty()) std::tie(result.deviations, result.story) = std::tie(own.deviations, own.story);
  }
  if (launchers.size() > 1 && result.path.concluded)
    result.refusal = "an exhaustive search needs a command that launches all its kernels from one process";
}

}  // namespace

struct Journal::Head {
  std::atomic<std::uint64_t> used;  // bytes after the head; past the size once a record has not fitted
  std::atomic<Section> sections;
  Gauge gauge;
};

// Its bytes follow it. `entry` is written last.
struct alignas(8) Journal::Record {
  std::atomic<Entry> entry;
  Section section;
  std::uint32_t index;
  std::uint32_t size;
};

Journal::Journal(bool forCommand) : file_(forCommand ? scratchFile() : -1) {
  if (forCommand) checked(ftruncate(file_, sizeof(Head) + kSize), "make room for a run's findings");
  map();
}

Journal::Journal(const std::string& path)
    : file_(checked(::open(path.c_str(), O_RDWR | O_CLOEXEC), "join the command's run")) {
  map();
  ::close(std::exchange(file_, -1));
}

void Journal::map() {
  void* memory = mmap(nullptr, sizeof(Head) + kSize, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_NORESERVE | (file_ < 0 ? MAP_ANONYMOUS : 0), file_, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "map memory for a run's findings");
  head_ = static_cast<Head*>(memory);
}

Journal::~Journal() {
  munmap(head_, sizeof(Head) + kSize);
  if (file_ >= 0) ::close(file_);
}

std::string Journal::path() const { return pathOf(file_); }

void Journal::append(Entry entry, Section section, std::uint32_t index, std::string_view bytes) {
  const std::uint64_t length = sizeof(Record) + roundUp(bytes.size(), alignof(Record));
  const std::uint64_t offset = head_->used.fetch_add(length);
  if (offset + length > kSize) return;
  Record& record = *pointerTo<Record>(addressOf(head_ + 1) + offset);
  record.size = bytes.size();
  record.section = section;
  record.index = index;
  std::ranges::copy(bytes, reinterpret_cast<char*>(&record + 1));
  record.entry = entry;
}

Journal::Section Journal::open(bool ofRoot) {
  const Section section = head_->sections++;
  append(ofRoot ? Entry::OpensRoot : Entry::OpensChild, section, getpid(), {});
  return section;
}

void Journal::noteFinding(Section section, std::uint32_t index, const Finding& finding) {
  append(Entry::Finding, section, index, pack(finding));
}

void Journal::close(Section section, const RunResult& result) { append(Entry::Result, section, 0, pack(result)); }

void Journal::noteShown(const std::string& identity) { append(Entry::Shown, 0, 0, identity); }

Gauge& Journal::gauge() const { return head_->gauge; }

Journal::Contents Journal::read() const {
  std::map<Section, Part> parts;
  Contents contents;
  const std::uint64_t used = head_->used;
  for (std::uint64_t offset = 0; offset + sizeof(Record) <= std::min(used, kSize);) {
    const Record& record = *pointerTo<const Record>(addressOf(head_ + 1) + offset);
    const Entry entry = record.entry;
    const std::string_view bytes(reinterpret_cast<const char*>(&record + 1), record.size);
    offset += sizeof(Record) + roundUp(record.size, alignof(Record));
    if (entry == Entry::Shown) {
      contents.shown.emplace(bytes);
    } else if (entry == Entry::Joined) {
      contents.wasJoined = true;
    } else if (entry == Entry::Finding) {
      std::vector<Finding>& findings = parts[record.section].result.findings;
      findings.resize(std::max<std::size_t>(findings.size(), record.index + 1));
      findings[record.index] = unpack<Finding>(bytes);
    } else if (entry == Entry::Notice) {
      parts[record.section].result.notices.emplace(bytes);
    } else if (entry == Entry::Result) {
      parts[record.section].open = false;
      parts[record.section].result = unpack<RunResult>(bytes);
    } else if (entry != Entry::Unwritten) {
      parts[record.section].ofRoot = entry == Entry::OpensRoot;
      parts[record.section].process = record.index;
    } else if (record.size == 0) {
      break;  // its writer was killed, or has not got to it
    }
  }

  RunResult all;
  bool hasSaid = false;
  contents.rootIsOpen = true;
  for (auto& [section, part] : parts) {
    const auto first = static_cast<std::uint32_t>(all.findings.size());
    for (Finding& finding : part.result.findings) {
      for (std::uint32_t& cause : finding.causes) cause += first;
      for (std::uint32_t& cause : finding.follows) cause += first;
      all.findings.push_back(std::move(finding));
    }
    all.notices.merge(part.result.notices);
    if (isForCommand()) std::ranges::copy(part.result.suppressions, std::back_inserter(all.suppressions));
    std::ranges::move(part.result.ofTests, std::back_inserter(all.ofTests));
    addCounts(all.counts, part.result.counts);
    all.repeated += part.result.repeated;
    all.observations.add(std::move(part.result.observations));
    all.takeStoryOf(part.result);
    // A process that has not said may have launched any.
    const std::vector<std::string>& own = part.result.unlaunched;
    if (own.empty() || own.front() != kSaidLater) {
      if (!std::exchange(hasSaid, true)) all.unlaunched = own;
      keepCommon(all.unlaunched, own);
    }
    if (all.refusal.empty()) all.refusal = part.result.refusal;
    if (all.unfinished.empty()) all.unfinished = part.result.unfinished;
    if (part.ofRoot) {
      contents.result = std::move(part.result);
      contents.rootIsOpen = part.open;
    } else if (part.open) {
      all.unfinished = std::string(isForCommand() ? "a process" : "a forked child") +
                       " that used the device was killed, or is still running";
    }
  }
  RunResult& result = contents.result;
  std::tie(result.findings, result.notices, result.refusal, result.unfinished) =
      std::tuple{std::move(all.findings), std::move(all.notices), all.refusal, all.unfinished};
  std::tie(result.ofTests, result.counts, result.unlaunched) =
      std::tuple{std::move(all.ofTests), std::move(all.counts), std::move(all.unlaunched)};
  result.repeated = all.repeated;
  result.observations = std::move(all.observations);
  result.takeStoryOf(all);
  if (isForCommand()) {
    result.suppressions = std::move(all.suppressions);
    takeScheduleOfCommand(result, parts);
  }
  if (used > kSize) result.refusal = "a run's findings have passed 256 MiB";
  return contents;
}

Journal::Mark Journal::mark() const { return {head_->used, head_->sections}; }

void Journal::rewind(const Mark& mark) {
  const std::uint64_t begin = std::min<std::uint64_t>(mark.used, kSize);
  std::memset(pointerTo(addressOf(head_ + 1) + begin), 0, std::min<std::uint64_t>(head_->used, kSize) - begin);
  head_->used = mark.used;
  head_->sections = mark.sections;
}

}  // namespace heddle
