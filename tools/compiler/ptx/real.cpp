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
    bits = i.b.CreateSub(bits, i.b.CreateZExt(infinite, bits->getType()));
  }
  const int clamp = i.oneOf("sat relu");
  if (clamp < 0 && !i.has("ftz")) return bits;
  Value* value = i.widen(bits, type);
  if (i.opcode != "cvt" || type == Type::F32) value = flushed(i, value, type);
  if (clamp >= 0)
    value = i.b.CreateSelect(clamp == 0 ? i.b.CreateFCmpOGT(value, real(i, 0)) : i.b.CreateFCmpUGT(value, real(i, 0)),
                             clamp == 0 ? i.b.CreateMinNum(value, real(i, 1)) : value, real(i, 0));
  return i.convert(value, Type::F64, type, Rounding::Nearest);
}

using Operands = std::array<Value*, 3>;

// Whether ptxas may fuse it with another: it is a product or a sum that names no rounding.
bool contracts(Instruction& i) { return is_contained({"mul", "add", "sub"}, i.opcode) && i.oneOf("rn rz rm rp") < 0; }

// Only a product and a sum of one kind are fused.
Value* kindOf(Instruction& i) { return i.b.getInt32(2 * static_cast<unsigned>(i.type()) + (i.has("ftz") ? 1 : 0)); }

Value* wide(Instruction& i, unsigned operand) { return i.b.CreateZExt(i.in(operand), i.b.getInt64Ty()); }

// The bits of an instruction's operands. A sum that may be fused has the three of a product and a sum.
std::vector<Value*> inputsOf(Instruction& i) {
  std::vector<Value*> inputs;
  if (i.opcode == "mul" || !contracts(i)) {
    for (unsigned n = 1; n < std::min(i.count(), 4U); ++n) inputs.push_back(i.in(n));
    return inputs;
  }
  const Type type = elementOf(i.type());
  const std::uint64_t repeat = type != i.type() ? 0x10001 : 1;
  const std::uint64_t one = type == Type::F32 ? 0x3f800000 : type == Type::F16 ? 0x3c00 : 0x3f80;
  const std::uint64_t sign = i.opcode == "sub" ? repeat << (8 * sizeOf(type) - 1) : 0;
  for (unsigned which = 0; which < 3; ++which) {
    inputs.push_back(i.b.CreateTrunc(
        call(i.b, Hook::term_,
             {i.b.getInt32(which), wide(i, 1), wide(i, 2), i.b.getInt64(one * repeat), i.b.getInt64(sign), kindOf(i)}),
        i.b.getIntNTy(i.width())));
  }
  return inputs;
}

// a * b + c. Under .ftz a result is flushed if it is tiny when rounded to its full precision, as twice its value is.
Value* roundedSum(Instruction& i, const Operands& x, Type type) {
  const auto scaled = [&](double by) {
    return call(
        i.b, Hook::sim_fused_,
        {i.b.CreateFMul(x[0], real(i, by)), x[1], i.b.CreateFMul(x[2], real(i, by)), i.tag(type), i.tag(i.rounding())});
  };
  Value* rounded = scaled(1);
  if (!i.has("ftz") || type == Type::F64 || !is_contained({"mul", "add", "sub", "fma", "mad", "div", "rcp"}, i.opcode))
    return rounded;
  Value* twice = i.widen(i.b.CreateTrunc(scaled(2), i.b.getIntNTy(8 * sizeOf(type))), type);
  return i.b.CreateSelect(i.b.CreateFCmpOLT(magnitude(i, twice), real(i, 2 * leastNormal(type))),
                          i.b.CreateAnd(rounded, std::uint64_t{1} << (8 * sizeOf(type) - 1)), rounded);
}

// `compute` gives a, b and c, and the result is a * b + c with one rounding.
auto elementwise(std::function<Operands(Instruction&, const Operands&)> compute) {
  return [=](Instruction& i) {
    const Type type = elementOf(i.type());
    const unsigned bits = 8 * sizeOf(type);
    i.oneOf("approx full");
    if (type == Type::BF16 && i.rounding() != Rounding::Nearest) i.refuse();  // ptxas takes it, and gives wrong values
    const std::vector<Value*> inputs = inputsOf(i);
    Value* result = i.constant(0);
    for (unsigned shift = 0; shift < i.width(); shift += bits) {
      Operands x{real(i, 0), real(i, 0), real(i, 0)};
      for (const auto [n, input] : enumerate(inputs))
        x[n] = flushed(i, i.widen(i.b.CreateTrunc(i.b.CreateLShr(input, shift), i.b.getIntNTy(bits)), type), type);
      auto [a, b, c] = inputs.size() == 3 ? x : compute(i, x);
      if (c == nullptr)
        c = real(i, i.rounding() == Rounding::Down ? 0.0 : -0.0);  // the zero that changes no other zero's sign
      Value* rounded = roundedSum(i, {a, b != nullptr ? b : real(i, 1), c}, type);
      result = i.b.CreateOr(
          i.b.CreateShl(
              i.b.CreateZExt(finished(i, i.b.CreateTrunc(rounded, i.b.getIntNTy(bits)), type), result->getType()),
              shift),
          result);
    }
    if (i.opcode == "mul" && contracts(i) && !i.has("sat"))
      result = i.b.CreateTrunc(
          call(i.b, Hook::product_, {i.b.CreateZExt(result, i.b.getInt64Ty()), wide(i, 1), wide(i, 2), kindOf(i)}),
          result->getType());
    i.out(result);
  };
}

