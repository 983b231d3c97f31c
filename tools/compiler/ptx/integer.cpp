// PTX's integer, bit and predicate instructions.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

using Binary = llvm::Instruction::BinaryOps;

Value* extended(Instruction& i, unsigned operand, unsigned bits) {
  return i.b.CreateIntCast(i.in(operand), i.b.getIntNTy(bits), isSigned(i.type()));
}
Value* atMost(Instruction& i, Value* value, unsigned most) {
  return i.b.CreateBinaryIntrinsic(Intrinsic::umin, value, ConstantInt::get(value->getType(), most));
}

// The flag lives on from one statement to the next. flatten() makes it a local variable of whichever function holds
// both.
Value* carryFlag(Instruction& i) {
  return i.b.GetInsertBlock()->getModule()->getOrInsertGlobal(lower::kCarryFlag, i.b.getInt1Ty());
}

void sum(Instruction& i, Value* a, Value* b, Binary op) {
  if (i.has("sat"))
    return i.out(i.b.CreateBinaryIntrinsic(op == Binary::Add ? Intrinsic::sadd_sat : Intrinsic::ssub_sat, a, b));
  if (!i.opcode.ends_with('c') && !i.has("cc")) return i.out(i.b.CreateBinOp(op, a, b));
  const unsigned bits = a->getType()->getIntegerBitWidth();
  const auto wide = [&](Value* value) { return i.b.CreateZExt(value, i.b.getIntNTy(2 * bits)); };
  Value* total = i.b.CreateBinOp(op, wide(a), wide(b));
  if (i.opcode.ends_with('c')) total = i.b.CreateBinOp(op, total, wide(i.b.CreateLoad(i.b.getInt1Ty(), carryFlag(i))));
  if (i.has("cc")) i.b.CreateStore(i.b.CreateTrunc(i.b.CreateLShr(total, bits), i.b.getInt1Ty()), carryFlag(i));
  i.out(i.b.CreateTrunc(total, a->getType()));
}

void multiply(Instruction& i) {
  const unsigned bits = i.width();
  const int part = i.oneOf("lo hi wide");
  Value* product = i.b.CreateMul(extended(i, 1, 2 * bits), extended(i, 2, 2 * bits));
  if (part != 2) product = i.b.CreateTrunc(i.b.CreateLShr(product, part == 1 ? bits : 0), i.b.getIntNTy(bits));
  i.opcode == "mul" ? i.out(product) : sum(i, product, i.in(3, part == 2 ? 2 * bits : bits), Binary::Add);
}

void multiply24(Instruction& i) {
  const auto low = [&](unsigned operand) {
    return i.b.CreateIntCast(i.in(operand, 24), i.b.getInt64Ty(), isSigned(i.type()));
  };
  Value* product =
      i.b.CreateTrunc(i.b.CreateLShr(i.b.CreateMul(low(1), low(2)), i.oneOf("lo hi") == 1 ? 16 : 0), i.b.getInt32Ty());
  i.opcode == "mul24" ? i.out(product) : sum(i, product, i.in(3), Binary::Add);
}

Value* distance(Instruction& i, Value* a, Value* b, bool isSigned) {
  return i.b.CreateSelect(isSigned ? i.b.CreateICmpSLT(a, b) : i.b.CreateICmpULT(a, b), i.b.CreateSub(b, a),
                          i.b.CreateSub(a, b));
}

auto binary(Binary ifUnsigned, Binary ifSigned) {
  return [=](Instruction& i) {
    const bool shifts = llvm::Instruction::isShift(ifUnsigned);
    i.out(i.b.CreateBinOp(
        isSigned(i.type()) ? ifSigned : ifUnsigned, i.in(1),
        shifts ? i.b.CreateZExtOrTrunc(atMost(i, i.in(2, 32), 64), i.b.getIntNTy(i.width())) : i.in(2)));
  };
}

