#include "process/host_addresses.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "abi/address_space.h"

namespace heddle {
namespace {

bool isHostAddress(std::string_view digits) {
  constexpr Address kReach = 64 * kGibibyte;
  const auto around = [](const void* place) { return Range{addressOf(place) - kReach, 2 * kReach}; };
  const std::array ranges{around(sbrk(0)), around(&kSpacious), around(__builtin_frame_address(0))};
  return std::ranges::any_of(std::array{16, 10}, [&](int base) {
    Address value = 0;
    return std::from_chars(digits.begin(), digits.end(), value, base).ptr == digits.end() && value >= 4 * kReach &&
           !inWindow(value) && std::ranges::any_of(ranges, [&](Range range) { return range.holds(value); });
  });
}

}  // namespace

std::string maskHostAddresses(std::string output) {
  constexpr std::size_t kShortest = 10;
  const auto isDigit = [](unsigned char letter) { return std::isxdigit(letter) != 0; };
  std::string masked;
  auto copied = output.begin();
  for (auto at = output.begin(); (at = std::find_if(at, output.end(), isDigit)) != output.end();) {
    auto start = std::exchange(at, std::find_if_not(at, output.end(), isDigit));
    if (static_cast<std::size_t>(at - start) < kShortest || !isHostAddress({start, at})) continue;
    if (std::string_view(copied, start).ends_with("0x")) start -= 2;
    masked.append(copied, start) += "<host address>";
    copied = at;
  }
  return masked.empty() ? output : masked.append(copied, output.end());
}

}  // namespace heddle