// The usual sum or product is the processor's own. One that names its rounding becomes an fma, which is never fused.
auto arithmetic(std::function<Operands(Instruction&, const Operands&)> compute) {
  return [=](Instruction& i) {
    llvm::Type* type = nativeType(i);
    if (type == nullptr || i.rounding() != Rounding::Nearest || i.oneOf("ftz sat relu") >= 0)
      return elementwise(compute)(i);
    Operands x{};
    for (unsigned n = 1; n <= (i.opcode == "fma" || i.opcode == "mad" ? 3U : 2U); ++n)
      x[n - 1] = i.b.CreateBitCast(i.in(n), type);
    if (contracts(i))
      return i.out(i.opcode == "mul"   ? i.b.CreateFMul(x[0], x[1])
                   : i.opcode == "add" ? i.b.CreateFAdd(x[0], x[1])
                                       : i.b.CreateFSub(x[0], x[1]));
    const auto [a, b, c] = compute(i, x);
    i.out(i.b.CreateIntrinsic(
        Intrinsic::fma, type,
        {a, b != nullptr ? b : ConstantFP::get(type, 1), c != nullptr ? c : ConstantFP::getNegativeZero(type)}));
  };
}

// A function of the math library, whose form for floats is far quicker than that for doubles.
auto approximation(const std::string& name) {
  return elementwise([=](Instruction& i, const Operands& x) {
    if (i.type() != Type::F32) return Operands{call(i.b, "__nv_" + name, i.b.getDoubleTy(), {x[0]})};
    llvm::Type* single = i.b.getFloatTy();
    return Operands{
        i.b.CreateFPExt(call(i.b, "__nv_" + name + "f", single, {i.b.CreateFPTrunc(x[0], single)}), i.b.getDoubleTy())};
  });
}

// A function of the math library. One that rounds is asked to round the same way, so that the two roundings are one.
auto library(const std::string& name, unsigned arity = 1, bool rounds = false) {
  return elementwise([=](Instruction& i, const Operands& x) {
    const std::string suffix =
        rounds ? std::array{"_rn", "_rz", "_rd", "_ru", "_rn"}[static_cast<unsigned>(i.rounding())] : "";
    return Operands{call(i.b, "__nv_" + name + suffix, i.b.getDoubleTy(), ArrayRef(x).take_front(arity))};
  });
}

// An approximate quotient is a product with the reciprocal, which is 0 where it would be subnormal.
void divide(Instruction& i) {
  if (!i.has("approx")) return library("ddiv", 2, true)(i);
  elementwise([](Instruction& i, const Operands& x) {
    return Operands{i.b.CreateSelect(i.b.CreateFCmpOGT(magnitude(i, x[1]), real(i, 0x1p126)),
                                     i.b.CreateFMul(x[0], i.b.CreateCopySign(real(i, 0), x[1])),
                                     i.b.CreateFDiv(x[0], x[1]))};
  })(i);
}

// With .approx.ftz.f64, only the upper halves of the operand and the result count.
auto reciprocal(const std::string& name, bool rounds) {
  return [=](Instruction& i) {
    if (i.type() != Type::F64 || !i.has("approx") || !i.has("ftz")) return library(name, 1, rounds)(i);
    const auto coarse = [&](Value* bits) {
      Value* isTiny = i.b.CreateIsNull(i.b.CreateAnd(bits, std::uint64_t{0x7ff} << 52));
      return i.b.CreateAnd(bits, i.b.CreateSelect(isTiny, i.b.getInt64(1ULL << 63), i.b.getInt64(~0ULL << 32)));
    };
    Value* result =
        call(i.b, "__nv_" + name + (rounds ? "_rn" : ""), i.b.getDoubleTy(), {i.widen(coarse(i.in(1)), Type::F64)});
    i.out(coarse(i.b.CreateBitCast(result, i.b.getInt64Ty())));
  };
}

auto extreme(const char* name) {
  return elementwise([=](Instruction& i, Operands x) {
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
  if (i.has("ftz") && from == Type::F32 && to != Type::F16)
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

// A GPU does this one with integers, so that a NaN keeps its upper bits and may become infinite.
void roundAway(Instruction& i) {
  const auto isSpecial = [&](Value* bits) { return i.b.CreateIsNull(i.b.CreateAnd(i.b.CreateNot(bits), 0x7f80'0000)); };
  const auto moved = [&](Value* bits, int ifSpecial, int otherwise) {
    return i.b.CreateAdd(bits, i.b.CreateSelect(isSpecial(bits), i.b.getInt32(ifSpecial), i.b.getInt32(otherwise)));
  };
  Value* bits = i.b.CreateAnd(moved(i.in(1, 32), 0, 0x1000), 0xffff'e000);
  i.out(i.has("satfinite") ? moved(bits, -0x2000, 0) : bits);
}

void convert(Instruction& i) {
  if (i.has("rna")) return roundAway(i);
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
      {"div", divide},
      {"rcp", reciprocal("drcp", true)},
      {"sqrt", library("dsqrt", 1, true)},
      {"abs", library("fabs")},
      {"min", extreme("__nv_fmin")},
      {"max", extreme("__nv_fmax")},
      {"copysign", copySign},
      {"testp", classify},
      {"rsqrt", reciprocal("rsqrt", false)},
      {"ex2", approximation("exp2")},
      {"lg2", approximation("log2")},
      {"sin", approximation("sin")},
      {"cos", approximation("cos")},
      {"tanh", approximation("tanh")},
      {"cvt", convert}};
  return table;
}

}  // namespace heddle::ptx