// If the instruction is for pairs of 16 bits, carries it out on each half, and returns true.
bool inPairs(Instruction& i, const std::function<Value*(Value*, Value*, bool)>& compute) {
  const int type = i.oneOf("u16x2 s16x2");
  if (type < 0) return false;
  const auto half = [&](unsigned shift) {
    const auto part = [&](unsigned operand) {
      return i.b.CreateTrunc(i.b.CreateLShr(i.in(operand, 32), shift), i.b.getInt16Ty());
    };
    return i.b.CreateShl(i.b.CreateZExt(compute(part(1), part(2), type == 1), i.b.getInt32Ty()), shift);
  };
  return i.out(i.b.CreateOr(half(0), half(16))), true;
}

auto extreme(Intrinsic::ID ifUnsigned, Intrinsic::ID ifSigned) {
  return [=](Instruction& i) {
    const auto choose = [&](Value* a, Value* b, bool isSigned) {
      Value* chosen = i.b.CreateBinaryIntrinsic(isSigned ? ifSigned : ifUnsigned, a, b);
      return i.has("relu") ? i.b.CreateBinaryIntrinsic(Intrinsic::smax, chosen, Constant::getNullValue(a->getType()))
                           : chosen;
    };
    if (!inPairs(i, choose)) i.out(choose(i.in(1), i.in(2), isSigned(i.type())));
  };
}

// The 32-bit forms take a position's or a length's lowest byte, and the 64-bit forms take all of it.
Value* fieldOperand(Instruction& i, unsigned operand) {
  return i.b.CreateZExt(atMost(i, i.in(operand, i.width() == 64 ? 32 : 8), i.width()), i.b.getInt128Ty());
}
Value* fieldMask(Instruction& i, unsigned operand) {
  return i.b.CreateSub(i.b.CreateShl(i.constant(1, 128), fieldOperand(i, operand)), i.constant(1, 128));
}

void extractField(Instruction& i) {
  Value* mask = fieldMask(i, 3);
  Value* field = i.b.CreateAnd(i.b.CreateAShr(extended(i, 1, 128), fieldOperand(i, 2)), mask);
  if (isSigned(i.type()))
    field = i.b.CreateSelect(i.b.CreateICmpUGT(field, i.b.CreateLShr(mask, 1)),
                             i.b.CreateOr(field, i.b.CreateNot(mask)), field);
  i.out(i.b.CreateTrunc(field, i.b.getIntNTy(i.width())));
}

void insertField(Instruction& i) {
  const auto placed = [&](Value* value) {
    return i.b.CreateTrunc(i.b.CreateShl(value, fieldOperand(i, 3)), i.b.getIntNTy(i.width()));
  };
  Value* mask = placed(fieldMask(i, 4));
  i.out(i.b.CreateOr(i.b.CreateAnd(i.in(2), i.b.CreateNot(mask)), i.b.CreateAnd(placed(extended(i, 1, 128)), mask)));
}

Value* pairOf(Instruction& i) { return i.read({Operand::Kind::Vector, {}, 0, {i[1], i[2]}}, 64); }

