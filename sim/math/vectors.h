// For loops that give the same bits in vector registers of any width.
#pragma once

// The function is compiled for each of these, and the loader picks one. All that it calls in a loop must be inlined,
// and it may not itself pass a vector.
#if defined(__x86_64__) && !defined(HEDDLE_CHECKED)
#define HEDDLE_FOR_EACH_PROCESSOR [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define HEDDLE_FOR_EACH_PROCESSOR
#endif

namespace heddle {

template <class Element, unsigned Count>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC needs it
  typedef Element Type __attribute__((vector_size(Count * sizeof(Element))));
};

}  // namespace heddle
