// Advice on offsets of 32 bits that grow with a buffer. Each is taken to grow in proportion to it.
#include <fmt/format.h>

#include "abi/outline.h"
#include "check/checker.h"
#include "check/describe.h"
#include "check/places.h"

namespace heddle {
namespace {

class NarrowOffsets : public Listener {
 public:
  NarrowOffsets(const Checking& checking, const Launch& launch)
      : allocations_(checking.memory.allocations), log_(checking.log), launch_(launch) {}

  unsigned interests() const override { return kStepEvents; }

  void accessed(const Thread& /*thread*/, const Footprint& access) override {
    const Outline* outline = access.site->outline;
    if (outline != nullptr && std::ranges::count(outlines_, outline) == 0) outlines_.push_back(outline);
  }

  void launchEnded() override {
    for (const Outline* outline : outlines_) {
      for (std::size_t i = 0; i < outline->probes.count; ++i) {
        const Probe& probe = outline->probes.first[i];
        if (probe.kind == ProbeKind::Offset)
          judge(probe, outline->files[probe.file], std::exchange(outline->peaks[i], {}));
      }
    }
  }

 private:
  void judge(const Probe& probe, const SourceFile& file, const Peaks& peaks) {
    constexpr double kGibibyte = 1 << 30;
    const Kernel& kernel = *launch_.spec().kernel;
    // No size that its bound can hold makes it overflow. But Triton widens such an argument when it has to.
    const bool isBounded = (probe.flags & Probe::kComparedIn32Bits) != 0 && (kernel.features & kOfTriton) == 0;
    const Allocation* buffer = peaks.isEmpty() || isBounded ? nullptr : allocations_.holding(peaks.address());
    if (buffer == nullptr || buffer->variable != nullptr || peaks.offset() <= 0) return;
    const double limit = ((probe.flags & Probe::kUnsigned) != 0 ? 4 : 2) * kGibibyte;
    const double size = static_cast<double>(buffer->size) * limit / static_cast<double>(peaks.offset() + 1) / kGibibyte;
    if (size > static_cast<double>(launch_.spec().machine.gpu().memoryGibibytes)) return;
    log_.add(keyAt(Kind::NarrowOffset, &probe, Severity::Note), [&] {
      const Place place = placeOf(*buffer, buffer->base, nullptr, &launch_);
      const std::string name =
          place.brief == place.text ? "its buffer" : place.brief.substr(0, place.brief.find_first_of("[`", 1)) + '`';
      Location at{{.file = file.name, .directory = file.directory, .line = probe.line}, "computed in 32 bits"};
      at.accepts = probe.accepts;
      return Finding{
          .message = fmt::format("this offset will overflow when {} has about {:.3g} GiB", name, size),
          .kernel = kernel.name,
          .locations = {at},
          .notes = {fmt::format("here it reached {}, in {}", peaks.offset(), describeAllocation(*buffer))},
          .help = (kernel.features & kOfTriton) != 0
                      ? "widen its first factor, as in tl.program_id(0).to(tl.int64)"
                      : "cast its first operand to size_t, as in (size_t)row * stride, and keep the result in 64 bits"};
    });
  }

  Allocations& allocations_;
  Log& log_;
  const Launch& launch_;
  std::vector<const Outline*> outlines_;
};

constexpr CheckerKind kNarrowOffsets{"narrow offsets", Stage::Inspects, [](const Checking& checking) {
                                       return checking.options.advise ? listenerForEachLaunch<NarrowOffsets>(checking)
                                                                      : nullptr;
                                     }};
HEDDLE_REGISTER_IN(checkerKinds, kNarrowOffsets);

}  // namespace
}  // namespace heddle
