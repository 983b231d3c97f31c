#include "ptx/instruction.h"

#include "abi/address_space.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

bool isSpecial(StringRef name) {
  constexpr std::array kStems{"%tid",    "%ntid",        "%ctaid",    "%nctaid", "%lane",    "%warp",
                              "%nwarp",  "%smid",        "%nsmid",    "%gridid", "%clock",   "%pm",
                              "%envreg", "%globaltimer", "%total",    "%aggr",   "%dynamic", "%cluster",
                              "%nclus",  "%is_explicit", "%reserved", "%current"};
  return any_of(kStems, [&](const char* stem) { return name.starts_with(stem); });
}

[[noreturn]] void undeclared(const std::string& name) {
  throw Invalid("the PTX name '" + name + "', which is not a register");
}

}  // namespace

Instruction::Instruction(Builder& builder, const Statement& statement, Names& names)
    : b(builder), statement_(statement), names_(names) {
  static const std::map<StringRef, Type> types{
      {"u8", Type::U8},    {"b8", Type::U8},       {"s8", Type::S8},         {"u16", Type::U16},   {"b16", Type::U16},
      {"s16", Type::S16},  {"u32", Type::U32},     {"b32", Type::U32},       {"s32", Type::S32},   {"u64", Type::U64},
      {"b64", Type::U64},  {"s64", Type::S64},     {"f16", Type::F16},       {"bf16", Type::BF16}, {"f32", Type::F32},
      {"f64", Type::F64},  {"f16x2", Type::F16x2}, {"bf16x2", Type::BF16x2}, {"tf32", Type::TF32}, {"e4m3", Type::E4M3},
      {"e5m2", Type::E5M2}};
  opcode = StringRef(statement.name).split('.').first;
  for (const StringRef part : drop_begin(split(statement.name, '.'))) {
    if (types.contains(part)) {
      types_.push_back(types.at(part));
    } else if (part == "b128") {
      types_.push_back(Type::U64);
      isWide_ = true;
    } else if (part == "pred") {
      predicate_ = true;
    } else if (part == "L2::cache_hint") {
      hasPolicy_ = true;
    } else if (!part.starts_with("L1::") && !part.starts_with("L2::")) {  // cache hints change no result
      modifiers_.push_back(part.str());
    }
  }
}

void Instruction::refuse() const { throw Unsupported("the PTX instruction " + statement_.name); }

bool Instruction::has(const std::string& modifier) {
  return is_contained(modifiers_, modifier) && (understood_.insert(modifier), true);
}

int Instruction::oneOf(const std::string& modifiers) {
  int index = 0;
  for (const StringRef modifier : split(modifiers, ' ')) {
    if (has(modifier.str())) return index;
    ++index;
  }
  return -1;
}

void Instruction::requireAllUnderstood() const {
  if (any_of(modifiers_, [&](const std::string& modifier) { return !understood_.contains(modifier); })) refuse();
}

Type Instruction::type(unsigned index) const {
  if (index >= types_.size() && !predicate_) refuse();
  return index < types_.size() ? types_[index] : Type::U8;
}

Rounding Instruction::rounding() {
  return static_cast<Rounding>(std::max({0, oneOf("rn rz rm rp rna"), oneOf("rni rzi rmi rpi")}));
}

Order Instruction::order(Order otherwise) {
  const int index = oneOf("relaxed acquire release acq_rel sc");
  return index < 0 ? otherwise : static_cast<Order>(index);
}

Scope Instruction::scope(Scope otherwise) {
  const int index = has("gl") ? 2 : oneOf("cta cluster gpu sys");
  return index < 0 ? otherwise : static_cast<Scope>(index);
}

Space Instruction::space(unsigned index) {
  static const std::map<std::string, Space> spaces{{"shared", Space::Shared},
                                                   {"shared::cta", Space::Shared},
                                                   {"shared::cluster", Space::ClusterShared},
                                                   {"global", Space::Global}};
  for (const std::string& modifier : modifiers_) {
    if (spaces.contains(modifier) && index-- == 0) return has(modifier), spaces.at(modifier);
  }
  return Space::Global;
}

AtomicOp Instruction::reduction() {
  return static_cast<AtomicOp>(static_cast<int>(AtomicOp::Exchange) +
                               oneOf("exch cas add min max and or xor nand inc dec"));
}

const Operand& Instruction::operator[](unsigned index) const {
  if (index >= count()) refuse();
  return statement_.operands[index];
}

bool Instruction::isOneBit(unsigned index) const {
  const AllocaInst* known = names_.registerOf((*this)[index].word);
  return known != nullptr && known->getAllocatedType()->isIntegerTy(1);
}

