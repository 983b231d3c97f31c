// PTX's floating-point instructions and conversions. Each works on doubles, which hold every format exactly.
#include <cmath>

#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

Value* real(Instruction& i, double value) { return ConstantFP::get(i.b.getDoubleTy(), value); }

Value* magnitude(Instruction& i, Value* value) { return i.b.CreateUnaryIntrinsic(Intrinsic::fabs, value); }
double leastNormal(Type type) { return type == Type::F16 ? 0x1p-14 : type == Type::F64 ? 0x1p-1022 : 0x1p-126; }

// Applies .sat, .relu and .ftz to a rounded result.
Value* finished(Instruction& i, Value* bits, Type type) {
  if (i.has("satfinite")) {
    Value* infinite = i.b.CreateFCmpOEQ(magnitude(i, i.widen(bits, type)), real(i, INFINITY));
    bits = i.b.CreateSub(bits, i.b.CreateShl(i.b.CreateZExt(infinite, bits->getType()), type == Type::TF32 ? 13 : 0));
  }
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
      Value* rounded =
          call(i.b, Hook::sim_fused_, {a, b != nullptr ? b : real(i, 1), c, i.tag(type), i.tag(i.rounding())});
      result = i.b.CreateOr(
          i.b.CreateShl(
              i.b.CreateZExt(finished(i, i.b.CreateTrunc(rounded, i.b.getIntNTy(bits)), type), result->getType()),
              shift),
          result);
    }
    i.out(result);
  };
}

