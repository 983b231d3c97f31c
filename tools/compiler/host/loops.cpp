// Most of the host's loops touch only its own memory. Such a loop gets a second copy with no guards, and one test
// before it chooses between the two.
//
// An index does not lead from the host's memory into the device's windows, so it is enough to test each pointer that
// the loop starts from. The loop calls nothing that could register memory or leave poison.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "passes.h"
#include "watch.h"

namespace heddle::lower {

using namespace llvm;

namespace {

constexpr std::size_t kLargestCopied = 1500;  // instructions
constexpr unsigned kDeepestCall = 2;

bool keepsToItself(const Instruction& instruction, unsigned depth = 0) {
  if (instruction.isVolatile() || instruction.isAtomic() || isa<InvokeInst, IndirectBrInst, CallBrInst>(instruction))
    return false;
  const auto* site = dyn_cast<CallInst>(&instruction);
  if (site == nullptr) return true;
  const Function* callee = site->getCalledFunction();
  if (callee == nullptr || site->cannotDuplicate()) return false;
  if (callee->isDeclaration()) {
    constexpr std::array<StringLiteral, 5> kDraws{"rand", "rand_r", "random", "drand48", "lrand48"};
    return callee->isIntrinsic() || site->onlyReadsMemory() || site->onlyWritesMemory() ||
           is_contained(kDraws, callee->getName());
  }
  return depth < kDeepestCall && !callee->isInterposable() && callee->getInstructionCount() <= kLargestCopied &&
         all_of(
             *callee,
             [&](const BasicBlock& block) {
               return all_of(block, [&](const Instruction& own) { return keepsToItself(own, depth + 1); });
             });
}

void chooseLoops(Loop& loop, SmallVector<Loop*>& chosen) {
  std::size_t size = 0;
  bool accesses = false;
  const bool isPlain = all_of(loop.blocks(), [&](const BasicBlock* block) {
    size += block->size();
    accesses = accesses || any_of(*block, [](const Instruction& own) { return isa<LoadInst, StoreInst>(own); });
    return size <= kLargestCopied && all_of(*block, [](const Instruction& own) { return keepsToItself(own); });
  });
  if (isPlain && accesses) return chosen.push_back(&loop);
  for (Loop* inner : loop) chooseLoops(*inner, chosen);
}

// Adds the pointers from before the loop that this one is derived from. False if it may come from elsewhere.
bool findStarts(const Loop& loop, Value* pointer, SetVector<Value*>& starts) {
  SetVector<Value*> sources;
  sources.insert(pointer);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    Value* source = sources[i];
    if (isa<ConstantPointerNull>(source) || !source->getType()->isPointerTy()) return false;
    if (loop.isLoopInvariant(source)) continue;
    auto& user = *cast<Instruction>(source);
    if (!isa<GetElementPtrInst, PHINode, SelectInst>(user)) return false;
    for (Value* operand : user.operands()) {
      if (operand->getType()->isPtrOrPtrVectorTy()) sources.insert(operand);
    }
  }
  for (Value* source : sources) {
    if (loop.isLoopInvariant(source)) starts.insert(source);
  }
  return true;
}

void copyLoop(const Loop& loop, DenseSet<const Instruction*>& unguarded) {
  Function& function = *loop.getHeader()->getParent();
  ValueToValueMapTy copies;
  SmallVector<BasicBlock*> blocks;
  SetVector<Value*> starts;
  for (BasicBlock* block : loop.blocks()) {
    copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", &function));
    for (Instruction& access : *block) {
      if (isa<LoadInst, StoreInst>(access) && findStarts(loop, getLoadStorePointerOperand(&access), starts))
        unguarded.insert(cast<Instruction>(copies[&access]));
    }
  }
  remapInstructionsInBlocks(blocks, copies);
  SmallVector<BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);
  for (BasicBlock* exit : exits) {
    for (PHINode& phi : exit->phis()) {
      for (unsigned i = 0, count = phi.getNumIncomingValues(); i < count; ++i) {
        if (!loop.contains(phi.getIncomingBlock(i))) continue;
        Value* own = copies.lookup(phi.getIncomingValue(i));
        phi.addIncoming(own != nullptr ? own : phi.getIncomingValue(i),
                        cast<BasicBlock>(copies[phi.getIncomingBlock(i)]));
      }
    }
  }
  Instruction* entry = loop.getLoopPreheader()->getTerminator();
  Builder builder(entry);
  Value* matters = builder.CreateOr(
      builder.CreateIsNotNull(watchField(builder, builder.getInt64Ty(), offsetof(HostWatch, registeredSize))),
      builder.CreateIsNotNull(watchField(builder, builder.getInt32Ty(), offsetof(HostWatch, hasPoison))));
  for (Value* start : starts)
    matters = builder.CreateOr(matters, isInWindow(builder, builder.CreateFreeze(bitsOf(builder, start))));
  builder.CreateCondBr(matters, loop.getHeader(), blocks.front());
  entry->eraseFromParent();
}

}  // namespace

DenseSet<const Instruction*> copyLoopsWithoutGuards(Function& function) {
  DenseSet<const Instruction*> unguarded;
  if (function.hasOptNone()) return unguarded;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<Loop*> chosen;
  for (Loop* loop : loops) chooseLoops(*loop, chosen);
  erase_if(chosen, [&](Loop* loop) {
    return loop->getLoopPreheader() == nullptr &&
           InsertPreheaderForLoop(loop, &dominators, &loops, nullptr, false) == nullptr;
  });
  for (Loop* loop : chosen) formLCSSARecursively(*loop, dominators, &loops, nullptr);
  for (const Loop* loop : chosen) copyLoop(*loop, unguarded);
  return unguarded;
}

}  // namespace heddle::lower
