// The lanes that are not running may hold anything, so no instruction keeps a flag that promises something of its
// operands.
#include "widen/leaves.h"

#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace heddle::lower {
namespace {

unsigned partsOf(llvm::Type* type) {
  if (auto* vector = dyn_cast<FixedVectorType>(type)) return vector->getNumElements();
  return type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
}

bool isLeaf(const llvm::Type* type) { return !type->isAggregateType() && !type->isVectorTy(); }

}  // namespace

SmallVector<std::pair<llvm::Type*, std::uint64_t>> LeafWriter::layoutOf(llvm::Type* type) const {
  if (type->isVoidTy()) return {};
  if (isLeaf(type)) return {{type->isPointerTy() ? builder_.getInt64Ty() : type, 0}};
  const DataLayout& layout = builder_.GetInsertBlock()->getDataLayout();
  SmallVector<std::pair<llvm::Type*, std::uint64_t>> all;
  for (unsigned i = 0; i < partsOf(type); ++i) {
    llvm::Type* part = GetElementPtrInst::getTypeAtIndex(type, i);
    auto* record = dyn_cast<StructType>(type);
    const std::uint64_t start =
        record != nullptr ? layout.getStructLayout(record)->getElementOffset(i) : i * layout.getTypeAllocSize(part);
    for (const auto& [leaf, offset] : layoutOf(part)) all.emplace_back(leaf, start + offset);
  }
  return all;
}

Leaves LeafWriter::giveUp(llvm::Type* type) {
  failed = true;
  return Leaves(map_range(layoutOf(type), [](const auto& leaf) -> Value* { return PoisonValue::get(leaf.first); }));
}

Leaves LeafWriter::of(Value* value) {
  if (const auto known = leaves_.find(value); known != leaves_.end()) return known->second;
  llvm::Type* type = value->getType();
  if (auto* expression = dyn_cast<ConstantExpr>(value)) {
    const unique_value instruction(expression->getAsInstruction());
    return compute(*llvm::cast<Instruction>(instruction.get()));
  }
  auto* constant = dyn_cast<Constant>(value);
  if (constant == nullptr || isa<GlobalValue>(constant)) return giveUp(type);
  if (isLeaf(type))
    return {!type->isPointerTy()     ? value
            : isa<UndefValue>(value) ? UndefValue::get(builder_.getInt64Ty())
                                     : static_cast<Value*>(builder_.getInt64(0))};
  Leaves all;
  for (unsigned i = 0; i < partsOf(type); ++i) append_range(all, of(constant->getAggregateElement(i)));
  return all;
}

Value* LeafWriter::where(Value* condition) {
  condition = builder_.CreateFreeze(condition);
  return varies(condition) ? builder_.CreateAnd(builder_.CreateBitCast(condition, lanes->getType()), lanes)
                           : builder_.CreateSelect(condition, lanes, builder_.getInt32(0));
}

Value* LeafWriter::binary(Instruction::BinaryOps opcode, Value* left, Value* right) {
  if (!varies(left) && !varies(right)) return builder_.CreateBinOp(opcode, left, right);
  const bool mayTrap = Instruction::isIntDivRem(opcode) && !isa<Constant>(right);
  right = spread(right);
  if (mayTrap) right = builder_.CreateSelect(among(lanes), right, ConstantInt::get(right->getType(), 1));
  return builder_.CreateBinOp(opcode, spread(left), right);
}

Value* LeafWriter::cast(Instruction::CastOps opcode, Value* leaf, llvm::Type* to) {
  return builder_.CreateCast(opcode, leaf, leaf->getType()->getWithNewType(to));
}

Value* LeafWriter::integer(Value* leaf, unsigned width) {
  Value* bits = cast(Instruction::BitCast, leaf, builder_.getIntNTy(leaf->getType()->getScalarSizeInBits()));
  return builder_.CreateZExtOrTrunc(bits, bits->getType()->getWithNewBitWidth(width));
}

Value* LeafWriter::elementwise(Instruction& instruction, Leaves operands, llvm::Type* result) {
  if (auto* own = dyn_cast<BinaryOperator>(&instruction)) return binary(own->getOpcode(), operands[0], operands[1]);
  if (isa<PtrToIntInst, IntToPtrInst, AddrSpaceCastInst>(instruction))
    return integer(operands[0], result->getIntegerBitWidth());
  if (auto* own = dyn_cast<CastInst>(&instruction)) return cast(own->getOpcode(), operands[0], result);
  if (isa<FreezeInst>(instruction)) return builder_.CreateFreeze(operands[0]);
  if (isa<UnaryOperator>(instruction)) return builder_.CreateFNeg(operands[0]);
  auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  if (any_of(operands, varies)) {
    result = spread(result);
    for (auto [index, operand] : enumerate(operands)) {
      const bool stays = intrinsic != nullptr && staysScalar(intrinsic->getIntrinsicID(), index);
      if (stays && varies(operand)) return giveUp(result->getScalarType()).front();
      if (!stays && (index != 0 || !isa<SelectInst>(instruction))) operand = spread(operand);
    }
  }
  if (auto* own = dyn_cast<CmpInst>(&instruction))
    return builder_.CreateCmp(own->getPredicate(), operands[0], operands[1]);
  if (intrinsic != nullptr) return builder_.CreateIntrinsic(result, intrinsic->getIntrinsicID(), operands);
  return builder_.CreateSelect(operands[0], operands[1], operands[2]);
}

