// Which lane holds which element of a fragment, for mma.h and for PTX's wmma. It is as on an H100.
#pragma once
#include "operations.h"

namespace __heddle {

// The matrix is cut into pieces of 8 lines. Four lanes share a line, and each holds a run of its elements.
struct FragmentLayout {
  Tile use;
  unsigned m, n, k;
  unsigned size;  // of an element

  constexpr unsigned rows() const { return use == Tile::B ? k : m; }
  constexpr unsigned columns() const { return use == Tile::A ? k : n; }
  constexpr unsigned distinct() const { return rows() * columns() / 32; }
  constexpr bool linesAreColumns() const { return use == Tile::B || (use == Tile::C && n == 32); }
  constexpr unsigned run() const { return use == Tile::C ? 2 : size < 4 ? 4 / size : 1; }
  // Of lane 0's element. A lane adds lane / 4 to the first, and lane % 4 runs to the second.
  constexpr unsigned line(unsigned i) const {
    return 8 * (i / run() % together() + i / run() / (together() * piecesInLine()) * together());
  }
  constexpr unsigned place(unsigned i) const { return i / run() / together() % piecesInLine() * 4 * run() + i % run(); }
  // The bytes to which each row, or each column, in memory must be aligned.
  constexpr unsigned alignment(bool byRows) const { return (byRows ? columns() : rows()) * size < 16 ? 8 : 16; }

  constexpr unsigned piecesInLine() const { return (linesAreColumns() ? rows() : columns()) / (4 * run()); }
  constexpr unsigned together() const {
    return (linesAreColumns() ? columns() : rows()) == 8 || (use == Tile::B && n != 32) ? 1 : 2;
  }
};

}  // namespace __heddle
