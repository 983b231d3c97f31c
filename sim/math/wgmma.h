// What one wgmma reads and computes.
#pragma once
#include <array>
#include <vector>

#include "abi/async_proxy.h"
#include "abi/atomic_ops.h"
#include "abi/wide.h"
#include "math/tensor_core.h"

namespace heddle {

inline constexpr unsigned kWarpgroupThreads = 128;
inline constexpr unsigned kRowsOfWarp = 16;

struct Wgmma {
  // Sixteen bytes of an operand in shared memory. A line is one of a warp's rows of A, or a column of B.
  struct Piece {
    std::uint32_t offset;  // in the block's shared memory
    std::uint16_t line;
    std::uint16_t byte;  // in the line
  };

  bool has(WgmmaOption option) const { return (options >> option & 1) != 0; }
  // A piece is then one half from each of 8 lines.
  bool isTransposed(bool isB) const { return has(isB ? kTransposesB : kTransposesA); }
  unsigned sumRegisters() const { return form.columns * sizeOf(form.sum) / 8; }
  void findPieces(bool isB, unsigned warp, std::vector<Piece>& pieces) const;

  const Site* site;
  WgmmaForm form;
  unsigned options;
  std::uint64_t a;  // descriptors
  std::uint64_t b;
};

// A warp's, numbered as in abi/async_proxy.h.
using WgmmaRegisters = std::array<Row, kSparsityRegister + 1>;

class WgmmaOperands {
 public:
  void take(const Wgmma& product, bool isB, Wgmma::Piece piece, const unsigned char* bytes);
  // Once all of B has been taken. It then serves any number of warps.
  void decodeB(const Wgmma& product);
  // Adds a warp's product to its sums. False if a sparse matrix's metadata names a column twice.
  bool multiply(const Wgmma& product, WgmmaRegisters& registers);

  // Where the element of a warp's sums, and a word of its A, lie: a register and a lane.
  static std::pair<unsigned, unsigned> placeOfSum(const WgmmaForm& form, unsigned row, unsigned column) {
    const unsigned index = column / 8 * 4 + row / 8 * 2 + column % 2;
    return {form.sum == Type::F16 ? index / 2 : index, row % 8 * 4 + column / 2 % 4};
  }
  static std::pair<unsigned, unsigned> placeOfA(unsigned row, unsigned word) {
    return {kFirstOfA + row / 8 + word / 4 * 2, row % 8 * 4 + word % 4};
  }

  static constexpr unsigned kMostColumns = 256;
  static constexpr unsigned kDenseBytes = 32;  // of a line

 private:
  bool multiplyQuickly(const Wgmma& product, const TensorCore& core, WgmmaRegisters& registers);
  bool multiplyEach(const Wgmma& product, const TensorCore& core, WgmmaRegisters& registers);

  // Line after line. Those of a sparse product's B are twice as long.
  std::array<unsigned char, std::size_t{kRowsOfWarp} * kDenseBytes> rows_{};
  std::array<unsigned char, std::size_t{kMostColumns} * 2 * kDenseBytes> columns_{};
  std::array<float, std::size_t{kMostColumns} * kDenseBytes> b_{};
  std::array<float, std::size_t{kMostColumns} * kDenseBytes> scratch_{};
};

}  // namespace heddle
