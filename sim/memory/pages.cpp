#include "memory/pages.h"

namespace heddle {

void Page::markSet(const PageBits& written, unsigned length) {
  if (!unwritten && !unset) return;
  PageBits left = unset ? *unset : PageBits{};
  if (unwritten) left.set(0, length);
  for (std::size_t i = 0; i < left.words.size(); ++i) left.words[i] &= ~written.words[i];
  unwritten = false;
  unset = left.meets(left) ? std::make_unique<PageBits>(left) : nullptr;
}

void Page::forgetBefore(Time floor) {
  std::erase_if(traces, [&](const Trace& trace) { return timeOf(trace.stamp) < floor; });
  if (traces.empty()) traces.shrink_to_fit();
}

}  // namespace heddle