// The same bits, as leaves of another width.
Leaves LeafWriter::regroup(const Leaves& from, llvm::Type* to) {
  const unsigned before = from.front()->getType()->getScalarSizeInBits();
  Leaves all;
  for (const auto& [type, unused] : layoutOf(to)) {
    const unsigned width = type->getScalarSizeInBits();
    const unsigned begin = all.size() * width;
    Value* whole = builder_.getIntN(width, 0);
    for (unsigned index = begin / before; index * before < begin + width; ++index) {
      Value* part = builder_.CreateFreeze(integer(from[index], before));
      if (index * before < begin) part = builder_.CreateLShr(part, begin - index * before);
      part = integer(part, width);
      whole = binary(Instruction::Or, whole,
                     index * before > begin ? builder_.CreateShl(part, index * before - begin) : part);
    }
    all.push_back(cast(Instruction::BitCast, whole, type));
  }
  return all;
}

Leaves LeafWriter::rearrange(Instruction& instruction) {
  Leaves all = of(instruction.getOperand(0));
  if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
    append_range(all, of(instruction.getOperand(1)));
    return Leaves(map_range(shuffle->getShuffleMask(), [&](int index) { return all[std::max(index, 0)]; }));
  }
  if (isa<ExtractElementInst, InsertElementInst>(instruction)) {
    Value* index = only(instruction.getOperand(instruction.getNumOperands() - 1));
    const auto choose = [&](unsigned at, Value* there, Value* elsewhere) {
      Value* is = builder_.CreateICmpEQ(index, ConstantInt::get(index->getType(), at));
      if (auto* known = dyn_cast<ConstantInt>(is)) return known->isOne() ? there : elsewhere;
      return builder_.CreateSelect(is, spread(there), spread(elsewhere));
    };
    // A choice that does not vary must give a leaf that does not.
    if (!isa<ConstantInt>(index) && !varies(index) && none_of(all, varies)) return giveUp(instruction.getType());
    const bool inserts = isa<InsertElementInst>(instruction);
    for (unsigned at = 0; at < all.size(); ++at)
      all[inserts ? at : 0] =
          inserts ? choose(at, only(instruction.getOperand(1)), all[at]) : choose(at, all[at], all[0]);
    return inserts ? all : Leaves{all[0]};
  }
  auto* extract = dyn_cast<ExtractValueInst>(&instruction);
  llvm::Type* type = instruction.getOperand(0)->getType();
  std::size_t first = 0;
  for (const unsigned index :
       extract != nullptr ? extract->getIndices() : llvm::cast<InsertValueInst>(instruction).getIndices()) {
    for (unsigned earlier = 0; earlier < index; ++earlier)
      first += layoutOf(GetElementPtrInst::getTypeAtIndex(type, earlier)).size();
    type = GetElementPtrInst::getTypeAtIndex(type, index);
  }
  if (extract != nullptr) return Leaves(ArrayRef(all).slice(first, layoutOf(type).size()));
  copy(of(instruction.getOperand(1)), all.begin() + first);
  return all;
}

Value* LeafWriter::address(GetElementPtrInst& element) {
  ScaledIndices indices;
  APInt fixed(64, 0);
  element.collectOffset(builder_.GetInsertBlock()->getDataLayout(), 64, indices, fixed);
  Value* sum = binary(Instruction::Add, only(element.getPointerOperand()), builder_.getInt(fixed));
  for (const auto& [index, stride] : indices) {
    Value* leaf = only(index);
    leaf = builder_.CreateSExtOrTrunc(leaf, leaf->getType()->getWithNewBitWidth(64));
    sum = binary(Instruction::Add, sum, binary(Instruction::Mul, leaf, builder_.getInt(stride)));
  }
  return sum;
}