void permute(Instruction& i) {
  // A mode gives four fixed selectors, of which the operand picks one.
  constexpr std::array<std::uint64_t, 6> kModes{0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                                0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const int mode = i.oneOf("f4e b4e rc8 ecl ecr rc16");
  Value* selectors = mode < 0
                         ? i.in(3, 64)
                         : i.b.CreateLShr(i.b.getInt64(kModes[mode]), i.b.CreateShl(i.b.CreateAnd(i.in(3, 64), 3), 4));
  Value* result = i.constant(0);
  for (std::uint64_t place = 0; place < 4; ++place) {
    Value* selector = i.b.CreateLShr(selectors, 4 * place);
    Value* byte =
        i.b.CreateTrunc(i.b.CreateLShr(pairOf(i), i.b.CreateShl(i.b.CreateAnd(selector, 7), 3)), i.b.getInt8Ty());
    byte = i.b.CreateSelect(i.b.CreateIsNull(i.b.CreateAnd(selector, 8)), byte, i.b.CreateAShr(byte, 7));
    result = i.b.CreateOr(result, i.b.CreateShl(i.b.CreateZExt(byte, result->getType()), 8 * place));
  }
  i.out(result);
}

void lookUpLogic(Instruction& i) {
  Value* result = i.constant(0);
  for (unsigned row = 0; row < 8; ++row) {
    Value* term = i.b.CreateNeg(i.b.CreateAnd(i.b.CreateLShr(i.in(4), row), 1));
    for (unsigned input = 1; input <= 3; ++input)
      term = i.b.CreateAnd(term, (row >> (3 - input) & 1) != 0 ? i.in(input) : i.b.CreateNot(i.in(input)));
    result = i.b.CreateOr(result, term);
  }
  i.out(result);
}

void funnelShift(Instruction& i) {
  Value* amount = i.b.CreateZExt(i.oneOf("clamp wrap") == 0 ? atMost(i, i.in(3), 32) : i.b.CreateAnd(i.in(3), 31),
                                 i.b.getInt64Ty());
  i.out(i.b.CreateTrunc(
      i.oneOf("l r") == 0 ? i.b.CreateLShr(i.b.CreateShl(pairOf(i), amount), 32) : i.b.CreateLShr(pairOf(i), amount),
      i.b.getInt32Ty()));
}

void findBit(Instruction& i) {
  Value* value = isSigned(i.type()) ? i.b.CreateXor(i.in(1), i.b.CreateAShr(i.in(1), i.width() - 1)) : i.in(1);
  Value* zeros = i.b.CreateBinaryIntrinsic(Intrinsic::ctlz, value, i.b.getFalse());
  i.out(i.b.CreateSelect(i.b.CreateIsNull(value), i.constant(~0ULL),
                         i.has("shiftamt") ? zeros : i.b.CreateSub(i.constant(i.width() - 1), zeros)));
}

Value* partOf(Instruction& i, unsigned operand, unsigned bits, std::uint64_t index, Type type) {
  return i.b.CreateIntCast(i.b.CreateTrunc(i.b.CreateLShr(i.in(operand), bits * index), i.b.getIntNTy(bits)),
                           i.b.getInt32Ty(), isSigned(type));
}

void dotProduct(Instruction& i) {
  const unsigned terms = i.opcode == "dp4a" ? 4 : 2;
  const unsigned firstByte = terms == 2 && i.oneOf("lo hi") == 1 ? 2 : 0;
  Value* total = i.in(3);
  for (unsigned n = 0; n < terms; ++n)
    total = i.b.CreateAdd(
        total, i.b.CreateMul(partOf(i, 1, 32 / terms, n, i.type(0)), partOf(i, 2, 8, firstByte + n, i.type(1))));
  i.out(total);
}

// Only the form that sums the differences, as block matching does.
void sumByteDistances(Instruction& i) {
  if (!i.has("add")) i.refuse();
  Value* total = i.in(3);
  for (unsigned n = 0; n < 4; ++n)
    total = i.b.CreateAdd(total, distance(i, partOf(i, 1, 8, n, i.type(1)), partOf(i, 2, 8, n, i.type(2)), true));
  i.out(total);
}

void extendField(Instruction& i) {
  Value* kept = i.oneOf("clamp wrap") == 0 ? atMost(i, i.in(2), 32) : i.b.CreateAnd(i.in(2), 31);
  Value* spare = i.b.CreateSub(i.constant(32), kept);
  Value* field = i.b.CreateBinOp(isSigned(i.type()) ? Binary::AShr : Binary::LShr,
                                 i.b.CreateShl(i.in(1), i.b.CreateAnd(spare, 31)), i.b.CreateAnd(spare, 31));
  i.out(i.b.CreateSelect(i.b.CreateIsNull(kept), kept, field));
}

void bitMask(Instruction& i) {
  const bool clamps = i.oneOf("clamp wrap") == 0;
  const auto amount = [&](unsigned operand) {
    return i.b.CreateZExt(clamps ? atMost(i, i.in(operand), 32) : i.b.CreateAnd(i.in(operand), 31), i.b.getInt64Ty());
  };
  i.out(i.b.CreateTrunc(i.b.CreateShl(i.b.CreateNot(i.b.CreateShl(i.b.getInt64(~0ULL), amount(2))), amount(1)),
                        i.b.getInt32Ty()));
}

}  // namespace

