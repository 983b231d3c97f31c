// Damage for the input of a reader.
#pragma once
#include <rapidcheck.h>

inline std::size_t below(std::size_t bound) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound)); }

// Cuts, repeats, and puts in bytes or these pieces.
inline std::string mutated(std::string text, const std::vector<std::string>& pieces) {
  for (std::size_t changes = 1 + below(3); changes > 0; --changes) {
    const std::size_t at = below(text.size() + 1);
    const std::size_t kind = below(4);
    text.replace(at, below(2) * below(8),
                 kind == 0   ? std::string(below(2), static_cast<char>(below(256)))
                 : kind == 1 ? text.substr(below(text.size() + 1), below(20))
                             : *rc::gen::elementOf(pieces));
  }
  return text;
}
