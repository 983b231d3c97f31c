#include "math/tiles.h"

#include <algorithm>

namespace heddle {

void Tiles::multiply(const __heddle::TileProduct& product) {
  const TensorCore core(product.a, product.sum, product.how);
  auto& [a, b, c, indices, d] = matrices;
  if (!origins && core.multiplyQuickly(product, a[0].data(), b[0].data(), c[0].data(), d[0].data(), kPitch)) return;
  const auto denseAt = [&](unsigned row, unsigned k) {
    return product.sparse ? static_cast<unsigned>(indices[row][k]) % kLength : k;
  };
  // It is too large for a thread's stack, and kernels may still run while the program exits.
  thread_local std::array<Factors, kLines> columns;
  for (unsigned column = 0; column < product.columns; ++column) {
    for (unsigned k = 0; k < (product.sparse ? 2U : 1U) * product.depth; ++k)
      columns[column].set(k, b[column][k], core.typeOf(product.b));
  }
  Factors line;
  Factors chosen;
  for (unsigned row = 0; row < product.rows; ++row) {
    for (unsigned k = 0; k < product.depth; ++k) line.set(k, a[row][k], core.typeOf(product.a));
    for (unsigned column = 0; column < product.columns; ++column) {
      for (unsigned k = 0; product.sparse && k < product.depth; ++k) chosen.copy(k, columns[column], denseAt(row, k));
      d[row][column] = core.sum(line, product.sparse ? chosen : columns[column], product.depth, c[row][column]);
    }
  }
  if (!origins) return;
  auto& [ofA, ofB, ofC, ofIndices, ofD] = *origins;
  for (unsigned row = 0; row < product.rows; ++row) {
    for (unsigned column = 0; column < product.columns; ++column) {
      Origin origin = ofC[row][column];
      for (unsigned k = 0; k < product.depth; ++k)
        origin = std::max({origin, ofA[row][k], ofB[column][denseAt(row, k)], product.sparse ? ofIndices[row][k] : 0});
      ofD[row][column] = origin;
    }
  }
}

}  // namespace heddle
