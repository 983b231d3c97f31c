// All memory that wide code reads is set, or the engine gives up. So only local variables can be unset, and most of
// what follows unset values folds away.
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/native.h"
#include "widen/passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

using __heddle::Register;

std::uint32_t importNumber(const Value* global) {
  std::uint32_t number = 0;
  global->getName().rsplit('.').second.getAsInteger(10, number);
  return number;
}

AccessShape shapeOf(const CallInst& access) {
  return std::bit_cast<AccessShape>(
      constantOperand<std::uint32_t>(*cast<User>(access.getArgOperand(2)), 0).value_or(0));
}

class LaneLowering {
 public:
  LaneLowering(Function& function, const Dim& block)
      : function_(function), block_(block), builder_(function.getContext()) {
    carried_ = newVariable(function, ArrayType::get(builder_.getInt8Ty(), sizeof(Unset)));
  }

  void run() {
    resolveImports();
    std::vector<std::pair<WeakVH, Reason>> doubts;
    for (CallInst* site : instructionsOf<CallInst>(function_)) {
      builder_.SetInsertPoint(site);
      Function& callee = *site->getCalledFunction();
      if (lower(*site)) {
        site->eraseFromParent();
      } else if (!callee.isIntrinsic() && (isMathCall(site) || hasTrait(site, kPure))) {
        callee.setDoesNotAccessMemory();
        callee.setWillReturn();
      } else if (!callee.isIntrinsic()) {
        const Hook hook = hookOf(site);
        doubts.emplace_back(site, hook == Hook::fast_unset_decides_  ? Reason::Unset
                                  : hook == Hook::sim_outside_local_ ? Reason::Stray
                                                                     : Reason::Feature);
      }
    }
    for (const auto& [site, reason] : doubts) {
      if (site == nullptr) continue;
      BasicBlock* block = cast<Instruction>(site)->getParent();
      const bool exits = hookOf(site) == Hook::sim_exit_;
      changeToUnreachable(cast<Instruction>(site));
      builder_.SetInsertPoint(block->getTerminator());
      if (exits) {
        builder_.CreateRetVoid();
        block->back().eraseFromParent();
      } else {
        LaneCall::leaveIf(builder_, builder_.getTrue(), reason);
      }
    }
  }