const Table& integerInstructions() {
  const auto add = [](Instruction& i) {
    if (!inPairs(i, [&](Value* a, Value* b, bool) { return i.b.CreateAdd(a, b); }))
      sum(i, i.in(1), i.in(2), Binary::Add);
  };
  const auto subtract = [](Instruction& i) { sum(i, i.in(1), i.in(2), Binary::Sub); };
  static const Table table{
      {"add", add},
      {"addc", add},
      {"sub", subtract},
      {"subc", subtract},
      {"mul", multiply},
      {"mad", multiply},
      {"madc", multiply},
      {"div", binary(Binary::UDiv, Binary::SDiv)},
      {"rem", binary(Binary::URem, Binary::SRem)},
      {"and", binary(Binary::And, Binary::And)},
      {"or", binary(Binary::Or, Binary::Or)},
      {"xor", binary(Binary::Xor, Binary::Xor)},
      {"shl", binary(Binary::Shl, Binary::Shl)},
      {"shr", binary(Binary::LShr, Binary::AShr)},
      {"min", extreme(Intrinsic::umin, Intrinsic::smin)},
      {"max", extreme(Intrinsic::umax, Intrinsic::smax)},
      {"not", [](Instruction& i) { i.out(i.b.CreateNot(i.in(1))); }},
      {"neg", [](Instruction& i) { i.out(i.b.CreateNeg(i.in(1))); }},
      {"abs", [](Instruction& i) { i.out(i.b.CreateBinaryIntrinsic(Intrinsic::abs, i.in(1), i.b.getFalse())); }},
      {"popc", [](Instruction& i) { i.out(i.b.CreateUnaryIntrinsic(Intrinsic::ctpop, i.in(1))); }},
      {"brev", [](Instruction& i) { i.out(i.b.CreateUnaryIntrinsic(Intrinsic::bitreverse, i.in(1))); }},
      {"clz", [](Instruction& i) { i.out(i.b.CreateBinaryIntrinsic(Intrinsic::ctlz, i.in(1), i.b.getFalse())); }},
      {"bfind", findBit},
      {"bfe", extractField},
      {"bfi", insertField},
      {"bmsk", bitMask},
      {"prmt", permute},
      {"lop3", lookUpLogic},
      {"shf", funnelShift},
      {"mul24", multiply24},
      {"mad24", multiply24},
      {"sad", [](Instruction& i) { i.out(i.b.CreateAdd(distance(i, i.in(1), i.in(2), isSigned(i.type())), i.in(3))); }},
      {"cnot", [](Instruction& i) { i.out(i.b.CreateZExt(i.b.CreateIsNull(i.in(1)), i.b.getIntNTy(i.width()))); }},
      {"fns",
       [](Instruction& i) {
         i.require(i.b.CreateICmpULT(i.in(2), i.constant(32)), Rule::BitBase, i.in(2));
         i.out(call(i.b, "__heddle_nvvm_fns", i.b.getInt32Ty(), {i.in(1), i.in(2), i.in(3)}));
       }},
      {"szext", extendField},
      {"vabsdiff4", sumByteDistances},
      {"dp2a", dotProduct},
      {"dp4a", dotProduct}};
  return table;
}

}  // namespace heddle::ptx
