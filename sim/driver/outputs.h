// The pairs of functions by which a compiler gives first the size of a text, and then the text.
#pragma once
#include <algorithm>
#include <string>

namespace heddle::driver {

// `text` is an expression of `handle`. The size counts a final zero.
#define HEDDLE_OUTPUT(Result, function, Handle, Byte, text, noHandle, noPlace)                    \
  Result function##Size(Handle handle, size_t* size) {                                            \
    if (handle == nullptr || size == nullptr) return handle == nullptr ? (noHandle) : (noPlace);  \
    return *size = (text).size() + 1, Result();                                                   \
  }                                                                                               \
  Result function(Handle handle, std::add_pointer_t<Byte> bytes) {                                \
    if (handle == nullptr || bytes == nullptr) return handle == nullptr ? (noHandle) : (noPlace); \
    return std::copy_n((text).c_str(), (text).size() + 1, static_cast<char*>(bytes)), Result();   \
  }

}  // namespace heddle::driver
