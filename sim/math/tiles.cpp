#include "math/tiles.h"

#include <algorithm>
#include <cstring>

#include "math/tensor_core.h"
#include "math/vectors.h"

namespace heddle {
namespace {

enum : std::uint8_t { kA, kB, kC, kIndices };

// Each row is a multiple of 4 long.
template <class To, class From>
[[gnu::always_inline]] inline void convertRows(To* to, std::size_t toPitch, const From* from, std::size_t fromPitch,
                                               std::size_t rows, std::size_t length) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t at = 0; at < length; at += 4) {
      typename VectorOf<From, 4>::Type given;
      std::memcpy(&given, from + row * fromPitch + at, sizeof given);
      const auto converted = __builtin_convertvector(given, typename VectorOf<To, 4>::Type);
      std::memcpy(to + row * toPitch + at, &converted, sizeof converted);
    }
  }
}

HEDDLE_FOR_EACH_PROCESSOR bool multiplyQuickly(const TensorCore& core, const __heddle::TileProduct& product,
                                               Tiles::All<double>& matrices) {
  const auto [rows, columns, depth] = std::array<unsigned, 3>{product.rows, product.columns, product.depth};
  if (product.sparse || product.sum == Type::F64 || depth % 4 != 0 || depth > FloatProduct::kDeepest) return false;
  std::array<float, std::size_t{Tiles::kLines} * FloatProduct::kDeepest> a;
  std::array<float, std::size_t{Tiles::kLines} * FloatProduct::kDeepest> b;
  std::array<float, std::size_t{Tiles::kLines} * Tiles::kLines> sums;
  convertRows(a.data(), depth, matrices[kA].data(), Tiles::kPitch, rows, depth);
  convertRows(b.data(), columns, matrices[kB].data(), Tiles::kLines, depth, columns);
  const FloatProduct floats{rows, columns, depth, a.data(), b.data()};
  if (core.multiplyQuickly(floats, sums.data())) {
    for (unsigned row = 0; row < rows; ++row) {
      for (unsigned column = 0; column < columns; ++column)
        Tiles::at(matrices, Tiles::kResult, row, column) =
            Tiles::at(matrices, kC, row, column) + sums[row * columns + column];
    }
    return true;
  }
  convertRows(sums.data(), columns, matrices[kC].data(), Tiles::kPitch, rows, columns);
  if (!core.addQuickly(floats, product.a, product.b, sums.data())) return false;
  convertRows(matrices[Tiles::kResult].data(), Tiles::kPitch, sums.data(), columns, rows, columns);
  return true;
}

unsigned denseAt(Tiles& tiles, const __heddle::TileProduct& product, unsigned row, unsigned k) {
  return product.sparse ? static_cast<unsigned>(Tiles::at(tiles.matrices, kIndices, row, k)) % Tiles::kLength : k;
}

void multiplyEach(const TensorCore& core, const __heddle::TileProduct& product, Tiles& tiles) {
  const auto at = [&](unsigned tile, unsigned row, unsigned column) -> double& {
    return Tiles::at(tiles.matrices, tile, row, column);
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
      at(Tiles::kResult, row, column) =
          core.sum(line, product.sparse ? chosen : columns[column], product.depth, at(kC, row, column));
    }
  }
}

}  // namespace

void Tiles::multiply(const __heddle::TileProduct& product) {
  const TensorCore core(product.a, product.sum, product.how);
  if (!multiplyQuickly(core, product, matrices)) multiplyEach(core, product, *this);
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
