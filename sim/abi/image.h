// The bytes that a program gives as a module. libheddle only finds their end, and heddle-lower reads them.
#pragma once
#include <cstdint>
#include <cstring>
#include <string_view>

namespace heddle {

// In the message for PTX whose version is not known, which has an error code of its own.
inline constexpr std::string_view kUnknownVersion = "the module has PTX of version";

inline constexpr std::uint64_t kMostImageBytes = 256 << 20;

inline constexpr std::string_view kCubinMark = "\177ELF";
// After each of these marks, the image has the size of its contents as 64 bits, and then the contents.
inline constexpr std::string_view kFatbinMark{"\x50\xed\x55\xba\1\0\x10\0", 8};
// What a link gives. Its contents are the images that were added, each after its size.
inline constexpr std::string_view kLinkedMark = "\1heddle1";
inline constexpr std::size_t kImageHeaderSize = 16;
// What nvcc's host code registers. A pointer to a fatbin follows at the eighth byte.
inline constexpr std::string_view kWrapperMark = "\xb1\x43\x62\x46";

// What heddle cc gives in place of PTX is text: this line, and then lines that start with these words.
inline constexpr std::string_view kPackedMark = "// A module for heddle, which no GPU can load.\n";
inline constexpr std::string_view kPackedName = "\n.heddle_name ";  // the symbol for a name expression
inline constexpr std::string_view kPackedCode = "\n.heddle_code ";  // bitcode, in Base64
// The variables whose values are the name expressions start with this, and end with their number.
inline constexpr std::string_view kNameVariable = "__heddle_name_";
// The table of a module that has been compiled into a shared library.
inline constexpr const char* kLoadedModule = "__heddle_loaded_module";

inline constexpr std::string_view kHowToGetPtx =
    "heddle runs PTX, and not a GPU's machine code. Build the module with `heddle cc`, with `nvcc -ptx`, or with "
    "`nvcc -gencode arch=compute_90,code=compute_90`";

template <class Number>
Number numberAt(const char* bytes) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

}  // namespace heddle