 private:
  Value* fixed(llvm::Type* type, Value* address) {
    LoadInst* load = builder_.CreateLoad(type, address);
    load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder_.getContext(), {}));
    return load;
  }
  Value* field(llvm::Type* type, std::size_t offset) {
    return fixed(type, fieldOf(builder_, function_.getArg(0), offset));
  }
  Value* sharedBase() { return field(builder_.getInt64Ty(), offsetof(WideWarp, shared)); }
  Value* carried(std::size_t offset) { return fieldOf(builder_, carried_, offset); }
  void clear(Value* unset, unsigned count) {
    builder_.CreateMemSet(unset, builder_.getInt8(0), count * sizeof(Unset), Align(1));
  }
  Value* carriedOrigin() { return builder_.CreateLoad(builder_.getInt32Ty(), carried(offsetof(Unset, origin))); }
  void requireSet(Value* origin) { LaneCall::leaveIf(builder_, builder_.CreateIsNotNull(origin), Reason::Unset); }
  static PortWord portOf(const CallInst& site) { return {importNumber(site.getArgOperand(0))}; }

  // Any number will do for a site's, because no origin is ever looked up.
  void resolveImports() {
    for (GlobalVariable& global : function_.getParent()->globals()) {
      convertUsersOfConstantsToInstructions({&global});
      builder_.SetInsertPoint(firstStatement(function_));
      if (global.getName().starts_with(kVariablePrefix)) {
        Value* imports = field(builder_.getPtrTy(), offsetof(WideWarp, imports));
        global.replaceAllUsesWith(
            fixed(builder_.getPtrTy(), fieldOf(builder_, imports, importNumber(&global) * sizeof(void*))));
        continue;
      }
      for (User* user : to_vector(global.users())) {
        if (isa<LoadInst>(user)) user->replaceAllUsesWith(Constant::getNullValue(user->getType()));
      }
    }
    for (LoadInst* load : instructionsOf<LoadInst>(function_)) {
      const auto* from = dyn_cast<LoadInst>(load->getPointerOperand()->stripInBoundsConstantOffsets());
      if (from != nullptr && from->hasMetadata(LLVMContext::MD_invariant_load))
        load->copyMetadata(*from, LLVMContext::MD_invariant_load);
    }
  }

  Value* stored(Register name) {
    return field(builder_.getInt32Ty(),
                 offsetof(WideWarp, registers) + sizeof(std::uint32_t) * static_cast<unsigned>(name));
  }

  Value* read(Register name) {
    const unsigned axis = static_cast<unsigned>(name) % 3;
    if (name >= Register::BlockDimX && name <= Register::BlockDimZ) return builder_.getInt32(block_[axis]);
    if (name == Register::Warp)
      return builder_.CreateAnd(stored(name), std::bit_ceil(divideCeil(volume(block_), kWarpSize)) - 1);
    if (name == Register::Lane) {
      CallInst* number = call(builder_, kLaneNumber, builder_.getInt32Ty(), {});
      number->getCalledFunction()->setDoesNotAccessMemory();
      number->getCalledFunction()->setWillReturn();
      number->getCalledFunction()->setSpeculatable();
      return builder_.CreateAnd(number, kWarpSize - 1);
    }
    if (name > Register::ThreadZ) return stored(name);
    if (block_[axis] == 1) return builder_.getInt32(0);
    // What whole warps share is computed from the warp's number alone, so that it is seen not to vary.
    const unsigned below = axis == 0 ? 1 : axis == 1 ? block_[0] : block_[0] * block_[1];
    Value* rank = builder_.CreateShl(read(Register::Warp), std::countr_zero(kWarpSize));
    if (below % kWarpSize != 0) rank = builder_.CreateOr(rank, read(Register::Lane));
    Value* index = builder_.CreateUDiv(rank, builder_.getInt32(below));
    return std::uint64_t{below} * block_[axis] == volume(block_)
               ? index
               : builder_.CreateURem(index, builder_.getInt32(block_[axis]));
  }

  SmallVector<Value*> access(CallInst& site, Routine first, ArrayRef<Value*> words) {
    const auto [size, alignment, kin, unused] = shapeOf(site);
    const unsigned piece = shapeOf(site).piece();
    const unsigned rows = divideCeil(piece, 4);
    SmallVector<Value*> results;
    for (unsigned done = 0; done < size; done += piece) {
      SmallVector<Value*> operands{builder_.getInt32(0)};
      if (first != Routine::Read)
        append_range(operands, first == Routine::Write ? words.slice(std::size_t{done} / piece * rows, rows) : words);
      PortWord port = portOf(site);
      port.routine = kin;
      port.alignmentLog = std::countr_zero(done == 0 ? unsigned{alignment} : piece);
      const LaneCall made = LaneCall::make(builder_, sized(first, piece), port,
                                           builder_.CreateAdd(site.getArgOperand(1), builder_.getInt64(done)), operands,
                                           first != Routine::Write ? rows : 0);
      for (unsigned i = 0; first != Routine::Write && i < rows; ++i) results.push_back(made.result(builder_, i));
    }
    return results;
  }

  void loadOrStore(CallInst& site) {
    const unsigned bytes = std::min(shapeOf(site).piece(), 4U);
    // A value that nothing needs has gone, but its access is still checked.
    auto* user = site.use_empty() ? nullptr : cast<Instruction>(site.user_back());
    if (hookOf(&site) == Hook::fast_read_) {
      clear(site.getArgOperand(3), 2);
      const SmallVector<Value*> words = access(site, Routine::Read, {});
      if (user == nullptr) return;
      user->replaceAllUsesWith(fromWords(builder_, words, user->getType(), bytes));
    } else {
      requireSet(site.getArgOperand(7));
      builder_.SetInsertPoint(user);
      access(site, Routine::Write, wordsOf(builder_, user->getOperand(0), bytes));
    }
    user->eraseFromParent();
  }

  Value* atomic(CallInst& site) {
    SmallVector<Value*> words = wordsOf(builder_, site.getArgOperand(5));
    append_range(words, wordsOf(builder_, site.getArgOperand(6)));
    return fromWords(builder_, access(site, Routine::Atomic, words), builder_.getInt64Ty());
  }

  Value* ballot(Value* members, Value* vote) {
    return LaneCall::make(builder_, Routine::Ballot, {}, nullptr,
                          {members, builder_.CreateZExt(vote, builder_.getInt32Ty())}, 1)
        .result(builder_, 0);
  }

  Value* shuffle(WarpOp op, Value* members, Value* value, Value* argument) {
    SmallVector<Value*> rows{members, builder_.CreateTrunc(value, builder_.getInt32Ty())};
    append_range(rows, wordsOf(builder_, argument));
    const LaneCall made = LaneCall::make(builder_, Routine::Shuffle, {}, tag(builder_, op), rows, 2);
    rows[1] = carriedOrigin();
    rows.push_back(tag(builder_, op));
    Value* origin = pinnedCall(builder_, kShuffledOrigin, builder_.getInt32Ty(), rows);
    builder_.CreateStore(origin, carried(offsetof(Unset, origin)));
    builder_.CreateStore(
        builder_.CreateSelect(builder_.CreateIsNull(origin), builder_.getInt64(0), builder_.getInt64(~0U)), carried_);
    Value* inRange =
        builder_.CreateShl(builder_.CreateAnd(made.result(builder_, 1), 1), std::countr_zero(kShuffleInRange) - 32);
    return fromWords(builder_, {made.result(builder_, 0), inRange}, builder_.getInt64Ty());
  }

  void requireConverged(Value* value) {
    Value* lanes = pinnedCall(builder_, kActiveLanes, builder_.getInt32Ty(), {});
    LaneCall::leaveIf(builder_, builder_.CreateIsNotNull(builder_.CreateNot(lanes)), Reason::Rule);
    if (isa<Constant>(value)) return;
    SmallVector<Value*> rows{lanes};
    append_range(rows, wordsOf(builder_, value));
    Value* alike =
        LaneCall::make(builder_, Routine::Collective, {}, tag(builder_, WarpOp::MatchAll), rows, 1).result(builder_, 0);
    LaneCall::leaveIf(builder_, builder_.CreateIsNull(alike), Reason::Rule);
  }

  // Null for a named barrier.
  Value* warpOp(CallInst& site) {
    using enum WarpOp;
    const WarpOp op = constantOperand<WarpOp>(site, 1).value_or(BarrierSync);
    Value* members = site.getArgOperand(2);
    Value* value = site.getArgOperand(3);
    if (op >= BarrierSync) return nullptr;
    if (op >= ShuffleIndex && op <= ShuffleXor) return shuffle(op, members, value, site.getArgOperand(4));
    requireSet(carriedOrigin());
    clear(carried_, 1);
    Value* yes = builder_.CreateIsNotNull(value);
    const auto nobody = [&](Value* vote) { return builder_.CreateIsNull(ballot(members, vote)); };
    switch (op) {
      case Sync: LaneCall::make(builder_, Routine::SyncWarp, {}, nullptr, members); return builder_.getInt64(0);
      case MultiplyTiles:
        LaneCall::make(builder_, Routine::Multiply, {}, site.getArgOperand(4));
        return builder_.getInt64(0);
      case ActiveMask: return pinnedCall(builder_, kActiveLanes, builder_.getInt32Ty(), {});
      case Meet: return ballot(members, builder_.getFalse());
      case Ballot: return ballot(members, yes);
      case All: return nobody(builder_.CreateNot(yes));
      case Any: return builder_.CreateNot(nobody(yes));
      case Uniform: {
        Value* noneFor = nobody(yes);
        return builder_.CreateOr(noneFor, nobody(builder_.CreateNot(yes)));
      }
      default: {
        SmallVector<Value*> rows{members};
        append_range(rows, wordsOf(builder_, value));
        return LaneCall::make(builder_, Routine::Collective, {}, tag(builder_, op), rows, 1).result(builder_, 0);
      }
    }
  }

  Value* barrierVote(CallInst& site) {
    const LaneCall made = LaneCall::make(builder_, Routine::Vote, portOf(site), nullptr, site.getArgOperand(2), 2);
    Value* votes = made.result(builder_, 0);
    const std::optional<BarrierVote> kind = constantOperand<BarrierVote>(site, 1);
    if (kind == BarrierVote::Count) return votes;
    return kind == BarrierVote::And ? builder_.CreateICmpEQ(votes, made.result(builder_, 1))
                                    : builder_.CreateIsNotNull(votes);
  }

  SmallVector<Value*> rowsOf(const CallInst& site, ArrayRef<unsigned> operands) {
    SmallVector<Value*> rows;
    for (const unsigned operand : operands) append_range(rows, wordsOf(builder_, site.getArgOperand(operand)));
    return rows;
  }

  // False if it is no hook that wide code has.
  bool lower(CallInst& site) {
    const auto operand = [&](unsigned index) { return site.getArgOperand(index); };
    const auto gives = [&](Value* value) {
      if (value == nullptr) return false;
      site.replaceAllUsesWith(value->getType() == site.getType() || site.getType()->isPointerTy()
                                  ? builder_.CreateBitOrPointerCast(value, site.getType())
                                  : builder_.CreateZExt(value, site.getType()));
      return true;
    };
    const auto calls = [&](Routine routine, PortWord port, Value* argument, ArrayRef<Value*> rows = {}) {
      return LaneCall::make(builder_, routine, port, argument, rows).site != nullptr;
    };
    switch (hookOf(&site)) {
      case Hook::fast_read_:
      case Hook::fast_write_: return loadOrStore(site), true;
      case Hook::fast_atomic_: return gives(atomic(site));
      case Hook::register_: {
        const std::optional<Register> name = constantOperand<Register>(site, 0);
        return name && gives(read(*name));
      }
      case Hook::fast_shared_base_: return gives(sharedBase());
      case Hook::fast_slot_size_: return gives(builder_.getInt64(kSharedStride));
      case Hook::shared_pointer_:
        return gives(builder_.CreateAdd(
            sharedBase(),
            builder_.CreateZExt(builder_.CreateAnd(operand(0), kSharedStride - 1), builder_.getInt64Ty())));
      case Hook::cluster_pointer_:
        return gives(builder_.CreateAdd(sharedBase(), builder_.CreateZExt(operand(0), builder_.getInt64Ty())));
      case Hook::shared_address_:
        return gives(builder_.CreateTrunc(
            builder_.CreateAnd(builder_.CreateSub(bitsOf(builder_, operand(0)), sharedBase()), kSharedStride - 1),
            site.getType()));
      case Hook::fast_carried_: return gives(carried_);
      case Hook::fast_step_: return gives(builder_.getFalse());
      case Hook::sim_unset_chooses_: return gives(builder_.CreateAnd(operand(1), ~kOnlyCopied));
      case Hook::fast_fill_origins_:
        builder_.CreateMemSet(operand(0),
                              builder_.CreateSExt(builder_.CreateIsNotNull(operand(2)), builder_.getInt8Ty()),
                              builder_.CreateMul(operand(1), builder_.getInt64(sizeof(Origin))), Align(sizeof(Origin)));
        return true;
      // The wide engine takes no order from a fence, and runs no launch that has a primary.
      case Hook::fast_loop_:
      case Hook::fast_changed_:
      case Hook::sim_fence_:
      case Hook::sim_proxy_fence_:
      case Hook::sim_sleep_:
      case Hook::sim_await_primary_:
      case Hook::sim_admit_dependent_: return true;
      case Hook::fast_require_: return LaneCall::leaveIf(builder_, builder_.CreateNot(operand(1)), Reason::Rule), true;
      case Hook::sim_converge_: return requireConverged(operand(1)), true;
      case Hook::sim_poll_: return calls(Routine::Poll, {}, nullptr);
      case Hook::fast_barrier_:
      case Hook::sim_barrier_anywhere_: return calls(Routine::Barrier, portOf(site), nullptr);
      case Hook::sim_barrier_vote_: return gives(barrierVote(site));
      case Hook::sim_warp_: return gives(warpOp(site));
      case Hook::sim_tile_put_:
        return requireSet(carriedOrigin()), calls(Routine::PutTile, {}, operand(0), rowsOf(site, {1, 2, 3}));
      case Hook::sim_tile_get_: {
        const LaneCall made = LaneCall::make(builder_, Routine::GetTile, {}, nullptr, rowsOf(site, {0, 1}), 2);
        clear(carried_, 1);
        return gives(fromWords(builder_, {made.result(builder_, 0), made.result(builder_, 1)}, site.getType()));
      }
      case Hook::sim_async_copy_: return calls(Routine::CopyAsync, portOf(site), operand(3), rowsOf(site, {1, 2, 4}));
      case Hook::sim_async_commit_: return calls(Routine::CommitAsync, {}, nullptr);
      case Hook::sim_async_wait_: return calls(Routine::WaitAsync, {}, operand(1));
      default: return false;
    }
  }

  Function& function_;
  const Dim block_;
  Builder builder_;
  AllocaInst* carried_;
};

void inlineMath(Unit& unit, Function& function) {
  const std::vector<CallInst*> calls = instructionsOf<CallInst>(function);
  const auto standIn = [](const CallInst* site) { return ("__wide" + calleeName(site)).str(); };
  for (const CallInst* site : calls) {
    if (site->doesNotAccessMemory() && !isa<IntrinsicInst>(site))
      unit.module.getOrInsertFunction(standIn(site), site->getFunctionType());
  }
  linkLibrary(unit, "wide_math.bc");
  for (CallInst* site : calls) {
    Function* callee = unit.module.getFunction(standIn(site));
    if (callee == nullptr || callee->isDeclaration()) continue;
    site->setCalledFunction(callee);
    InlineFunctionInfo unused;
    InlineFunction(*site, unused);
  }
}

}  // namespace

void lowerToLanes(Unit& unit, Function& function, const Dim& block) {
  LaneLowering(function, block).run();
  inlineMath(unit, function);
}

}  // namespace heddle::lower