// Of a parameter, or of what the engine keeps.
Leaves LeafWriter::load(LoadInst& load) {
  Leaves all;
  for (const auto& [type, offset] : layoutOf(load.getType())) {
    Value* at = binary(Instruction::Add, only(load.getPointerOperand()), builder_.getInt64(offset));
    at = cast(Instruction::IntToPtr, at, builder_.getPtrTy());
    all.push_back(varies(at)
                      ? static_cast<Value*>(builder_.CreateMaskedGather(spread(type), at, Align(1), among(lanes)))
                      : builder_.CreateAlignedLoad(type, at, Align(1)));
  }
  return all;
}

Value* LeafWriter::callForEachLane(CallInst& site, const Leaves& arguments) {
  Function& function = *builder_.GetInsertBlock()->getParent();
  Leaves rows(arguments);
  for (Value*& row : rows) {
    if (!varies(row)) continue;
    Value* place = newVariable(function, row->getType());
    builder_.CreateStore(std::exchange(row, place), place);
  }
  Value* results = newVariable(function, spread(site.getType()));
  BasicBlock* before = builder_.GetInsertBlock();
  BasicBlock* loop = BasicBlock::Create(builder_.getContext(), "", &function);
  builder_.CreateBr(loop);
  builder_.SetInsertPoint(loop);
  PHINode* left = builder_.CreatePHI(lanes->getType(), 2);
  Value* lane = builder_.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder_.getTrue());
  for (auto [row, argument] : zip(rows, arguments)) {
    llvm::Type* type = argument->getType()->getScalarType();
    if (varies(argument)) row = builder_.CreateLoad(type, builder_.CreateGEP(type, row, lane));
  }
  CallInst* made = builder_.CreateCall(site.getCalledFunction(), rows);
  made->setAttributes(site.getAttributes());
  builder_.CreateStore(made, builder_.CreateGEP(site.getType(), results, lane));
  Value* rest = builder_.CreateAnd(left, builder_.CreateSub(left, builder_.getInt32(1)));
  left->addIncoming(lanes, before);
  left->addIncoming(rest, loop);
  BasicBlock* after = BasicBlock::Create(builder_.getContext(), "", &function);
  builder_.CreateCondBr(builder_.CreateIsNull(rest), after, loop);
  builder_.SetInsertPoint(after);
  return builder_.CreateLoad(spread(site.getType()), results);
}

Leaves LeafWriter::call(CallInst& site) {
  const auto isNumber = [](const Value* value) {
    return value->getType()->isFloatingPointTy() ||
           (value->getType()->isIntegerTy() && !value->getType()->isIntegerTy(1));
  };
  if (!all_of(site.args(), isNumber)) return giveUp(site.getType());
  Leaves arguments(map_range(site.args(), [&](Value* argument) { return only(argument); }));
  if (auto* checked = dyn_cast<WithOverflowInst>(&site)) {
    if (any_of(arguments, varies)) arguments = {spread(arguments[0]), spread(arguments[1])};
    Value* both = builder_.CreateBinaryIntrinsic(checked->getIntrinsicID(), arguments[0], arguments[1]);
    return {builder_.CreateExtractValue(both, 0), builder_.CreateExtractValue(both, 1)};
  }
  if (!isNumber(&site) || !site.doesNotAccessMemory()) return giveUp(site.getType());
  if (any_of(arguments, varies)) return {callForEachLane(site, arguments)};
  CallInst* made = builder_.CreateCall(site.getCalledFunction(), arguments);
  made->setAttributes(site.getAttributes());
  return {made};
}

Leaves LeafWriter::compute(Instruction& instruction) {
  llvm::Type* type = instruction.getType();
  auto* site = dyn_cast<CallInst>(&instruction);
  if (isa<ShuffleVectorInst, ExtractElementInst, InsertElementInst, ExtractValueInst, InsertValueInst>(instruction))
    return rearrange(instruction);
  if (auto* own = dyn_cast<LoadInst>(&instruction)) return load(*own);
  if (auto* own = dyn_cast<GetElementPtrInst>(&instruction); own != nullptr && isLeaf(type)) return {address(*own)};
  if (isa<BitCastInst>(instruction) && !(isLeaf(type) && isLeaf(instruction.getOperand(0)->getType())))
    return regroup(of(instruction.getOperand(0)), type);
  if (site != nullptr && !isTriviallyVectorizable(site->getIntrinsicID())) return call(*site);
  if (!isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst, CallInst>(instruction))
    return giveUp(type);
  const auto operands = to_vector(
      map_range(site != nullptr ? site->args() : instruction.operands(), [&](Value* operand) { return of(operand); }));
  Leaves all;
  for (const auto& [leaf, unused] : layoutOf(type)) {
    const auto own = [&](const Leaves& operand) { return operand[operand.size() > 1 ? all.size() : 0]; };
    all.push_back(elementwise(instruction, Leaves(map_range(operands, own)), leaf));
  }
  return all;
}

}  // namespace heddle::lower
