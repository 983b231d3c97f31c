// PTX's constant expressions of integers.
#pragma once
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::ptx {

// Takes the longest one from the start of the text. If there is none, the text stays as it is.
std::optional<std::int64_t> takeConstant(std::string_view& text);

}  // namespace heddle::ptx
