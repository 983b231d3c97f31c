// One PTX instruction as it is translated, and the tables of those that heddle knows.
#pragma once
#include <functional>
#include <set>

#include "abi/atomic_ops.h"
#include "ir/unit.h"
#include "ptx/names.h"
#include "syntax/parse.h"

namespace heddle::ptx {

using llvm::Value;
using lower::Builder;
using lower::call;
using lower::Hook;

using __heddle::Multiplying;

class Instruction {
 public:
  Instruction(Builder& builder, const Statement& statement, Names& names);

  // Asking for a modifier is what makes it understood. One that nothing asks for refuses the instruction.
  bool has(const std::string& modifier);
  // The index of the first of these, separated by spaces, that it has, or -1.
  int oneOf(const std::string& modifiers);
  void requireAllUnderstood() const;
  [[noreturn]] void refuse() const;

  const std::string& name() const { return statement_.name; }
  Type type(unsigned index = 0) const;
  unsigned typeCount() const { return types_.size(); }
  bool isPredicate() const { return predicate_; }
  unsigned width() const { return predicate_ ? 1 : isWide_ ? 128 : 8 * sizeOf(type()); }
  Rounding rounding();
  Order order(Order otherwise);
  Scope scope(Scope otherwise = Scope::Device);

  // A cache policy, which changes no result, is not counted.
  unsigned count() const { return statement_.operands.size() - (hasPolicy_ && !statement_.operands.empty() ? 1 : 0); }
  bool isRegister(unsigned index) const { return names_.registerOf((*this)[index].word) != nullptr; }
  bool isOneBit(unsigned index) const;  // whether the operand is a predicate register
  const Operand& operator[](unsigned index) const;
  std::vector<Operand> elements(unsigned index) const;  // of a vector or a pair, or the one operand
  // A register's bits, as an integer of this width. The default is the instruction's own.
  Value* read(const Operand& operand, unsigned bits = 0);
  Value* in(unsigned index, unsigned bits = 0) { return read((*this)[index], bits); }
  void write(const Operand& operand, Value* value, bool isSigned = false);
  void out(Value* value) { write((*this)[0], value); }
  Value* address(unsigned index, Space space) { return address(elements(index), space); }
  Value* address(const std::vector<Operand>& parts, Space space);
  // That of the state spaces that it names which has this index. Global stands for all that generic pointers reach.
  Space space(unsigned index = 0);
  // An address in the one state space that it names, which is held to that space.
  Value* place(unsigned index);
  // The reduction that it names, or else a store.
  AtomicOp reduction();

  llvm::Value* isShared(llvm::Value* pointer);
  llvm::Value* isLocal(llvm::Value* pointer);
  // For a local or a constant address, which may have been cut to 32 bits.
  llvm::Value* pointerIn(Space space, llvm::Value* address);
  // The thread stops with a finding unless this holds. The value is for its message.
  void require(Value* holds, Rule rule, Value* value);
  void requireMultiple(Value* value, unsigned multiple, Rule rule);
  // All lanes, or those that are left, must come to the next warp operation at one place, and with this value.
  void requireConverged(bool whole = true, Value* value = nullptr);

  Value* site() { return call(b, Hook::site_); }
  Value* lane() { return call(b, "__heddle_nvvm_read_ptx_sreg_laneid", b.getInt32Ty(), {}); }
  Value* atomic(Value* pointer, AtomicOp op, Type type, Order order, Scope scope, Value* operand,
                Value* second = nullptr);
  Value* warp(WarpOp op, Value* mask, Value* value, Value* argument = nullptr);
  Value* widen(Value* bits, Type from);  // to a double
  Value* convert(Value* value, Type from, Type to, Rounding rounding);
  Value* constant(std::uint64_t value, unsigned bits = 0) { return b.getIntN(bits != 0 ? bits : width(), value); }
  template <class Enum>
  Value* tag(Enum value) {
    return b.getInt8(static_cast<std::uint8_t>(value));
  }

  Builder& b;
  std::string opcode;
  bool isCompiled = false;  // a compiler wrote it, and so knew the state spaces of its addresses

 private:
  Value* literal(const std::string& word, unsigned bits);

  const Statement& statement_;
  Names& names_;
  std::vector<std::string> modifiers_;
  std::set<std::string> understood_;
  std::vector<Type> types_;
  bool predicate_ = false;
  bool isWide_ = false;  // its type is b128
  bool hasPolicy_ = false;
};

// The type of each half of a packed pair, or the type itself.
constexpr Type elementOf(Type type) {
  return type == Type::F16x2 ? Type::F16 : type == Type::BF16x2 ? Type::BF16 : type;
}
// Null unless the instruction's type is float or double.
inline llvm::Type* nativeType(Instruction& i) {
  return i.type() == Type::F32 ? i.b.getFloatTy() : i.type() == Type::F64 ? i.b.getDoubleTy() : nullptr;
}
// Makes a subnormal number zero, if the instruction has .ftz. The value is a double.
Value* flushed(Instruction& i, Value* value, Type type);

using Table = std::map<std::string, std::function<void(Instruction&)>>;

const Table& integerInstructions();
const Table& floatInstructions();  // for the same opcodes, where the type is a floating-point one
const Table& memoryInstructions();
const Table& collectiveInstructions();
const Table& matrixInstructions();
const Table& fragmentInstructions();
const Table& warpgroupInstructions();
const Table& tensorMapInstructions();
const Table& comparisonInstructions();
const Table& textureInstructions();

std::array<const Table*, 10> allTables();

// Translates any instruction of those tables. Throws Unsupported.
void dispatch(Instruction& instruction);
// The forms of cp, st and red that the copy engine carries out.
void copyInBulk(Instruction& i);
void storeAsync(Instruction& i);

}  // namespace heddle::ptx
