#include "process/journal.h"

#include <sys/mman.h>

#include <atomic>
#include <cstring>

#include "base/descriptors.h"
#include "search/wire.h"

namespace heddle {
namespace {

constexpr std::size_t kSize = 256 << 20;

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

Journal::Journal() {
  void* memory =
      mmap(nullptr, sizeof(Head) + kSize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "map memory for a run's findings");
  head_ = static_cast<Head*>(memory);
}

Journal::~Journal() { munmap(head_, sizeof(Head) + kSize); }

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
  append(ofRoot ? Entry::OpensRoot : Entry::OpensChild, section, 0, {});
  return section;
}

void Journal::noteFinding(Section section, std::uint32_t index, const Finding& finding) {
  append(Entry::Finding, section, index, pack(finding));
}

void Journal::close(Section section, const RunResult& result) { append(Entry::Result, section, 0, pack(result)); }

void Journal::noteShown(const std::string& identity) { append(Entry::Shown, 0, 0, identity); }

Gauge& Journal::gauge() const { return head_->gauge; }

Journal::Contents Journal::read() const {
  struct Part {
    bool ofRoot = false;
    bool open = true;
    RunResult result;
  };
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
    } else if (record.size == 0) {
      break;  // its writer was killed, or has not got to it
    }
  }

  RunResult all;
  contents.rootIsOpen = true;
  for (auto& [section, part] : parts) {
    const auto first = static_cast<std::uint32_t>(all.findings.size());
    for (Finding& finding : part.result.findings) {
      for (std::uint32_t& cause : finding.causes) cause += first;
      for (std::uint32_t& cause : finding.follows) cause += first;
      all.findings.push_back(std::move(finding));
    }
    all.notices.merge(part.result.notices);
    std::ranges::move(part.result.ofTests, std::back_inserter(all.ofTests));
    addCounts(all.counts, part.result.counts);
    if (!part.result.shrunk.empty())
      std::tie(all.story, all.shrunk, all.deviations) =
          std::tie(part.result.story, part.result.shrunk, part.result.deviations);
    // A process that has not said may have launched any.
    const std::vector<std::string>& own = part.result.unlaunched;
    if (section == parts.begin()->first) all.unlaunched = own;
    std::erase_if(all.unlaunched, [&](const std::string& kernel) { return !std::ranges::binary_search(own, kernel); });
    if (all.refusal.empty()) all.refusal = part.result.refusal;
    if (all.unfinished.empty()) all.unfinished = part.result.unfinished;
    if (part.ofRoot) {
      contents.result = std::move(part.result);
      contents.rootIsOpen = part.open;
    } else if (part.open) {
      all.unfinished = "a forked child that used the device was killed, or is still running";
    }
  }
  RunResult& result = contents.result;
  std::tie(result.findings, result.notices, result.refusal, result.unfinished) =
      std::tuple{std::move(all.findings), std::move(all.notices), all.refusal, all.unfinished};
  std::tie(result.ofTests, result.counts, result.unlaunched) =
      std::tuple{std::move(all.ofTests), std::move(all.counts), std::move(all.unlaunched)};
  if (!all.shrunk.empty())
    std::tie(result.story, result.shrunk, result.deviations) = std::tie(all.story, all.shrunk, all.deviations);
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
