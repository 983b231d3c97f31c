// Texture fetches as the Programming Guide's appendix on texture fetching defines them.
#pragma once
#include "engine/device_state.h"
#include "wide/textures.h"

namespace heddle {

// Gives a texel's bytes, or null for zeros.
using TexelReader = wide::Textures::Reader;

std::array<unsigned, 4> fetchTexel(const Texture& texture, __heddle::Fetch kind, const std::array<double, 3>& at,
                                   double level, const TexelReader& read);

}  // namespace heddle
