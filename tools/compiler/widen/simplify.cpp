// No pass here may drop a loop or copy a branch, because a hang must stay a hang, and lanes must meet where they did.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/native.h"
#include "widen/passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr const char* kTidy = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce";
constexpr const char* kCanonical = "lower-switch,loop-simplify,lcssa";

// Unrolling pays only where it lets an array stay in registers.
void unrollOverArrays(Function& function) {
  constexpr unsigned kMostTrips = 64;
  {
    Nesting loops(function);
    for (Loop* loop : loops.info.getLoopsInPreorder()) {
      const unsigned trips = loops.evolution.getSmallConstantMaxTripCount(loop);
      const auto countsPasses = [&](const SCEV* term) {
        return isa<SCEVAddRecExpr>(term) && cast<SCEVAddRecExpr>(term)->getLoop() == loop;
      };
      const auto indexesArray = [&](Instruction& own) {
        return isa<GetElementPtrInst>(own) && isa<AllocaInst>(getUnderlyingObject(&own)) &&
               SCEVExprContains(loops.evolution.getSCEV(&own), countsPasses);
      };
      const bool pays = trips != 0 && trips <= kMostTrips &&
                        any_of(loop->blocks(), [&](BasicBlock* block) { return any_of(*block, indexesArray); });
      LLVMContext& context = function.getContext();
      MDNode* wish =
          MDNode::get(context, MDString::get(context, pays ? "llvm.loop.unroll.full" : "llvm.loop.unroll.disable"));
      loop->setLoopID(makePostTransformationMetadata(context, nullptr, {}, wish));
    }
  }
  runPasses(function, "loop-unroll<O2;no-partial;no-peeling;no-runtime>");
}

// To constant propagation, a shuffled origin is like a part of that origin: 0 if it is always 0, and no greater.
void resolveShuffledOrigins(Function& function) {
  std::vector<CallInst*> shuffles = instructionsOf<CallInst>(function);
  erase_if(shuffles, [](const CallInst* site) { return calleeName(site) != kShuffledOrigin; });
  for (CallInst* site : shuffles) {
    Instruction* part = BinaryOperator::CreateAnd(site->getArgOperand(1), site, "", site->getNextNode());
    site->replaceUsesWithIf(part, [&](const Use& use) { return use.getUser() != part; });
  }
  runPasses(function, "sccp");
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    if (calleeName(site) != kShuffledOrigin) continue;
    if (!site->use_empty()) {
      Builder builder(site);
      auto* part = cast<Instruction>(site->user_back());
      const auto rows = to_vector_of<Value*>(drop_end(site->args()));
      part->replaceAllUsesWith(
          LaneCall::make(builder, Routine::Shuffle, {}, site->getArgOperand(rows.size()), rows, 1).result(builder, 0));
      part->eraseFromParent();
    }
    site->eraseFromParent();
  }
}

// A branch to where the engine gives up would count as one at which lanes part.
void straightenDoubts(Function& function) {
  for (BranchInst* branch : instructionsOf<BranchInst>(function)) {
    for (unsigned side = 0; side < 2 && branch->isConditional(); ++side) {
      BasicBlock* doomed = branch->getSuccessor(side);
      const Instruction* last = doomed->getTerminator()->getPrevNode();
      const std::optional<LaneCall> leave = last != nullptr ? LaneCall::of(last) : std::nullopt;
      if (!isa<UnreachableInst>(doomed->getTerminator()) || !leave || leave->routine() != Routine::Leave) continue;
      Builder builder(branch);
      LaneCall::leaveIf(builder, side == 0 ? branch->getCondition() : builder.CreateNot(branch->getCondition()),
                        constantOperand<Reason>(*last, LaneCall::kArgument).value_or(Reason::Feature));
      branch->setCondition(builder.getInt1(side != 0));
      break;
    }
  }
}

// An address as two sums.
class Terms {
 public:
  Terms(Builder& builder, const Divergence& divergence) : builder_(builder), divergence_(divergence) {}

