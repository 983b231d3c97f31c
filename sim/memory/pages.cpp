#include "memory/pages.h"

#include <utility>

namespace heddle {

template <class Clear>
void Page::clearUnset(unsigned length, Clear clear) {
  if (std::exchange(unwritten, false)) (unset = std::make_unique<PageBits>())->set(0, length);
  if (!unset) return;
  clear(*unset);
  if (!unset->meets(*unset)) unset = nullptr;
}

void Page::markSet(const PageBits& written, unsigned length) {
  clearUnset(length, [&](PageBits& left) {
    for (std::size_t i = 0; i < left.words.size(); ++i) left.words[i] &= ~written.words[i];
  });
}

void Page::markSet(unsigned begin, unsigned count, unsigned length) {
  if (count == length) unwritten = false, unset = nullptr;
  if (!isSet(begin, count)) clearUnset(length, [&](PageBits& left) { left.clear(begin, count); });
}

void Page::forgetBefore(Time floor) {
  std::erase_if(traces, [&](const Trace& trace) { return timeOf(trace.stamp) < floor; });
  if (traces.empty()) traces.shrink_to_fit();
}

}  // namespace heddle
