// PTX's comparisons and selections.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

// Whether the relation holds of operands 1 and 2, or of this half of each if they are packed pairs.
Value* holds(Instruction& i, Type whole, unsigned half) {
  using enum CmpInst::Predicate;
  constexpr std::array kReal{FCMP_OEQ, FCMP_ONE, FCMP_OLT, FCMP_OLE, FCMP_OGT, FCMP_OGE, FCMP_OLT, FCMP_OLE, FCMP_OGT,
                             FCMP_OGE, FCMP_UEQ, FCMP_UNE, FCMP_ULT, FCMP_ULE, FCMP_UGT, FCMP_UGE, FCMP_ORD, FCMP_UNO};
  constexpr std::array kWhole{ICMP_EQ,  ICMP_NE,  ICMP_SLT, ICMP_SLE, ICMP_SGT,
                              ICMP_SGE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE};
  const Type type = elementOf(whole);
  const int relation = i.oneOf("eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan");
  if (relation < 0 || (!isFloat(type) && relation > 9)) i.refuse();
  const auto operand = [&](unsigned index) {
    Value* bits = i.b.CreateTrunc(i.b.CreateLShr(i.in(index, 8 * sizeOf(whole)), std::uint64_t{16} * half),
                                  i.b.getIntNTy(8 * sizeOf(type)));
    return isFloat(type) ? flushed(i, i.widen(bits, type), type) : bits;
  };
  const bool isUnsignedOrder = relation >= 2 && relation < 6 && !isSigned(type);
  return i.b.CreateCmp(isFloat(type) ? kReal[relation] : kWhole[relation + (isUnsignedOrder ? 4 : 0)], operand(1),
                       operand(2));
}

Value* combined(Instruction& i, Value* truth) {
  const int logic = i.oneOf("and or xor");
  if (logic < 0) return truth;
  return i.b.CreateBinOp(static_cast<llvm::Instruction::BinaryOps>(llvm::Instruction::And + logic), truth, i.in(3, 1));
}

// A second target gets the opposite, or for packed pairs, the upper half's answer.
void setPredicates(Instruction& i) {
  Value* first = holds(i, i.type(), 0);
  Value* second = elementOf(i.type()) != i.type() ? holds(i, i.type(), 1) : i.b.CreateNot(first);
  const std::array results{combined(i, first), combined(i, second)};
  for (const auto& [target, result] : zip(i.elements(0), results)) i.write(target, result);
}

// True is all ones in an integer, and 1.0 in a floating-point number.
void setValue(Instruction& i) {
  const Type to = elementOf(i.type());
  const unsigned halves = elementOf(i.type(1)) != i.type(1) ? 2 : 1;
  const unsigned bits = i.width() / halves;
  Value* yes = isFloat(to) ? i.b.CreateZExtOrTrunc(i.convert(i.b.getInt8(1), Type::U8, to, Rounding::Nearest),
                                                   i.b.getIntNTy(i.width()))
                           : i.b.getInt(APInt::getLowBitsSet(i.width(), bits));
  Value* result = i.constant(0);
  for (unsigned half = 0; half < halves; ++half) {
    Value* part = i.b.CreateSelect(combined(i, holds(i, i.type(1), half)), yes, i.constant(0));
    result = i.b.CreateOr(i.b.CreateShl(part, std::uint64_t{bits} * half), result);
  }
  i.out(result);
}

void selectBySign(Instruction& i) {
  Value* key = i.in(3, 32);
  Value* first = isFloat(i.type(1)) ? i.b.CreateFCmpOGE(flushed(i, i.widen(key, Type::F32), Type::F32),
                                                        ConstantFP::getZero(i.b.getDoubleTy()))
                                    : i.b.CreateIsNotNeg(key);
  i.out(i.b.CreateSelect(first, i.in(1), i.in(2)));
}

}  // namespace

const Table& comparisonInstructions() {
  static const Table table{{"setp", setPredicates},
                           {"set", setValue},
                           {"selp", [](Instruction& i) { i.out(i.b.CreateSelect(i.in(3, 1), i.in(1), i.in(2))); }},
                           {"slct", selectBySign}};
  return table;
}

}  // namespace heddle::ptx
