#include "base/text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

namespace heddle {
namespace {

struct Character {
  unsigned point = 0;
  std::size_t length = 0;  // 0 if the bytes are not well formed
};

Character firstOf(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  const unsigned lead = byte(0);
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  unsigned point = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (byte(i) >> 6 != 2) return {};
    point = point << 6 | (byte(i) & 63);
  }
  const unsigned least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  return point < least || point > 0x10ffff || point >> 11 == 0x1b ? Character{} : Character{point, length};
}

std::string spellOut(std::string_view text, bool (*keeps)(unsigned point)) {
  std::string safe;
  while (!text.empty()) {
    const auto [point, length] = firstOf(text);
    const bool kept = length != 0 && keeps(point);
    if (kept) {
      safe += text.substr(0, length);
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(kept ? length : 1);
  }
  return safe;
}

}  // namespace

std::string printable(std::string_view text) {
  return spellOut(text, [](unsigned point) {
    return point == '\n' || point == '\t' || (point >= 0x20 && point < 0x7f) || (point >= 0xa0 && point >> 1 != 0x7fff);
  });
}

std::string validUtf8(std::string_view text) {
  return spellOut(text, [](unsigned) { return true; });
}

bool stderrWantsColour() { return isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr; }

void printToStderr(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
  std::fflush(stderr);
}

}  // namespace heddle
