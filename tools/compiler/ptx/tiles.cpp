#include "ptx/tiles.h"

namespace heddle::ptx {

using namespace llvm;
using __heddle::Tile;

void putElement(Instruction& i, Tile tile, Value* row, Value* column, Value* bits, Type type) {
  Builder& b = i.b;
  Value* word = isFloat(type) && type != Type::F64 && type != Type::F32
                    ? lower::bitsOf(b, b.CreateFPTrunc(i.widen(bits, type), b.getFloatTy()))
                    : b.CreateIntCast(bits, b.getInt32Ty(), !isFloat(type) && isSigned(type));
  call(b, Hook::sim_tile_put_, {i.tag(tile), row, column, word});
  if (type == Type::F64)
    call(b, Hook::sim_tile_put_,
         {i.tag(static_cast<Tile>(static_cast<int>(tile) + __heddle::kToHighWords)), row, column,
          b.CreateLShr(bits, 32)});
}

Value* takeSum(Instruction& i, Value* row, Value* column) {
  Builder& b = i.b;
  const auto wordOf = [&](Tile tile) { return call(b, Hook::sim_tile_get_, {i.tag(tile), row, column}); };
  Value* low = wordOf(Tile::Result);
  if (i.type() == Type::F16)
    return i.convert(b.CreateBitCast(low, b.getFloatTy()), Type::F32, Type::F16, Rounding::Nearest);
  if (i.type() != Type::F64 && (!i.has("satfinite") || isFloat(i.type()))) return low;
  Value* whole = b.CreateOr(b.CreateZExt(low, b.getInt64Ty()),
                            b.CreateShl(b.CreateZExt(wordOf(Tile::HighOfResult), b.getInt64Ty()), 32));
  if (i.type() == Type::F64) return whole;
  whole = b.CreateBinaryIntrinsic(Intrinsic::smax, whole, b.getInt64(INT32_MIN));
  return b.CreateTrunc(b.CreateBinaryIntrinsic(Intrinsic::smin, whole, b.getInt64(INT32_MAX)), b.getInt32Ty());
}

}  // namespace heddle::ptx
