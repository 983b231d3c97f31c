#include "base/fingerprint.h"

#include <xxhash.h>

namespace heddle {

Fingerprint& Fingerprint::add(const void* bytes, std::size_t size) {
  const XXH128_hash_t own = XXH3_128bits(bytes, size);
  const std::array both{words[0], words[1], own.low64, own.high64};
  const XXH128_hash_t all = XXH3_128bits(both.data(), sizeof both);
  words = {all.low64, all.high64};
  return *this;
}

}  // namespace heddle
