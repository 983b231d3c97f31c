// Warns when bytes that nothing has written are copied to the host, unless they are only padding.
#include <fmt/format.h>

#include "check/checker.h"
#include "check/describe.h"
#include "check/places.h"

namespace heddle {
namespace {

bool isPadding(const Padding& padding, std::uint64_t offset) {
  return std::ranges::any_of(std::span(padding.runs, padding.runCount), [&](const Padding::Run& run) {
    return offset % padding.structSize - run.offset < run.size;
  });
}

class UnwrittenOutput : public Checker {
 public:
  explicit UnwrittenOutput(const Checking& checking) : memory_(checking.memory), log_(checking.log) {}

  void watch(Launch& /*launch*/, Ordering& /*ordering*/) override {}

  void copyingToHost(const Operation& copy, const Allocation& allocation, Address from, std::uint64_t size) override {
    if (allocation.startsInitialised() || memory_.isSurelySet(allocation)) return;
    // The structs of which the range may be an array, with nothing unwritten but their padding.
    std::vector<const Padding*> layouts;
    std::optional<Address> first;
    std::uint64_t count = 0;
    const auto inspect = [&](Address word) {
      const Cell& cell = *cellAt(word);
      if (Floor::at(kLastTime).settledAndSet(cell.first)) return;
      forEachBit(cell.first == 0 ? 15 : Shadow::unsetBytes(cell), [&](unsigned byte) {
        const std::uint64_t offset = allocation.offsetOf(word + byte);
        if (word + byte - from >= size || (allocation.pitch != 0 && offset % allocation.pitch >= allocation.width))
          return;
        if (count++ == 0) {
          first = word + byte;
          std::ranges::copy_if(memory_.paddings, std::back_inserter(layouts),
                               [&](const Padding* layout) { return size % layout->structSize == 0; });
        }
        std::erase_if(layouts, [&](const Padding* layout) { return !isPadding(*layout, word + byte - from); });
      });
    };
    Memory::inPages(allocation, from, size, [&](const PagePart& part) {
      if (!part.page.inCells && part.page.isSet(part.begin, part.length)) return;
      if (part.page.unset) memory_.materialise(allocation, part.address, part.length);
      for (Address word = roundDown(part.address, 4); word < part.address + part.length; word += 4) inspect(word);
    });
    if (!first || !layouts.empty()) return;
    const std::size_t known = log_.findings().size();
    const std::uint32_t index = log_.add({Kind::UninitializedRead, Severity::Warning, {copy.issuedAt.digest()}}, [&] {
      Finding finding{
          .message = fmt::format("the host is given {} that nothing has written, from", countOf(count, "byte")),
          .locations = {locate(copy.issuedAt, "copied here")},
          .help = "check that the grid covers all of the output, or copy only the part that is written"};
      placeOf(allocation, *first).appendTo(finding);
      return finding;
    });
    if (index < known) return;
    const Origin origin = memory_.origins.at(*first);
    log_.holdFor(index, origin != 0 ? memory_.origins.provenanceOf(origin).site : &memory_.sites.bulk(Action::Read));
  }

 private:
  Memory& memory_;
  Log& log_;
};

constexpr CheckerKind kUnwrittenOutput{
    "unwritten output", Stage::Inspects,
    [](const Checking& checking) -> std::unique_ptr<Checker> { return std::make_unique<UnwrittenOutput>(checking); }};
HEDDLE_REGISTER_IN(checkerKinds, kUnwrittenOutput);

}  // namespace
}  // namespace heddle
