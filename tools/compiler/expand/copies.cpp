#include <llvm/IR/IntrinsicInst.h>

#include "expand/expand.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr std::uint64_t kLargestUnrolledCopy = 64;

void expandBulk(MemIntrinsic& bulk) {
  Builder builder(&bulk);
  auto* copy = dyn_cast<MemTransferInst>(&bulk);
  const auto* length = dyn_cast<ConstantInt>(bulk.getLength());
  const Align toAlignment = bulk.getDestAlign().valueOrOne();
  const Align fromAlignment = copy != nullptr ? copy->getSourceAlign().valueOrOne() : toAlignment;
  const MDNode* given = bulk.getMetadata(kUnitMark);
  const std::uint64_t unit =
      std::min({toAlignment.value(), fromAlignment.value(),
                given != nullptr ? mdconst::extract<ConstantInt>(given->getOperand(0))->getZExtValue() : 16});
  if (length != nullptr && !isa<MemMoveInst>(bulk) &&
      length->getZExtValue() <= std::min(kLargestUnrolledCopy, 16 * unit)) {
    // The pieces of one vector are all loaded before any is stored, so that wide code can join them again.
    SmallVector<std::pair<std::uint64_t, Value*>> loaded;
    const auto at = [&](Value* base, std::uint64_t done) {
      return builder.CreateConstGEP1_64(builder.getInt8Ty(), base, done);
    };
    const auto alignmentOf = [&](Align whole, std::uint64_t done, const Value* value) {
      return given != nullptr ? commonAlignment(whole, done) : Align(value->getType()->getIntegerBitWidth() / 8);
    };
    for (std::uint64_t done = 0, size = 0; done < length->getZExtValue(); done += size) {
      size = std::min(unit, bit_floor(length->getZExtValue() - done));
      IntegerType* type = builder.getIntNTy(8 * size);
      Value* value = copy != nullptr
                         ? builder.CreateAlignedLoad(
                               type, at(copy->getRawSource(), done),
                               given != nullptr ? commonAlignment(fromAlignment, done) : Align(size), bulk.isVolatile())
                         : builder.CreateMul(builder.CreateZExt(bulk.getArgOperand(1), type),
                                             builder.getInt(APInt::getSplat(8 * size, APInt(8, 1))));
      loaded.emplace_back(done, value);
      if (given != nullptr && done + size < length->getZExtValue()) continue;
      for (const auto& [place, piece] : std::exchange(loaded, {}))
        builder.CreateAlignedStore(piece, at(bulk.getRawDest(), place), alignmentOf(toAlignment, place, piece),
                                   bulk.isVolatile());
    }
  } else {
    const bool words = unit >= 4 && length != nullptr && length->getZExtValue() % 4 == 0;
    const std::string helper = isa<MemMoveInst>(bulk)
                                   ? "move"
                                   : std::string(copy != nullptr ? "copy_" : "fill_") +
                                         (words                                                  ? "words"
                                          : length != nullptr && length->getZExtValue() % 4 != 0 ? "bytes"
                                                                                                 : "any");
    inlineCall(*call(builder, "__heddle_" + helper, builder.getVoidTy(),
                     {bulk.getRawDest(), bulk.getArgOperand(1), bulk.getLength()}));
  }
  bulk.eraseFromParent();
}

// Leaves no access of a whole struct, or of more than 16 bytes.
void splitAccess(Instruction& access) {
  llvm::Type* type = getLoadStoreType(&access);
  const DataLayout& layout = access.getDataLayout();
  auto* vector = dyn_cast<FixedVectorType>(type);
  if (!type->isAggregateType() && (vector == nullptr || layout.getTypeStoreSize(type) <= 16)) return;
  Builder builder(&access);
  const unsigned count = vector != nullptr    ? vector->getNumElements()
                         : type->isStructTy() ? type->getStructNumElements()
                                              : type->getArrayNumElements();
  Value* whole = Constant::getNullValue(type);
  for (unsigned i = 0; i < count; ++i) {
    llvm::Type* part = GetElementPtrInst::getTypeAtIndex(type, i);
    const std::uint64_t offset = layout.getIndexedOffsetInType(type, {builder.getInt32(0), builder.getInt32(i)});
    Value* address = builder.CreateConstGEP1_64(builder.getInt8Ty(), getLoadStorePointerOperand(&access), offset);
    const Align alignment = commonAlignment(getLoadStoreAlignment(&access), offset);
    Instruction* piece = nullptr;
    if (isa<StoreInst>(access)) {
      Value* value = access.getOperand(0);
      piece = builder.CreateAlignedStore(
          vector != nullptr ? builder.CreateExtractElement(value, i) : builder.CreateExtractValue(value, i), address,
          alignment, access.isVolatile());
    } else {
      piece = builder.CreateAlignedLoad(part, address, alignment, access.isVolatile());
      whole =
          vector != nullptr ? builder.CreateInsertElement(whole, piece, i) : builder.CreateInsertValue(whole, piece, i);
    }
    splitAccess(*piece);
  }
  if (isa<LoadInst>(access)) access.replaceAllUsesWith(whole);
  access.eraseFromParent();
}

}  // namespace

void expandCopies(Function& function) {
  for (MemIntrinsic* bulk : instructionsOf<MemIntrinsic>(function)) {
    if (!marksUnset(bulk)) expandBulk(*bulk);
  }
  for (Instruction* instruction : instructionsOf(function)) {
    if (isa<LoadInst, StoreInst>(instruction)) splitAccess(*instruction);
  }
}

}  // namespace heddle::lower
