// A digest of many bytes that is long enough to stand for them.
#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace heddle {

struct Fingerprint {
  Fingerprint& add(const void* bytes, std::size_t size);
  Fingerprint& add(std::initializer_list<std::uint64_t> numbers) {
    return add(numbers.begin(), numbers.size() * sizeof(std::uint64_t));
  }
  friend auto operator<=>(const Fingerprint&, const Fingerprint&) = default;

  std::array<std::uint64_t, 2> words{};
};

}  // namespace heddle
