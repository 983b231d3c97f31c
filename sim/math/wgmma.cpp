#include "math/wgmma.h"

#include <cstring>

#include "math/widening.h"

namespace heddle {
namespace {

// A matrix in shared memory, as its descriptor has it.
struct Matrix {
  explicit Matrix(std::uint64_t descriptor)
      : start((descriptor & 0x3fff) * 16),
        leading((descriptor >> 16 & 0x3fff) * 16),
        stride((descriptor >> 32 & 0x3fff) * 16),
        firstRow(descriptor >> 49 & 7),
        span(descriptor >> 62 == 0 ? 16 : 256 >> (descriptor >> 62)) {}

  // Of 16 bytes along a line.
  Address along(Address line, Address byte) const {
    return place(line % 8 * span + line / 8 * stride + byte % span + byte / span * leading);
  }
  // Of one half from each of 8 lines, in a transposed matrix.
  Address across(Address line, Address k) const {
    const auto [outer, inner] = span == 16 ? std::pair(stride, leading) : std::pair(leading, stride);
    return place(2 * line % span + 2 * line / span * outer + k % 8 * span + k / 8 * inner);
  }
  Address place(Address offset) const { return swizzled(start + offset, span, firstRow) % (1 << 18); }

  Address start;
  Address leading;
  Address stride;
  unsigned firstRow;
  unsigned span;
};

double valueOf(std::uint64_t bits, Type type) {
  return isFloat(type)    ? __heddle_sim_widen(bits & maskOf(type), type)
         : isSigned(type) ? static_cast<double>(signExtend(bits, type))
                          : static_cast<double>(bits & maskOf(type));
}

std::uint32_t bitsOf(double sum, const WgmmaForm& form) {
  return __heddle_sim_convert(std::bit_cast<Bits>(sum), Type::F64,
                              isFloat(form.sum) || form.saturates ? form.sum : Type::S64, Rounding::Nearest);
}

unsigned lengthOfLine(const WgmmaForm& form, bool isB) {
  return (isB && form.sparse ? 2 : 1) * WgmmaOperands::kDenseBytes;
}

// As for mma.sp: a row keeps two of every four units, and two bits of one lane's metadata say which each is.
unsigned denseAt(const Wgmma& product, const Row& metadata, unsigned row, unsigned k) {
  const unsigned size = sizeOf(product.form.a);
  const unsigned unit = std::min(size, 2U);
  const unsigned kept = k * size / unit;
  const unsigned part = row / 8 + kept / (16 / unit) * 2;
  const unsigned holder = row % 8 * 4 + ((product.options >> kSelector) * 4 + part) / unit % 4;
  const unsigned index = metadata[holder] >> (part % unit * 16 + kept % (16 / unit) * 2) & 3;
  return (kept / 2 * 4 + index) * unit / size;
}

bool isDenseAndNumeric(const WgmmaForm& form) { return !form.sparse && form.a != Type::U32; }

// Visits each pair of sums that one lane holds side by side: its place among the sums, row after row, the number of its
// first element's register if each had one, and the lane.
template <class Visit>
void forEachPair(unsigned columns, Visit visit) {
  for (unsigned first = 0; first < columns; first += 8) {
    for (unsigned half = 0; half < 2; ++half) {
      for (unsigned group = 0; group < 8; ++group) {
        for (unsigned member = 0; member < 4; ++member)
          visit(std::size_t{half * 8 + group} * columns + first + std::size_t{2} * member, first / 2 + 2 * half,
                group * 4 + member);
      }
    }
  }
}

}  // namespace

void Wgmma::findPieces(bool isB, unsigned warp, std::vector<Piece>& pieces) const {
  const Matrix matrix(isB ? b : a);
  const unsigned first = isB ? 0 : warp % 4 * kRowsOfWarp;
  const bool isAcross = isTransposed(isB);
  pieces.clear();
  for (unsigned line = 0; line < (isB ? form.columns : kRowsOfWarp); line += isAcross ? 8 : 1) {
    for (unsigned byte = 0; byte < lengthOfLine(form, isB); byte += isAcross ? 2 : 16) {
      const Address offset = isAcross ? matrix.across(first + line, byte / 2) : matrix.along(first + line, byte);
      pieces.push_back(
          {static_cast<std::uint32_t>(offset), static_cast<std::uint16_t>(line), static_cast<std::uint16_t>(byte)});
    }
  }
}

void WgmmaOperands::take(const Wgmma& product, bool isB, Wgmma::Piece piece, const unsigned char* bytes) {
  const std::size_t length = lengthOfLine(product.form, isB);
  unsigned char* to = (isB ? columns_.data() : rows_.data()) + piece.line * length + piece.byte;
  if (!product.isTransposed(isB)) return void(std::memcpy(to, bytes, 16));
  for (std::size_t i = 0; i < 8; ++i) std::memcpy(to + i * length, bytes + 2 * i, 2);
}

void WgmmaOperands::decodeB(const Wgmma& product) {
  const WgmmaForm& form = product.form;
  if (!isDenseAndNumeric(form)) return;
  const std::size_t depth = kDenseBytes / sizeOf(form.b);
  widenToFloats(columns_.data(), form.b, form.columns * depth, scratch_.data());
  const float sign = product.has(kNegatesA) != product.has(kNegatesB) ? -1 : 1;
  for (std::size_t k = 0; k < depth; ++k) {
    for (std::size_t column = 0; column < form.columns; ++column)
      b_[k * form.columns + column] = sign * scratch_[column * depth + k];
  }
}

bool WgmmaOperands::multiplyQuickly(const Wgmma& product, const TensorCore& core, WgmmaRegisters& registers) {
  const WgmmaForm& form = product.form;
  const unsigned depth = kDenseBytes / sizeOf(form.a);
  std::array<float, std::size_t{kRowsOfWarp} * kDenseBytes> a;
  widenToFloats(rows_.data(), form.a, std::size_t{kRowsOfWarp} * depth, a.data());
  const FloatProduct floats{kRowsOfWarp, form.columns, depth, a.data(), b_.data()};
  float* const sums = scratch_.data();
  if (core.multiplyQuickly(floats, sums)) {
    forEachPair(form.columns, [&](std::size_t place, unsigned index, unsigned lane) {
      for (unsigned i = 0; i < 2; ++i) {
        std::uint32_t& bits = registers[index + i][lane];
        const std::int64_t sum =
            std::int64_t{static_cast<std::int32_t>(bits)} + static_cast<std::int32_t>(sums[place + i]);
        bits = form.saturates ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
      }
    });
    return true;
  }
  if (form.sum == Type::F16) {
    forEachPair(form.columns, [&](std::size_t place, unsigned index, unsigned lane) {
      for (unsigned i = 0; i < 2; ++i) sums[place + i] = widenHalf(registers[index / 2][lane] >> 16 * i);
    });
    if (!core.addQuickly(floats, form.a, form.b, sums)) return false;
    forEachPair(form.columns, [&](std::size_t place, unsigned index, unsigned lane) {
      registers[index / 2][lane] = bitsOf(sums[place], form) | bitsOf(sums[place + 1], form) << 16;
    });
    return true;
  }
  forEachPair(form.columns, [&](std::size_t place, unsigned index, unsigned lane) {
    for (unsigned i = 0; i < 2; ++i) sums[place + i] = std::bit_cast<float>(registers[index + i][lane]);
  });
  if (!core.addQuickly(floats, form.a, form.b, sums)) return false;
  forEachPair(form.columns, [&](std::size_t place, unsigned index, unsigned lane) {
    for (unsigned i = 0; i < 2; ++i) registers[index + i][lane] = std::bit_cast<std::uint32_t>(sums[place + i]);
  });
  return true;
}

bool WgmmaOperands::multiplyEach(const Wgmma& product, const TensorCore& core, WgmmaRegisters& registers) {
  const WgmmaForm& form = product.form;
  const unsigned size = sizeOf(form.a);
  const unsigned depth = kDenseBytes / size;
  const auto decode = [&](Factors& factors, bool isB, std::size_t line) {
    const std::size_t length = lengthOfLine(form, isB);
    const Type type = isB ? form.b : form.a;
    for (std::size_t k = 0; k < length / size; ++k) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, (isB ? columns_.data() : rows_.data()) + line * length + k * size, size);
      factors.set(k, product.has(isB ? kNegatesB : kNegatesA) ? -valueOf(bits, type) : valueOf(bits, type), type);
    }
  };
  bool isValid = true;
  std::array<Factors, kRowsOfWarp> rows;
  std::array<std::array<std::uint8_t, kDenseBytes>, kRowsOfWarp> dense{};
  for (unsigned row = 0; row < kRowsOfWarp; ++row) {
    decode(rows[row], false, row);
    for (unsigned k = 0; form.sparse && k < depth; ++k) {
      dense[row][k] = denseAt(product, registers[kSparsityRegister], row, k);
      isValid = isValid && (size > 2 || k % 2 == 0 || dense[row][k] != dense[row][k - 1]);
    }
  }
  Factors whole;
  Factors chosen;
  for (unsigned column = 0; column < form.columns; ++column) {
    decode(whole, true, column);
    for (unsigned row = 0; row < kRowsOfWarp; ++row) {
      const auto [index, lane] = placeOfSum(form, row, column);
      std::uint32_t& bits = registers[index][lane];
      const unsigned shift = form.sum == Type::F16 ? column % 2 * 16 : 0;
      for (unsigned k = 0; form.sparse && k < depth; ++k) chosen.copy(k, whole, dense[row][k]);
      const double sum = core.sum(rows[row], form.sparse ? chosen : whole, depth, valueOf(bits >> shift, form.sum));
      bits = (bits & ~(maskOf(form.sum) << shift)) | bitsOf(sum, form) << shift;
    }
  }
  return isValid;
}

bool WgmmaOperands::multiply(const Wgmma& product, WgmmaRegisters& registers) {
  const WgmmaForm& form = product.form;
  for (unsigned row = 0; row < kRowsOfWarp && form.aInRegisters; ++row) {
    for (unsigned word = 0; word < kDenseBytes / 4; ++word) {
      const auto [index, lane] = placeOfA(row, word);
      std::memcpy(&rows_[row * kDenseBytes + 4 * word], &registers[index][lane], 4);
    }
  }
  if (!product.has(kAddsToSums)) std::fill_n(registers.begin(), product.sumRegisters(), Row{});
  const TensorCore core(form.a, form.sum, form.a == Type::U32 ? Multiplying::AndBits : Multiplying::ByWarpgroup);
  return (isDenseAndNumeric(form) && multiplyQuickly(product, core, registers)) ||
         multiplyEach(product, core, registers);
}

}  // namespace heddle
