#include "math/tiles.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "math/tensor_core.h"
#include "math/vectors.h"

namespace heddle {
namespace {

enum : std::uint8_t { kA, kB, kC, kIndices };

template <class From, unsigned Count>
[[gnu::always_inline]] inline void copyColumns(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch,
                                               std::size_t rows, std::size_t first) {
  for (std::size_t row = 0; row < rows; ++row) {
    typename VectorOf<From, Count>::Type given;
    std::memcpy(&given, static_cast<const From*>(from) + row * fromPitch + first, sizeof given);
    const auto converted = __builtin_convertvector(given, typename VectorOf<float, Count>::Type);
    std::memcpy(static_cast<float*>(to) + row * toPitch + first, &converted, sizeof converted);
  }
}

// As floats, from floats or from integers. Each row is a multiple of 4 long.
HEDDLE_FOR_EACH_PROCESSOR void copyRows(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch,
                                        std::size_t rows, std::size_t length, bool areFloats) {
  for (std::size_t at = 0; at < length;) {
    if (areFloats && at + 16 <= length) {
      copyColumns<float, 16>(to, toPitch, from, fromPitch, rows, std::exchange(at, at + 16));
    } else if (areFloats) {
      copyColumns<float, 4>(to, toPitch, from, fromPitch, rows, std::exchange(at, at + 4));
    } else {
      copyColumns<std::int32_t, 4>(to, toPitch, from, fromPitch, rows, std::exchange(at, at + 4));
    }
  }
}

void putLong(Tiles& tiles, unsigned row, unsigned column, Bits bits) {
  Tiles::at(tiles.matrices, Tiles::kResult, row, column) = bits;
  Tiles::at(tiles.matrices, Tiles::kResult + __heddle::kToHighWords, row, column) = bits >> 32;
}

bool multiplyQuickly(const TensorCore& core, const __heddle::TileProduct& product, Tiles& tiles) {
  const auto [rows, columns, depth] = std::array<unsigned, 3>{product.rows, product.columns, product.depth};
  if (product.sparse || product.sum == Type::F64 || depth % 4 != 0 || depth > FloatProduct::kDeepest) return false;
  auto& matrices = tiles.matrices;
  alignas(64) std::array<float, std::size_t{Tiles::kLines} * FloatProduct::kDeepest> a;
  alignas(64) std::array<float, std::size_t{Tiles::kLines} * FloatProduct::kDeepest> b;
  alignas(64) std::array<float, std::size_t{Tiles::kLines} * Tiles::kLines> sums;
  copyRows(a.data(), depth, matrices[kA].data(), Tiles::kPitch, rows, depth, isFloat(product.sum));
  copyRows(b.data(), columns, matrices[kB].data(), Tiles::kLines, depth, columns, isFloat(product.sum));
  const FloatProduct floats{rows, columns, depth, a.data(), b.data()};
  if (core.multiplyQuickly(floats, sums.data())) {
    for (unsigned row = 0; row < rows; ++row) {
      for (unsigned column = 0; column < columns; ++column) {
        const auto start = static_cast<std::int32_t>(Tiles::at(matrices, kC, row, column));
        putLong(tiles, row, column, start + static_cast<std::int64_t>(sums[row * columns + column]));
      }
    }
    return true;
  }
  copyRows(sums.data(), columns, matrices[kC].data(), Tiles::kPitch, rows, columns, true);
  if (!core.addQuickly(floats, product.a, product.b, sums.data())) return false;
  copyRows(matrices[Tiles::kResult].data(), Tiles::kPitch, sums.data(), columns, rows, columns, true);
  return true;
}

unsigned denseAt(Tiles& tiles, const __heddle::TileProduct& product, unsigned row, unsigned k) {
  return product.sparse ? Tiles::at(tiles.matrices, kIndices, row, k) % Tiles::kLength : k;
}

void multiplyEach(const TensorCore& core, const __heddle::TileProduct& product, Tiles& tiles) {
  const auto at = [&](unsigned tile, unsigned row, unsigned column) -> double {
    const std::uint32_t word = Tiles::at(tiles.matrices, tile, row, column);
    if (product.sum == Type::F64)
      return std::bit_cast<double>(Bits{Tiles::at(tiles.matrices, tile + __heddle::kToHighWords, row, column)} << 32 |
                                   word);
    if (isFloat(product.sum)) return std::bit_cast<float>(word);
    return tile != kC && product.how >= Multiplying::AndBits ? std::int64_t{word} : static_cast<std::int32_t>(word);
  };
  // It is too large for a thread's stack, and kernels may still run while the program exits.
  thread_local std::array<Factors, Tiles::kLines> columns;
  for (unsigned column = 0; column < product.columns; ++column) {
    for (unsigned k = 0; k < (product.sparse ? 2U : 1U) * product.depth; ++k)
      columns[column].set(k, at(kB, k, column), core.typeOf(product.b));
  }
  Factors line;
  Factors chosen;
  for (unsigned row = 0; row < product.rows; ++row) {
    for (unsigned k = 0; k < product.depth; ++k) line.set(k, at(kA, row, k), core.typeOf(product.a));
    for (unsigned column = 0; column < product.columns; ++column) {
      for (unsigned k = 0; product.sparse && k < product.depth; ++k)
        chosen.copy(k, columns[column], denseAt(tiles, product, row, k));
      const double sum = core.sum(line, product.sparse ? chosen : columns[column], product.depth, at(kC, row, column));
      putLong(tiles, row, column,
              product.sum == Type::F64 ? std::bit_cast<Bits>(sum)
              : isFloat(product.sum)   ? std::bit_cast<std::uint32_t>(static_cast<float>(sum))
                                       : static_cast<std::int64_t>(sum));
    }
  }
}

}  // namespace

void Tiles::multiply(const __heddle::TileProduct& product) {
  const TensorCore core(product.a, product.sum, product.how);
  if (!multiplyQuickly(core, product, *this)) multiplyEach(core, product, *this);
  for (unsigned row = 0; origins && row < product.rows; ++row) {
    for (unsigned column = 0; column < product.columns; ++column) {
      Origin origin = at(*origins, kC, row, column);
      for (unsigned k = 0; k < product.depth; ++k)
        origin = std::max({origin, at(*origins, kA, row, k), at(*origins, kB, denseAt(*this, product, row, k), column),
                           product.sparse ? at(*origins, kIndices, row, k) : 0});
      at(*origins, kResult, row, column) = origin;
    }
  }
}

}  // namespace heddle
