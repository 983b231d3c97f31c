// PTX's floating-point instructions and conversions. Each works on doubles, which hold every format exactly.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

Type elementOf(Type type) { return type == Type::F16x2 ? Type::F16 : type == Type::BF16x2 ? Type::BF16 : type; }
Value* real(Instruction& i, double value) { return ConstantFP::get(i.b.getDoubleTy(), value); }

Value* flushed(Instruction& i, Value* value, Type type) {
  if (!i.has("ftz") || type == Type::F64) return value;
  Value* tiny = i.b.CreateFCmpOLT(i.b.CreateUnaryIntrinsic(Intrinsic::fabs, value),
                                  real(i, type == Type::F16 ? 0x1p-14 : 0x1p-126));
  return i.b.CreateSelect(tiny, i.b.CreateCopySign(real(i, 0), value), value);
}

// Applies .sat, .relu and .ftz to a rounded result.
Value* finished(Instruction& i, Value* bits, Type type) {
  const int clamp = i.oneOf("sat relu");
  if (clamp < 0 && !i.has("ftz")) return bits;
  Value* value = flushed(i, i.widen(bits, type), type);
  if (clamp >= 0)
    value = i.b.CreateSelect(clamp == 0 ? i.b.CreateFCmpOGT(value, real(i, 0)) : i.b.CreateFCmpUGT(value, real(i, 0)),
                             clamp == 0 ? i.b.CreateMinNum(value, real(i, 1)) : value, real(i, 0));
  return i.convert(value, Type::F64, type, Rounding::Nearest);
}

using Operands = std::array<Value*, 3>;

// `compute` gives a, b and c, and the result is a * b + c with one rounding.
auto elementwise(std::function<Operands(Instruction&, const Operands&)> compute) {
  return [=](Instruction& i) {
    const Type type = elementOf(i.type());
    const unsigned bits = 8 * sizeOf(type);
    i.oneOf("approx full");
    Value* result = i.constant(0);
    for (unsigned shift = 0; shift < i.width(); shift += bits) {
      Operands x{real(i, 0), real(i, 0), real(i, 0)};
      for (unsigned n = 1; n < std::min(i.count(), 4U); ++n)
        x[n - 1] =
            flushed(i, i.widen(i.b.CreateTrunc(i.b.CreateLShr(i.in(n), shift), i.b.getIntNTy(bits)), type), type);
      auto [a, b, c] = compute(i, x);
      if (c == nullptr)
        c = real(i, i.rounding() == Rounding::Down ? 0.0 : -0.0);  // the zero that changes no other zero's sign
      Value* rounded = call(i.b, "heddle_fused", i.b.getInt64Ty(),
                            {a, b != nullptr ? b : real(i, 1), c, i.tag(type), i.tag(i.rounding())});
      result = i.b.CreateOr(
          i.b.CreateShl(
              i.b.CreateZExt(finished(i, i.b.CreateTrunc(rounded, i.b.getIntNTy(bits)), type), result->getType()),
              shift),
          result);
    }
    i.out(result);
  };
}

// A function of the math library. One that rounds is asked to round the same way, so that the two roundings are one.
auto library(const std::string& name, unsigned arity = 1, bool rounds = false) {
  return elementwise([=](Instruction& i, const Operands& x) {
    const std::string suffix =
        rounds ? std::array{"_rn", "_rz", "_rd", "_ru", "_rn"}[static_cast<unsigned>(i.rounding())] : "";
    return Operands{call(i.b, "__nv_" + name + suffix, i.b.getDoubleTy(), ArrayRef(x).take_front(arity))};
  });
}

Value* convertOne(Instruction& i, unsigned operand, Type to) {
  const Type from = i.type(1);
  Value* value = i.in(operand, 8 * sizeOf(from));
  if (!isFloat(from) && !isFloat(to))
    return i.has("sat") ? i.convert(value, from, to, Rounding::Zero)
                        : i.b.CreateIntCast(value, i.b.getIntNTy(8 * sizeOf(to)), isSigned(from));
  if (isFloat(from) && i.has("ftz"))
    value = i.convert(flushed(i, i.widen(value, from), from), Type::F64, from, Rounding::Nearest);
  if (!isFloat(to)) return i.has("sat"), i.convert(value, from, to, i.rounding());
  const int whole = i.oneOf("rni rzi rmi rpi");
  if (whole < 0) return finished(i, i.convert(value, from, to, i.rounding()), to);
  const std::array<Intrinsic::ID, 4> ways{Intrinsic::roundeven, Intrinsic::trunc, Intrinsic::floor, Intrinsic::ceil};
  return finished(
      i, i.convert(i.b.CreateUnaryIntrinsic(ways[whole], i.widen(value, from)), Type::F64, to, Rounding::Nearest), to);
}

void convert(Instruction& i) {
  const Type to = elementOf(i.type());
  if (to == i.type()) return i.write(i[0], convertOne(i, 1, to), isSigned(to));
  const auto half = [&](unsigned operand) { return i.b.CreateZExt(convertOne(i, operand, to), i.b.getInt32Ty()); };
  i.out(i.b.CreateOr(i.b.CreateShl(half(1), 16), half(2)));
}

}  // namespace

const Table& floatInstructions() {
  const auto fused = elementwise([](Instruction&, const Operands& x) { return x; });
  static const Table table{
      {"add", elementwise([](Instruction&, const Operands& x) { return Operands{x[0], nullptr, x[1]}; })},
      {"sub",
       elementwise([](Instruction& i, const Operands& x) { return Operands{x[0], nullptr, i.b.CreateFNeg(x[1])}; })},
      {"mul", elementwise([](Instruction&, const Operands& x) { return Operands{x[0], x[1]}; })},
      {"neg", elementwise([](Instruction& i, const Operands& x) { return Operands{i.b.CreateFNeg(x[0])}; })},
      {"fma", fused},
      {"mad", fused},
      {"div", library("ddiv", 2, true)},
      {"rcp", library("drcp", 1, true)},
      {"sqrt", library("dsqrt", 1, true)},
      {"abs", library("fabs")},
      {"min", library("fmin", 2)},
      {"max", library("fmax", 2)},
      {"rsqrt", library("rsqrt")},
      {"ex2", library("exp2")},
      {"lg2", library("log2")},
      {"sin", library("sin")},
      {"cos", library("cos")},
      {"tanh", library("tanh")},
      {"cvt", convert}};
  return table;
}

}  // namespace heddle::ptx
