// PTX's instructions for warps and blocks, and those that end or delay a thread.
#include "abi/hooks.h"
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

using __heddle::Tile;

WarpOp opAfter(Instruction& i, WarpOp first, const char* modifiers) {
  const int index = i.oneOf(modifiers);
  if (index < 0 || !i.has("sync")) i.refuse();
  return static_cast<WarpOp>(static_cast<int>(first) + index);
}

Value* word(Instruction& i, Value* value) { return i.b.CreateTrunc(value, i.b.getInt32Ty()); }

void shuffle(Instruction& i) {
  Value* result = i.warp(opAfter(i, WarpOp::ShuffleIndex, "idx up down bfly"), i.in(4), i.in(1),
                         i.read({Operand::Kind::Vector, {}, 0, {i[2], i[3]}}, 64));
  i.write(i.elements(0).front(), word(i, result));
  if (i.elements(0).size() > 1)
    i.write(i.elements(0).back(), i.b.CreateIsNotNull(i.b.CreateAnd(result, kShuffleInRange)));
}

void match(Instruction& i) {
  Value* lanes = word(i, i.warp(opAfter(i, WarpOp::MatchAny, "any all"), i.in(2, 32), i.in(1)));
  i.write(i.elements(0).front(), lanes);
  if (i.elements(0).size() > 1) i.write(i.elements(0).back(), i.b.CreateIsNotNull(lanes));
}

void reduce(Instruction& i) {
  if (isFloat(i.type())) i.refuse();
  i.out(word(i, i.warp(opAfter(i, WarpOp::Add,
                               isSigned(i.type()) ? "add min max - - and or xor" : "add - - min max and or xor"),
                       i.in(2), i.in(1))));
}

void barrier(Instruction& i) {
  i.has("cta"), i.has("aligned");
  if (i.has("warp")) return static_cast<void>(i.warp(opAfter(i, WarpOp::Sync, "sync"), i.in(0, 32), nullptr));
  if (i.has("red") && i.count() == 3 && i[1].word == "0")
    return i.out(call(i.b, "heddle_barrier_vote", i.b.getInt32Ty(),
                      {i.site(), i.tag(1 + i.oneOf("popc and or")), i.b.CreateZExt(i.in(2, 1), i.b.getInt32Ty())}));
  const int kind = i.oneOf("sync arrive");
  if (kind < 0) i.refuse();
  if (i.count() == 1) return static_cast<void>(call(i.b, "__heddle_nvvm_barrier_sync", i.b.getVoidTy(), i.in(0, 32)));
  i.warp(kind == 0 ? WarpOp::BarrierSync : WarpOp::BarrierArrive, nullptr, i.in(0, 32), i.in(1, 32));
}

// In a matrix fragment, each group of four lanes holds a row.
struct Place {
  Instruction& i;
  Value* lane = call(i.b, "__heddle_nvvm_read_ptx_sreg_laneid", i.b.getInt32Ty(), {});

  Value* group(unsigned plus) const { return i.b.CreateAdd(i.b.CreateLShr(lane, 2), i.b.getInt32(plus)); }
  Value* member(unsigned times, unsigned plus) const {
    return i.b.CreateAdd(i.b.CreateMul(i.b.CreateAnd(lane, 3), i.b.getInt32(times)), i.b.getInt32(plus));
  }
};

void loadMatrix(Instruction& i) {
  if (!i.has("m8n8") || !i.has("sync") || !i.has("aligned")) i.refuse();
  i.oneOf("x1 x2 x4"), i.isShared();
  const Place place{i};
  Value* own = i.b.CreatePtrToInt(i.address(1, true), i.b.getInt32Ty());
  const auto load = [&](Value* row, Value* offset, unsigned bits) {
    Value* start = word(i, i.warp(WarpOp::ShuffleIndex, nullptr, own,
                                  i.b.CreateOr(i.b.CreateZExt(row, i.b.getInt64Ty()), std::uint64_t{31} << 32)));
    return i.b.CreateZExt(i.b.CreateLoad(i.b.getIntNTy(bits), call(i.b, "__heddle_shared_pointer", i.b.getPtrTy(),
                                                                   i.b.CreateAdd(start, offset))),
                          i.b.getInt32Ty());
  };
  unsigned first = 0;
  for (const Operand& target : i.elements(0)) {
    const auto half = [&](unsigned which) {
      return load(place.member(2, first + which), i.b.CreateShl(place.group(0), 1), 16);
    };
    Value* low = i.has("trans") ? half(0) : load(place.group(first), place.member(4, 0), 32);
    i.write(target, i.has("trans") ? i.b.CreateOr(low, i.b.CreateShl(half(1), 16)) : low);
    first += 8;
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
      call(i.b, "heddle_tile_put", i.b.getVoidTy(),
           {i.tag(tile), tile == Tile::B ? along : across, tile == Tile::B ? across : along, value});
    }
  }
  i.warp(WarpOp::MultiplyTiles, nullptr, nullptr, i.b.getInt32(rows | 8 << 8 | depth << 16));
  unsigned n = 0;
  for (const Operand& target : i.elements(0)) {
    Value* packed = i.b.getInt64(0);
    for (unsigned part = 0; part < perRegister(i.type()); ++part, ++n) {
      Value* sum = call(i.b, "heddle_tile_get", i.b.getDoubleTy(), {place.group(8 * (n / 2)), place.member(2, n % 2)});
      Value* bits =
          i.convert(sum, Type::F64, isFloat(i.type()) || i.has("satfinite") ? i.type() : Type::S64, Rounding::Nearest);
      packed = i.b.CreateOr(packed, i.b.CreateShl(i.b.CreateZExt(bits, packed->getType()), std::uint64_t{16} * part));
    }
    i.write(target, packed);
  }
}

}  // namespace

const Table& collectiveInstructions() {
  static const Table table{
      {"shfl", shuffle},
      {"match", match},
      {"redux", reduce},
      {"bar", barrier},
      {"barrier", barrier},
      {"ldmatrix", loadMatrix},
      {"mma", multiplyMatrices},
      {"vote",
       [](Instruction& i) {
         i.out(word(i, i.warp(opAfter(i, WarpOp::Ballot, "ballot all any uni"), i.in(2, 32), i.in(1, 1))));
       }},
      {"activemask", [](Instruction& i) { i.out(word(i, i.warp(WarpOp::ActiveMask, i.b.getInt32(0), nullptr))); }},
      {"elect",
       [](Instruction& i) {
         Value* lanes = word(i, i.warp(opAfter(i, WarpOp::Ballot, "sync"), i.in(1, 32), i.b.getTrue()));
         Value* leader = i.b.CreateBinaryIntrinsic(Intrinsic::cttz, lanes, i.b.getFalse());
         i.write(i.elements(0).front(), leader);
         i.write(i.elements(0).back(), i.b.CreateICmpEQ(leader, Place{i}.lane));
       }},
      {"nanosleep", [](Instruction& i) { call(i.b, "heddle_sleep", i.b.getVoidTy(), {i.site(), i.in(0, 32)}); }},
      {"griddepcontrol",
       [](Instruction& i) { i.oneOf("wait launch_dependents"); }},  // kernels of one stream never overlap here
      {"trap", [](Instruction& i) { call(i.b, "__heddle_trap", i.b.getVoidTy(), {}); }},
      {"exit", [](Instruction& i) { call(i.b, "__heddle_exit", i.b.getVoidTy(), {}); }}};
  return table;
}

}  // namespace heddle::ptx
