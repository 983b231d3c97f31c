#include <llvm/Analysis/ValueTracking.h>

#include "widen/passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// A pointer to a local variable becomes its offset in the frame.
class LocalFrame {
 public:
  explicit LocalFrame(Function& function) : function_(function), builder_(function.getContext()) {}

  bool place() {
    std::vector<Instruction*> accesses;
    for (Instruction* access : instructionsOf(function_)) {
      const auto* bulk = dyn_cast<MemIntrinsic>(access);
      const Value* address = bulk != nullptr ? bulk->getRawDest() : getLoadStorePointerOperand(access);
      if (address == nullptr) continue;
      SmallVector<const Value*> objects;
      getUnderlyingObjects(address, objects, nullptr, 0);
      if (isa<LoadInst>(access) && all_of(objects, IsaPred<Argument, LoadInst>)) continue;
      if (!all_of(objects, IsaPred<AllocaInst>) || isa<MemTransferInst>(access)) return false;
      accesses.push_back(access);
    }
    std::uint64_t size = 0;
    for (AllocaInst* variable : instructionsOf<AllocaInst>(function_)) {
      variable->replaceAllUsesWith(
          new IntToPtrInst(builder_.getInt64(size), variable->getType(), "", variable->getIterator()));
      size = alignTo(size + allocatedSize(*variable), 16);
      variable->eraseFromParent();
    }
    if (size == 0 || size > kLargestWideFrame) return size == 0;
    AllocaInst* frame = newVariable(function_, ArrayType::get(builder_.getInt8Ty(), size * kWarpSize));
    frame->setAlignment(Align(64));
    builder_.SetInsertPoint(frame->getNextNode());
    frame_ = bitsOf(builder_, frame);
    for (Instruction* access : accesses) lower(*access);
    return true;
  }

 private:
  Value* word(Value* value) { return builder_.CreateZExtOrTrunc(bitsOf(builder_, value), builder_.getInt32Ty()); }

  void lower(Instruction& access) {
    builder_.SetInsertPoint(&access);
    if (auto* fill = dyn_cast<MemSetInst>(&access)) {
      LaneCall::make(builder_, Routine::FillLocal, {}, frame_,
                     {word(fill->getRawDest()), word(fill->getLength()), word(fill->getValue())});
    } else {
      llvm::Type* type = getLoadStoreType(&access);
      const unsigned size = function_.getDataLayout().getTypeStoreSize(type);
      const auto piece = static_cast<unsigned>(MinAlign(MinAlign(getLoadStoreAlignment(&access).value(), size), 4));
      SmallVector<Value*> words;
      if (isa<StoreInst>(access)) words = wordsOf(builder_, access.getOperand(0), piece);
      for (unsigned done = 0; done < size; done += piece) {
        Value* offset = builder_.CreateAdd(word(getLoadStorePointerOperand(&access)), builder_.getInt32(done));
        if (isa<StoreInst>(access)) {
          LaneCall::make(builder_, Routine::WriteLocal, {piece}, frame_, {offset, words[done / piece]});
        } else {
          words.push_back(LaneCall::make(builder_, Routine::ReadLocal, {piece}, frame_, offset, 1).result(builder_, 0));
        }
      }
      if (isa<LoadInst>(access)) access.replaceAllUsesWith(fromWords(builder_, words, type, piece));
    }
    access.eraseFromParent();
  }

  Function& function_;
  Builder builder_;
  Value* frame_ = nullptr;
};

}  // namespace

bool makeFrame(Function& function) { return LocalFrame(function).place(); }

}  // namespace heddle::lower