// The usual sum or product is the processor's own. As an fma, it is not fused with another.
auto arithmetic(std::function<Operands(Instruction&, const Operands&)> compute) {
  return [=](Instruction& i) {
    llvm::Type* type = nativeType(i);
    if (type == nullptr || i.rounding() != Rounding::Nearest || i.oneOf("ftz sat relu") >= 0)
      return elementwise(compute)(i);
    Operands x{};
    for (unsigned n = 1; n <= (i.opcode == "fma" || i.opcode == "mad" ? 3U : 2U); ++n)
      x[n - 1] = i.b.CreateBitCast(i.in(n), type);
    const auto [a, b, c] = compute(i, x);
    i.out(i.b.CreateIntrinsic(
        Intrinsic::fma, type,
        {a, b != nullptr ? b : ConstantFP::get(type, 1), c != nullptr ? c : ConstantFP::getNegativeZero(type)}));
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

auto extreme(const char* name) {
  return elementwise([=](Instruction& i, Operands x) {
    if (i.count() != 3) i.refuse();
    const bool bySize = i.has("xorsign") && i.has("abs");
    Value* sign = i.b.CreateFMul(i.b.CreateCopySign(real(i, 1), x[0]), i.b.CreateCopySign(real(i, 1), x[1]));
    if (bySize) x = {magnitude(i, x[0]), magnitude(i, x[1])};
    Value* chosen = call(i.b, name, i.b.getDoubleTy(), {x[0], x[1]});
    if (i.has("NaN")) chosen = i.b.CreateSelect(i.b.CreateFCmpUNO(x[0], x[1]), real(i, NAN), chosen);
    return Operands{bySize ? i.b.CreateCopySign(chosen, sign) : chosen};
  });
}

void copySign(Instruction& i) {
  Value* sign = i.b.getInt(APInt::getSignMask(i.width()));
  i.out(i.b.CreateOr(i.b.CreateAnd(i.in(1), sign), i.b.CreateAnd(i.in(2), i.b.CreateNot(sign))));
}

void classify(Instruction& i) {
  const int property = i.oneOf("finite infinite number notanumber normal subnormal");
  if (property < 0) i.refuse();
  Value* size = magnitude(i, i.widen(i.in(1), i.type()));
  Value* finite = i.b.CreateFCmpOLT(size, real(i, INFINITY));
  Value* subnormal =
      i.b.CreateAnd(i.b.CreateFCmpOLT(size, real(i, leastNormal(i.type()))), i.b.CreateFCmpOGT(size, real(i, 0)));
  i.out(std::array{finite, i.b.CreateFCmpOEQ(size, real(i, INFINITY)), i.b.CreateFCmpORD(size, size),
                   i.b.CreateFCmpUNO(size, size), i.b.CreateXor(finite, subnormal), subnormal}[property]);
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

// Two saturated integers, below what is left of a third operand.
void convertAndPack(Instruction& i) {
  const int narrow = i.oneOf("u2 s2 u4 s4");
  if (!i.has("sat") || (narrow < 0 && sizeOf(i.type()) > 2)) i.refuse();
  const unsigned bits = narrow < 0 ? i.width() : narrow < 2 ? 2 : 4;
  const int least = (narrow < 0 ? isSigned(i.type()) : narrow % 2 != 0) ? -(1 << (bits - 1)) : 0;
  const int mask = (1 << bits) - 1;
  const auto clamped = [&](unsigned operand) {
    Value* value = i.b.CreateBinaryIntrinsic(Intrinsic::smax, i.in(operand, 32), i.b.getInt32(least));
    return i.b.CreateAnd(i.b.CreateBinaryIntrinsic(Intrinsic::smin, value, i.b.getInt32(least + mask)), mask);
  };
  Value* pair = i.b.CreateOr(i.b.CreateShl(clamped(1), bits), clamped(2));
  i.out(bits == 16 ? pair : i.b.CreateOr(i.b.CreateShl(i.in(3, 32), 2UL * bits), pair));
}

// Between a pair of 8-bit floats and two floats, or a pair of halves.
void convertBytes(Instruction& i, Type byte) {
  const bool narrows = i.has("satfinite");
  const Type from = narrows ? elementOf(i.type()) : byte;
  const unsigned bits = narrows ? 8 : 16;
  if (i.rounding() != Rounding::Nearest || (!narrows && i.type() != Type::F16x2)) i.refuse();
  Value* pair = i.b.getInt32(0);
  for (unsigned half = 0; half < 2; ++half) {
    Value* value =
        i.widen(from == Type::F32 ? i.in(2 - half, 32)
                                  : i.b.CreateAnd(i.b.CreateLShr(i.in(1, 32), 8UL * sizeOf(from) * half), maskOf(from)),
                from);
    if (i.has("relu")) value = i.b.CreateSelect(i.b.CreateFCmpUGT(value, real(i, 0)), value, real(i, 0));
    Value* part = i.convert(value, Type::F64, narrows ? byte : Type::F16, Rounding::Nearest);
    pair = i.b.CreateOr(i.b.CreateShl(i.b.CreateZExt(part, pair->getType()), std::uint64_t{bits} * half), pair);
  }
  i.out(pair);
}

void convert(Instruction& i) {
  if (const int byte = i.oneOf("e4m3x2 e5m2x2"); byte >= 0) return convertBytes(i, byte == 0 ? Type::E4M3 : Type::E5M2);
  if (i.has("pack")) return convertAndPack(i);
  const Type to = elementOf(i.type());
  if (to == i.type()) return i.write(i[0], convertOne(i, 1, to), isSigned(to));
  const auto half = [&](unsigned operand) { return i.b.CreateZExt(convertOne(i, operand, to), i.b.getInt32Ty()); };
  i.out(i.b.CreateOr(i.b.CreateShl(half(1), 16), half(2)));
}

}  // namespace

Value* flushed(Instruction& i, Value* value, Type type) {
  if (!i.has("ftz") || type == Type::F64) return value;
  Value* tiny = i.b.CreateFCmpOLT(magnitude(i, value), real(i, leastNormal(type)));
  return i.b.CreateSelect(tiny, i.b.CreateCopySign(real(i, 0), value), value);
}

const Table& floatInstructions() {
  const auto fused = arithmetic([](Instruction&, const Operands& x) { return x; });
  static const Table table{
      {"add", arithmetic([](Instruction&, const Operands& x) { return Operands{x[0], nullptr, x[1]}; })},
      {"sub",
       arithmetic([](Instruction& i, const Operands& x) { return Operands{x[0], nullptr, i.b.CreateFNeg(x[1])}; })},
      {"mul", arithmetic([](Instruction&, const Operands& x) { return Operands{x[0], x[1]}; })},
      {"neg", elementwise([](Instruction& i, const Operands& x) { return Operands{i.b.CreateFNeg(x[0])}; })},
      {"fma", fused},
      {"mad", fused},
      {"div", library("ddiv", 2, true)},
      {"rcp", library("drcp", 1, true)},
      {"sqrt", library("dsqrt", 1, true)},
      {"abs", library("fabs")},
      {"min", extreme("__nv_fmin")},
      {"max", extreme("__nv_fmax")},
      {"copysign", copySign},
      {"testp", classify},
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