std::vector<Operand> Instruction::elements(unsigned index) const {
  return (*this)[index].parts.empty() ? std::vector{(*this)[index]} : (*this)[index].parts;
}

Value* Instruction::literal(const std::string& word, unsigned bits) {
  StringRef text = word;
  std::uint64_t value = 0;
  double real = 0;
  if (text.starts_with_insensitive("0f") || text.starts_with_insensitive("0d")) {
    if (text.drop_front(2).getAsInteger(16, value)) refuse();
    if (toLower(text[1]) == 'f' ? bits != 64 : bits == 64) return constant(value, bits);
    real = bits == 64 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
  } else if (!text.rtrim("Uu").getAsInteger(0, value)) {
    return constant(value, bits);
  } else if (text.getAsDouble(real)) {
    refuse();
  }
  return constant(
      bits == 64 ? std::bit_cast<std::uint64_t>(real) : std::bit_cast<std::uint32_t>(static_cast<float>(real)), bits);
}

Value* Instruction::read(const Operand& operand, unsigned bits) {
  if (bits == 0) bits = width();
  if (operand.kind == Operand::Kind::Vector) {
    Value* packed = constant(0, bits);
    const unsigned each = std::max<unsigned>(1, bits / operand.parts.size());
    for (unsigned i = 0; i < operand.parts.size(); ++i)
      packed = b.CreateOr(
          b.CreateShl(b.CreateZExt(read(operand.parts[i], each), packed->getType()), std::uint64_t{i} * each), packed);
    return packed;
  }
  if (operand.kind == Operand::Kind::Sum)
    return b.CreateAdd(read(operand.parts[0], bits), read(operand.parts[1], bits));
  std::string word = operand.word;
  Value* value = nullptr;
  if (word.empty()) refuse();
  if (AllocaInst* known = names_.registerOf(word)) {
    value = lower::bitsOf(b, b.CreateLoad(known->getAllocatedType(), known));
  } else if (Value* symbol = names_.symbolOf(word)) {
    // A name stands for an address within its own state space.
    Value* pointer = b.CreateAddrSpaceCast(symbol, b.getPtrTy());
    value = symbol->getType()->getPointerAddressSpace() == lower::kSharedSpace ? call(b, Hook::shared_address_, pointer)
                                                                               : lower::bitsOf(b, pointer);
  } else if (word == "WARP_SZ" || isDigit(word[0])) {
    value = literal(word == "WARP_SZ" ? "32" : word, bits);
  } else if (unsigned number = 0; word.starts_with("%envreg") && to_integer(word.substr(7), number)) {
    value = call(b, Hook::sim_driver_register_, b.getInt32(number));
  } else if (isSpecial(word)) {
    std::ranges::replace(word, '.', '_');
    value = call(b, "__heddle_nvvm_read_ptx_sreg_" + word.substr(1),
                 b.getIntNTy(word == "%clock64" || word == "%globaltimer" || word == "%gridid" ? 64 : 32), {});
  } else {
    undeclared(word);
  }
  value = b.CreateZExtOrTrunc(value, b.getIntNTy(bits));
  if (operand.prefix == '-' && word.find('.') != std::string::npos)
    return b.CreateXor(value, b.getInt(APInt::getSignMask(bits)));
  return operand.prefix == '!' ? b.CreateNot(value) : operand.prefix == '-' ? b.CreateNeg(value) : value;
}

void Instruction::write(const Operand& operand, Value* value, bool isSigned) {
  value = lower::bitsOf(b, value);
  if (operand.kind == Operand::Kind::Vector) {
    const unsigned each = std::max<unsigned>(1, value->getType()->getIntegerBitWidth() / operand.parts.size());
    for (unsigned i = 0; i < operand.parts.size(); ++i)
      write(operand.parts[i], b.CreateTrunc(b.CreateLShr(value, std::uint64_t{i} * each), b.getIntNTy(each)));
  } else if (AllocaInst* known = names_.registerOf(operand.word)) {
    llvm::Type* own = known->getAllocatedType();
    b.CreateStore(
        b.CreateBitOrPointerCast(
            b.CreateIntCast(value, b.getIntNTy(known->getDataLayout().getTypeSizeInBits(own)), isSigned), own),
        known);
  } else if (operand.word != "_") {
    operand.word.empty() ? refuse() : undeclared(operand.word);
  }
}

