// PTX's instructions for the matrices that a warp holds between its lanes.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

using __heddle::Tile;

// In a matrix fragment, each group of four lanes holds a row.
struct Place {
  Instruction& i;
  Value* lane = i.lane();
  Value* group(unsigned plus) const { return i.b.CreateAdd(i.b.CreateLShr(lane, 2), i.b.getInt32(plus)); }
  Value* member(unsigned times, unsigned plus) const {
    return i.b.CreateAdd(i.b.CreateMul(i.b.CreateAnd(lane, 3), i.b.getInt32(times)), i.b.getInt32(plus));
  }
};

Value* fromLane(Instruction& i, Value* word, Value* lane) {
  Value* operands = i.b.CreateOr(i.b.CreateZExt(lane, i.b.getInt64Ty()), std::uint64_t{31} << 32);
  return i.b.CreateTrunc(i.warp(WarpOp::ShuffleIndex, nullptr, word, operands), i.b.getInt32Ty());
}

// Of an 8 by 8 matrix of halves, of which each lane holds two.
Value* transposed(Instruction& i, Value* pair) {
  const Place place{i};
  const auto half = [&](unsigned which) {
    Value* source = fromLane(i, pair, i.b.CreateAdd(place.member(8, 4 * which), i.b.CreateLShr(place.lane, 3)));
    return i.b.CreateAnd(i.b.CreateLShr(source, i.b.CreateShl(i.b.CreateAnd(place.lane, 4), 2)), 0xffff);
  };
  Value* low = half(0);
  return i.b.CreateOr(low, i.b.CreateShl(half(1), 16));
}

void requireWholeWarp(Instruction& i) {
  if (!i.has("m8n8") || !i.has("sync") || !i.has("aligned")) i.refuse();
}

// Each lane gives the address of one row.
void transferMatrices(Instruction& i) {
  requireWholeWarp(i);
  i.oneOf("x1 x2 x4");
  const bool loads = i.opcode == "ldmatrix";
  const Place place{i};
  Value* own = i.b.CreatePtrToInt(i.address(loads ? 1 : 0, i.isShared()), i.b.getInt32Ty());
  unsigned firstRow = 0;
  for (const Operand& pair : i.elements(loads ? 0 : 1)) {
    Value* row = fromLane(i, own, place.group(std::exchange(firstRow, firstRow + 8)));
    Value* address = call(i.b, Hook::shared_pointer_, i.b.CreateAdd(row, place.member(4, 0)));
    Value* value = loads ? i.b.CreateLoad(i.b.getInt32Ty(), address) : i.read(pair, 32);
    if (i.has("trans")) value = transposed(i, value);
    if (loads) {
      i.write(pair, value);
    } else {
      i.b.CreateStore(value, address);
    }
  }
}

void multiplyMatrices(Instruction& i) {
  constexpr std::array<std::array<unsigned, 2>, 6> kShapes{{{16, 4}, {16, 8}, {16, 16}, {16, 32}, {8, 16}, {8, 4}}};
  const int shape = i.oneOf("m16n8k4 m16n8k8 m16n8k16 m16n8k32 m8n8k16 m8n8k4");
  if (shape < 0 || !i.has("sync") || !i.has("aligned") || !i.has("row") || !i.has("col") ||
      (shape == 5 && i.type() != Type::F64))
    i.refuse();
  const auto [rows, depth] = kShapes[shape];
  const Place place{i};
  const auto perRegister = [](Type type) { return std::max(1U, 4 / sizeOf(type)); };
  for (const Tile tile : {Tile::A, Tile::B, Tile::C}) {
    const unsigned operand = 1 + static_cast<unsigned>(tile);
    const Type type = i.type(operand);
    const unsigned per = perRegister(type);
    const std::vector<Operand> registers = i.elements(operand);
    for (unsigned n = 0; n < registers.size() * per; ++n) {
      const unsigned r = n / per;
      Value* bits = i.b.CreateLShr(i.read(registers[r], 64), std::uint64_t{8} * sizeOf(type) * (n % per));
      bits = i.b.CreateAnd(bits, maskOf(type));
      Value* value = isFloat(type)
                         ? i.widen(bits, type)
                         : i.b.CreateBitCast(i.convert(bits, type, Type::F64, Rounding::Nearest), i.b.getDoubleTy());
      Value* along = tile == Tile::C ? place.member(2, n % 2)
                                     : place.member(per, (tile == Tile::A ? r / (rows / 8) : r) * 4 * per + n % per);
      Value* across = place.group(tile == Tile::A ? 8 * (r % (rows / 8)) : tile == Tile::C ? 8 * (n / 2) : 0);
      call(i.b, Hook::sim_tile_put_,
           {i.tag(tile), tile == Tile::B ? along : across, tile == Tile::B ? across : along, value});
    }
  }
  i.warp(WarpOp::MultiplyTiles, nullptr, nullptr, i.b.getInt32(rows | 8 << 8 | depth << 16));
  unsigned n = 0;
  for (const Operand& target : i.elements(0)) {
    Value* packed = i.b.getInt64(0);
    for (unsigned part = 0; part < perRegister(i.type()); ++part, ++n) {
      Value* sum = call(i.b, Hook::sim_tile_get_, {place.group(8 * (n / 2)), place.member(2, n % 2)});
      Value* bits =
          i.convert(sum, Type::F64, isFloat(i.type()) || i.has("satfinite") ? i.type() : Type::S64, Rounding::Nearest);
      packed = i.b.CreateOr(packed, i.b.CreateShl(i.b.CreateZExt(bits, packed->getType()), std::uint64_t{16} * part));
    }
    i.write(target, packed);
  }
}

}  // namespace

const Table& matrixInstructions() {
  static const Table table{{"ldmatrix", transferMatrices},
                           {"stmatrix", transferMatrices},
                           {"mma", multiplyMatrices},
                           {"movmatrix", [](Instruction& i) {
                              requireWholeWarp(i);
                              i.out(i.has("trans") ? transposed(i, i.in(1, 32)) : i.in(1, 32));
                            }}};
  return table;
}

}  // namespace heddle::ptx
