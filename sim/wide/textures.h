// Texture fetches. The device does the sampling, and wide code the reads, which nothing in the launch may race with.
#pragma once
#include <functional>
#include <optional>

#include "abi/address_space.h"
#include "abi/wide.h"

namespace heddle::wide {

struct Fiber;

class Textures {
 public:
  using Components = std::array<unsigned, 4>;
  // Gives a texel's bytes, which last until the next call.
  using Reader = std::function<const unsigned char*(Address, std::uint32_t size)>;
  // Linear memory whose texels a fetch gives as they are.
  struct Words {
    Address base;
    std::uint64_t count;
    std::uint32_t size;  // of each
  };

  virtual ~Textures() = default;
  virtual std::optional<Words> wordsOf(Bits handle) const = 0;
  // Gives nothing if there is no such texture.
  virtual std::optional<Components> fetch(Bits handle, __heddle::Fetch kind, const std::array<double, 4>& atAndLevel,
                                          const Reader& read) const = 0;
};

void fetchTexels(Fiber& me, std::uint32_t lanes, PortWord word, std::uint64_t argument);

}  // namespace heddle::wide
