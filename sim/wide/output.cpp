#include "wide/output.h"

#include "exec/device_printf.h"
#include "wide/worker.h"

namespace heddle::wide {
namespace {

// False if it has a string that the launch might change.
bool printLane(Fiber& me, unsigned lane, std::uint64_t size) {
  const Address format = joined(&me.operands[0], lane);
  me.results[0][lane] = ~0U;
  if (format == 0) return true;
  std::array<std::uint32_t, std::tuple_size_v<decltype(me.passed)>> words{};
  for (unsigned i = 0; i < size / 4; ++i) words[i] = me.passed[i][lane];
  bool isLiteral = true;
  const auto argument = [&](std::size_t offset, std::size_t length) -> const void* {
    return offset + length <= size ? &words[offset / 4] : nullptr;
  };
  const auto string = [&](Address address) -> std::string {
    const char* literal =
        me.worker->attempt->withMemory([&](Memory& memory) { return memory.allocations.literalAt(address); });
    isLiteral = isLiteral && literal != nullptr;
    return isLiteral ? literal : "";
  };
  Printed printed = formatPrintf(format, {argument, string});
  me.results[0][lane] = printed.count;
  me.worker->attempt->printed += sizeof(Prints::value_type) + printed.text.size();
  me.worker->print(std::move(printed.text));
  return isLiteral;
}

}  // namespace

void print(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t size) {
  constexpr std::uint64_t kMostPrinted = 64 << 20;
  Worker& worker = *me.worker;
  const Site* site = worker.siteOf(word);
  const Job& job = worker.attempt->job;
  if (!job.rules.hasEveryWideForm) worker.leave(Reason::Printf, site);
  if (job.mustNotVary()) worker.leave(Reason::Schedule, site);
  forEachBit(lanes, [&](unsigned lane) {
    if (!printLane(me, lane, size)) worker.leave(Reason::Printf, site);
  });
  if (worker.attempt->printed > kMostPrinted) worker.leave(Reason::Output, site);
}

}  // namespace heddle::wide