Value* Instruction::address(const std::vector<Operand>& parts, Space space) {
  Value* offset = b.getInt64(0);
  for (const Operand& part : drop_begin(parts))
    offset = b.CreateAdd(offset, b.CreateSExt(read(part, 32), b.getInt64Ty()));
  if (Value* symbol = names_.registerOf(parts.front().word) == nullptr ? names_.symbolOf(parts.front().word) : nullptr)
    return b.CreateGEP(b.getInt8Ty(), b.CreateAddrSpaceCast(symbol, b.getPtrTy()), offset);
  if (space != Space::Global)
    return call(b, space == Space::Shared ? Hook::shared_pointer_ : Hook::cluster_pointer_,
                b.CreateAdd(read(parts.front(), 32), b.CreateTrunc(offset, b.getInt32Ty())));
  // A pointer that stays a pointer keeps its provenance, and with it the exact bounds of a shared or local variable.
  AllocaInst* base = names_.registerOf(parts.front().word);
  const bool typed = base != nullptr && base->getAllocatedType()->isPointerTy();
  return b.CreateGEP(b.getInt8Ty(),
                     typed ? b.CreateLoad(b.getPtrTy(), base) : b.CreateIntToPtr(read(parts.front(), 64), b.getPtrTy()),
                     offset);
}

Value* Instruction::place(unsigned index) {
  const bool isGlobal = has("global");
  Value* pointer = address(index, space());
  if (isGlobal) return isCompiled ? pointer : b.CreateAddrSpaceCast(pointer, b.getPtrTy(__HEDDLE_GLOBAL_SPACE));
  const int own = oneOf("local const");
  const AllocaInst* base = names_.registerOf(elements(index).front().word);
  if (own < 0 || base == nullptr || (isCompiled && !base->getAllocatedType()->isIntegerTy(32))) return pointer;
  return pointerIn(own == 0 ? Space::Local : Space::Constant, lower::bitsOf(b, pointer));
}

Value* Instruction::pointerIn(Space space, Value* address) {
  return call(b, Hook::sim_pointer_in_, {site(), address, tag(space)});
}

Value* Instruction::isShared(Value* pointer) {
  return b.CreateICmpULT(b.CreateSub(lower::bitsOf(b, pointer), b.getInt64(kSharedPointers.begin)),
                         b.getInt64(kSharedPointers.size));
}

Value* Instruction::isLocal(Value* pointer) {
  return b.CreateICmpUGE(lower::bitsOf(b, pointer), b.getInt64(__HEDDLE_FIRST_LOCAL));
}

void Instruction::require(Value* holds, Rule rule, Value* value) {
  if (const auto* known = dyn_cast<ConstantInt>(holds); known != nullptr && known->isOne()) return;
  call(b, Hook::fast_require_, {site(), holds, tag(rule), b.CreateZExt(lower::bitsOf(b, value), b.getInt64Ty())});
}

void Instruction::requireMultiple(Value* value, unsigned multiple, Rule rule) {
  Value* rest = b.CreateAnd(lower::bitsOf(b, value), multiple - 1);
  require(b.CreateIsNull(rest), rule, rest);
}

void Instruction::requireConverged(bool whole, Value* value) {
  call(b, Hook::sim_converge_,
       {b.getInt1(whole), value != nullptr ? b.CreateZExt(lower::bitsOf(b, value), b.getInt64Ty()) : b.getInt64(0)});
}

Value* Instruction::atomic(Value* pointer, AtomicOp op, Type type, Order order, Scope scope, Value* operand,
                           Value* second) {
  const auto wide = [&](Value* value) {
    return value != nullptr ? b.CreateZExt(value, b.getInt64Ty()) : b.getInt64(0);
  };
  return call(b, Hook::atomic_, {pointer, tag(op), tag(type), tag(order), tag(scope), wide(operand), wide(second)});
}

Value* Instruction::warp(WarpOp op, Value* mask, Value* value, Value* argument) {
  const auto wide = [&](Value* part) { return part != nullptr ? b.CreateZExt(part, b.getInt64Ty()) : b.getInt64(0); };
  return call(b, Hook::sim_warp_,
              {site(), tag(op), mask != nullptr ? mask : b.getInt32(~0U), wide(value), wide(argument)});
}

Value* Instruction::widen(Value* bits, Type from) {
  return call(b, Hook::sim_widen_, {b.CreateZExt(bits, b.getInt64Ty()), tag(from)});
}

Value* Instruction::convert(Value* value, Type from, Type to, Rounding rounding) {
  return b.CreateTrunc(call(b, Hook::sim_convert_,
                            {b.CreateZExt(lower::bitsOf(b, value), b.getInt64Ty()), tag(from), tag(to), tag(rounding)}),
                       b.getIntNTy(8 * sizeOf(to)));
}

}  // namespace heddle::ptx