  void add(Value* term, std::uint64_t factor = 1, unsigned depth = 0) {
    using namespace PatternMatch;
    constexpr unsigned kDeepest = 12;
    Value* left = nullptr;
    Value* right = nullptr;
    std::uint64_t constant = 0;
    const DataLayout& layout = builder_.GetInsertBlock()->getDataLayout();
    const bool varies = divergence_.varies(term);
    if (!varies || depth++ == kDeepest || layout.getTypeSizeInBits(term->getType()) != 64) {
      Value*& sum = varies ? own : common;
      Value* whole = builder_.CreateSExtOrTrunc(bitsOf(builder_, term), builder_.getInt64Ty());
      sum = builder_.CreateAdd(sum, builder_.CreateMul(whole, builder_.getInt64(factor)));
      if (varies) parts.emplace_back(whole, factor);
    } else if (auto* element = dyn_cast<GetElementPtrInst>(term)) {
      MapVector<Value*, APInt> indices;
      APInt fixed(64, 0);
      element->collectOffset(layout, 64, indices, fixed);
      add(element->getPointerOperand(), factor, depth);
      add(builder_.getInt(fixed), factor, depth);
      for (const auto& [index, stride] : indices) add(index, factor * stride.getZExtValue(), depth);
    } else if (match(term, m_AddLike(m_Value(left), m_Value(right)))) {
      add(left, factor, depth);
      add(right, factor, depth);
    } else if (match(term, m_Mul(m_Value(left), m_ConstantInt(constant)))) {
      add(left, factor * constant, depth);
    } else if (match(term, m_Shl(m_Value(left), m_ConstantInt(constant)))) {
      add(left, factor << constant % 64, depth);
    } else if (auto* cast = dyn_cast<CastInst>(term); cast != nullptr &&
                                                      isa<PtrToIntInst, IntToPtrInst, AddrSpaceCastInst>(cast) &&
                                                      layout.getTypeSizeInBits(cast->getSrcTy()) == 64) {
      add(cast->getOperand(0), factor, depth);
    } else {
      add(term, factor, kDeepest);
    }
  }

 private:
  Builder& builder_;
  const Divergence& divergence_;

 public:
  Value* common = builder_.getInt64(0);
  Value* own = builder_.getInt64(0);
  SmallVector<std::pair<Value*, std::uint64_t>> parts;  // of that, with their factors
};

void partAddresses(Function& function) {
  const Divergence divergence(function);
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    const std::optional<LaneCall> call = LaneCall::of(site);
    if (!call || !call->isAccess()) continue;
    Builder builder(site);
    Terms terms(builder, divergence);
    terms.add(site->getArgOperand(LaneCall::kArgument));
    const bool isNear = ComputeNumSignBits(terms.own, function.getDataLayout()) > 32;
    site->setArgOperand(LaneCall::kArgument, terms.common);
    site->setArgOperand(LaneCall::kFirstRow, isNear ? builder.CreateTrunc(terms.own, builder.getInt32Ty()) : terms.own);
    if (isNear || terms.parts.size() != 1) continue;
    const auto [index, stride] = terms.parts.front();
    const auto* extension = dyn_cast<CastInst>(index);
    if (!isa<SExtInst, ZExtInst>(index) || !extension->getSrcTy()->isIntegerTy(32) || !isPowerOf2_64(stride) ||
        stride > 128)
      continue;
    PortWord port = call->port();
    port.strideLog = std::countr_zero(stride);
    port.isUnsigned = isa<ZExtInst>(index) ? 1 : 0;
    site->setArgOperand(LaneCall::kPort, builder.getInt32(std::bit_cast<std::uint32_t>(port)));
    site->setArgOperand(LaneCall::kFirstRow, extension->getOperand(0));
  }
}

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
      variable->replaceAllUsesWith(new IntToPtrInst(builder_.getInt64(size), variable->getType(), "", variable));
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

void dropIdleDoubts(Function& function) {
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    const std::optional<LaneCall> call = LaneCall::of(site);
    if (call && call->routine() == Routine::Leave && constantOperand<bool>(*site, LaneCall::kFirstRow) == false)
      site->eraseFromParent();
  }
}

}  // namespace

bool simplifyLanes(Function& function) {
  constexpr unsigned kLargest = 50000;  // instructions; their spills fit a warp's stack
  runPasses(function, "lower-expect,sroa,sccp,simplifycfg");
  dropIdleDoubts(function);
  runPasses(function, kTidy);
  for (unsigned round = 0; round < 3 && !instructionsOf<AllocaInst>(function).empty(); ++round) {
    runPasses(function, "loop(loop-rotate)");
    unrollOverArrays(function);
    runPasses(function, kTidy);
  }
  resolveShuffledOrigins(function);
  runPasses(function, kTidy);
  straightenDoubts(function);
  dropIdleDoubts(function);
  runPasses(function, std::string("simplifycfg,") + kCanonical);
  ReversePostOrderTraversal<const Function*> order(&function);
  if (function.getInstructionCount() > kLargest ||
      containsIrreducibleCFG<const BasicBlock*>(order, Nesting(function).info))
    return false;
  partAddresses(function);
  runPasses(function, std::string(kTidy) + ",loop-mssa(licm)," + kCanonical);
  return LocalFrame(function).place();
}

}  // namespace heddle::lower
