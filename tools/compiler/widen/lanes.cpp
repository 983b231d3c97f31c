// All memory that wide code reads is set, or the engine gives up, but at the sites that its variant names. So most of
// what follows unset values folds away.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "abi/async_proxy.h"
#include "ir/native.h"
#include "widen/calls.h"
#include "widen/warpgroups.h"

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

// Names the site that the hook takes first, if it takes one.
SiteWord siteWordOf(const CallInst& site) {
  const Value* first = site.arg_empty() ? nullptr : dyn_cast<GlobalVariable>(site.getArgOperand(0));
  return {first != nullptr && first->getName().starts_with(kSitePrefix) ? importNumber(first) : 0};
}

// For a hook that wide code lacks.
Reason reasonFor(Hook hook) {
  switch (hook) {
    case Hook::sim_unset_parameter_:
    case Hook::fast_unset_decides_: return Reason::Unset;
    case Hook::sim_derived_:
    case Hook::sim_outside_array_:
    case Hook::sim_overflow_:
    case Hook::sim_uses_overflow_:
    case Hook::sim_outside_local_: return Reason::Stray;
    case Hook::sim_broken_rule_: return Reason::Rule;
    case Hook::sim_printf_: return Reason::Printf;
    case Hook::sim_malloc_:
    case Hook::sim_free_: return Reason::RareMemory;
    case Hook::sim_trap_:
    case Hook::sim_assert_:
    case Hook::sim_unreachable_:
    case Hook::sim_division_by_zero_: return Reason::Fails;
    case Hook::sim_launch_:
    case Hook::sim_nested_copy_:
    case Hook::sim_nested_fill_:
    case Hook::sim_nested_event_:
    case Hook::sim_new_stream_:
    case Hook::sim_device_fact_:
    case Hook::sim_set_condition_:
    case Hook::sim_last_error_: return Reason::Runtime;
    default: return Reason::Feature;
  }
}

class LaneLowering {
 public:
  LaneLowering(Function& function, const WideVariant& variant, bool isKernel)
      : function_(function), variant_(variant), isKernel_(isKernel), builder_(function.getContext()) {
    const std::uint64_t size = kCarriedPieces * sizeof(Unset);
    carried_ = newVariable(function, ArrayType::get(builder_.getInt8Ty(), size));
    texel_ = newVariable(function, ArrayType::get(builder_.getInt32Ty(), 4));
    builder_.SetInsertPoint(firstStatement(function));
    clear(carried_, kCarriedPieces);
    if (isKernel && WarpgroupLowering::isNeededBy(function)) warpgroups_.emplace(function, builder_);
  }

  void run() {
    resolveImports();
    std::vector<std::pair<WeakVH, Reason>> doubts;
    for (CallInst* site : instructionsOf<CallInst>(function_)) {
      builder_.SetInsertPoint(site);
      Function& callee = *site->getCalledFunction();
      if (LaneCall::of(site)) continue;
      if (!isKernel_ && needsKernel(*site)) {
        doubts.emplace_back(site, Reason::Call);
      } else if (lower(*site)) {
        site->eraseFromParent();
      } else if (!callee.isIntrinsic() && (isMathCall(site) || hasTrait(site, kPure))) {
        callee.setDoesNotAccessMemory();
        callee.setWillReturn();
      } else if (!callee.isIntrinsic()) {
        doubts.emplace_back(site, reasonFor(hookOf(site)));
      }
    }
    for (const auto& [site, reason] : doubts) {
      if (site == nullptr) continue;
      BasicBlock* block = cast<Instruction>(site)->getParent();
      const bool exits = isKernel_ && hookOf(site) == Hook::sim_exit_;
      const SiteWord siteWord = siteWordOf(*cast<CallInst>(site));
      changeToUnreachable(cast<Instruction>(site));
      builder_.SetInsertPoint(block->getTerminator());
      if (exits) {
        builder_.CreateRetVoid();
        block->back().eraseFromParent();
      } else {
        LaneCall::leaveIf(builder_, builder_.getTrue(), reason, siteWord);
      }
    }
  }

 private:
  // Threads are at the same barrier only if they have come by the same calls, which wide code does not follow.
  static bool needsKernel(const CallInst& site) {
    return hasTrait(&site, kBarrier) || WarpgroupLowering::takes(site) ||
           (hookOf(&site) == Hook::sim_warp_ && constantOperand<WarpOp>(site, 1) >= WarpOp::BarrierSync);
  }

  Value* fixed(llvm::Type* type, Value* address) {
    LoadInst* load = builder_.CreateLoad(type, address);
    load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder_.getContext(), {}));
    return load;
  }
  Value* field(llvm::Type* type, std::size_t offset) {
    return fixed(type, fieldOf(builder_, function_.getArg(0), offset));
  }
  Value* sharedBase() { return field(builder_.getInt64Ty(), offsetof(WideWarp, shared)); }
  Value* firstOfCluster() {
    Value* rank = builder_.CreateZExt(stored(Register::ClusterRank), builder_.getInt64Ty());
    return builder_.CreateSub(sharedBase(), builder_.CreateShl(rank, kRankShift));
  }
  Value* carried(std::size_t offset) { return fieldOf(builder_, carried_, offset); }
  void clear(Value* unset, unsigned count) {
    builder_.CreateMemSet(unset, builder_.getInt8(0), count * sizeof(Unset), Align(1));
  }
  Value* finished(Value* origin, SiteWord siteWord = {}) {
    return warpgroups_ ? warpgroups_->finished(origin, siteWord) : origin;
  }
  Value* carriedOrigin() {
    return finished(builder_.CreateLoad(builder_.getInt32Ty(), carried(offsetof(Unset, origin))));
  }
  void requireSet(Value* origin, const CallInst& site) {
    LaneCall::leaveIf(builder_, builder_.CreateIsNotNull(origin), Reason::Unset, siteWordOf(site));
  }

  // A site's number, of which origins are made, becomes that of its import.
  void resolveImports() {
    for (GlobalVariable& global : function_.getParent()->globals()) {
      convertUsersOfConstantsToInstructions({&global});
      builder_.SetInsertPoint(firstStatement(function_));
      if (global.getName().starts_with(kVariablePrefix)) {
        Value* imports = field(builder_.getPtrTy(), offsetof(WideWarp, imports));
        global.replaceUsesWithIf(
            fixed(builder_.getPtrTy(), fieldOf(builder_, imports, importNumber(&global) * sizeof(void*))),
            [&](const Use& use) {
              const auto* user = dyn_cast<Instruction>(use.getUser());
              return user != nullptr && user->getFunction() == &function_;
            });
        continue;
      }
      for (User* user : to_vector(global.users())) {
        if (isa<LoadInst>(user)) user->replaceAllUsesWith(ConstantInt::get(user->getType(), importNumber(&global)));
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
    SmallVector<Value*> unset;
    Value* origin = nullptr;
    for (unsigned done = 0; done < size; done += piece) {
      SmallVector<Value*> operands{builder_.getInt32(0)};
      if (first != Routine::Read)
        append_range(operands, first == Routine::Write ? words.slice(std::size_t{done} / piece * rows, rows) : words);
      SiteWord siteWord = siteWordOf(site);
      siteWord.routine = kin;
      siteWord.alignmentLog = std::countr_zero(done == 0 ? unsigned{alignment} : piece);
      const LaneCall made = LaneCall::make(builder_, sized(first, piece), siteWord,
                                           builder_.CreateAdd(site.getArgOperand(1), builder_.getInt64(done)), operands,
                                           first != Routine::Write ? rows : 0);
      for (unsigned i = 0; first != Routine::Write && i < rows; ++i) results.push_back(made.result(builder_, i));
      if (first == Routine::Read && variant_.mayReadUnset(siteWord.index)) takeUnset(rows, unset, origin);
    }
    if (!unset.empty()) giveUnset(site, unset, origin);
    return results;
  }

  // Of the piece of a read that has just been made.
  void takeUnset(unsigned rows, SmallVector<Value*>& bits, Value*& first) {
    Value* origin = LaneCall::make(builder_, Routine::TakeOrigin, {}, nullptr, {}, 1).result(builder_, 0);
    first = first == nullptr ? origin : builder_.CreateSelect(builder_.CreateIsNull(first), origin, first);
    const LaneCall made = LaneCall::make(builder_, Routine::TakeUnset, {}, builder_.getInt64(rows), {}, rows);
    for (unsigned i = 0; i < rows; ++i) bits.push_back(made.result(builder_, i));
  }

  // Fills in the Unsets of a whole read.
  void giveUnset(const CallInst& site, ArrayRef<Value*> words, Value* first) {
    const unsigned bytes = std::min(shapeOf(site).piece(), 4U);
    for (unsigned half = 0; half * 8 < shapeOf(site).size; ++half) {
      Value* bits = builder_.getInt64(0);
      for (const auto [index, word] : enumerate(words.drop_front(half * 8 / bytes).take_front(8 / bytes)))
        bits =
            builder_.CreateOr(bits, builder_.CreateShl(builder_.CreateZExt(word, bits->getType()), 8 * index * bytes));
      builder_.CreateStore(bits, fieldOf(builder_, site.getArgOperand(3), half * sizeof(Unset)));
      builder_.CreateStore(builder_.CreateSelect(builder_.CreateIsNull(bits), builder_.getInt32(0), first),
                           fieldOf(builder_, site.getArgOperand(3), half * sizeof(Unset) + offsetof(Unset, origin)));
    }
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
      site.setArgOperand(7, finished(site.getArgOperand(7), siteWordOf(site)));
      if (variant_.readsUnset == 0)
        LaneCall::leaveIf(builder_, builder_.CreateIsNotNull(site.getArgOperand(7)), Reason::CopiesUnset,
                          siteWordOf(site));
      builder_.SetInsertPoint(user);
      access(site, Routine::Write, wordsOf(builder_, user->getOperand(0), bytes));
      if (variant_.readsUnset != 0)
        LaneCall::make(builder_, Routine::MarkUnset, siteWordOf(site), nullptr, rowsOf(site, {5, 6, 1, 7}));
    }
    user->eraseFromParent();
  }

  Value* atomic(CallInst& site) {
    SmallVector<Value*> words = wordsOf(builder_, site.getArgOperand(5));
    append_range(words, wordsOf(builder_, site.getArgOperand(6)));
    return fromWords(builder_, access(site, Routine::Atomic, words), builder_.getInt64Ty());
  }

  Value* ballot(SiteWord siteWord, Value* members, Value* vote) {
    return LaneCall::make(builder_, Routine::Ballot, siteWord, nullptr,
                          {members, builder_.CreateZExt(vote, builder_.getInt32Ty())}, 1)
        .result(builder_, 0);
  }

  Value* shuffle(SiteWord siteWord, WarpOp op, Value* members, Value* value, Value* argument) {
    SmallVector<Value*> rows{members, builder_.CreateTrunc(value, builder_.getInt32Ty())};
    append_range(rows, wordsOf(builder_, argument));
    const LaneCall made = LaneCall::make(builder_, Routine::Shuffle, siteWord, tag(builder_, op), rows, 2);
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

  void requireConverged(Value* whole, Value* value) {
    Value* lanes = pinnedCall(builder_, kActiveLanes, builder_.getInt32Ty(), {});
    LaneCall::leaveIf(builder_, builder_.CreateAnd(whole, builder_.CreateIsNotNull(builder_.CreateNot(lanes))),
                      Reason::Rule);
    if (isa<Constant>(value)) return;
    SmallVector<Value*> rows{lanes};
    append_range(rows, wordsOf(builder_, value));
    Value* alike =
        LaneCall::make(builder_, Routine::Collective, {}, tag(builder_, WarpOp::MatchAll), rows, 1).result(builder_, 0);
    LaneCall::leaveIf(builder_, builder_.CreateIsNull(alike), Reason::Rule);
  }

  Value* wideResult(const LaneCall& made, llvm::Type* type) {
    return fromWords(builder_, {made.result(builder_, 0), made.result(builder_, 1)}, type);
  }

  // Null if the operation is no constant.
  Value* warpOp(CallInst& site) {
    using enum WarpOp;
    const std::optional<WarpOp> given = constantOperand<WarpOp>(site, 1);
    if (!given) return nullptr;
    const WarpOp op = *given;
    const SiteWord siteWord = siteWordOf(site);
    Value* members = site.getArgOperand(2);
    Value* value = site.getArgOperand(3);
    if (op >= ShuffleIndex && op <= ShuffleXor) return shuffle(siteWord, op, members, value, site.getArgOperand(4));
    requireSet(carriedOrigin(), site);
    clear(carried_, 1);
    Value* yes = builder_.CreateIsNotNull(value);
    const auto nobody = [&](Value* vote) { return builder_.CreateIsNull(ballot(siteWord, members, vote)); };
    switch (op) {
      case Sync: LaneCall::make(builder_, Routine::SyncWarp, siteWord, nullptr, members); return builder_.getInt64(0);
      case MultiplyTiles:
        LaneCall::make(builder_, Routine::Multiply, {}, site.getArgOperand(4));
        return builder_.getInt64(0);
      case BarrierSync:
      case BarrierArrive:
        return wideResult(
            LaneCall::make(builder_, Routine::MeetNamed, siteWord, tag(builder_, op), rowsOf(site, {2, 3, 4}), 2),
            site.getType());
      case ActiveMask: return pinnedCall(builder_, kActiveLanes, builder_.getInt32Ty(), {});
      case Meet: return ballot(siteWord, members, builder_.getFalse());
      case Ballot: return ballot(siteWord, members, yes);
      case All: return nobody(builder_.CreateNot(yes));
      case Any: return builder_.CreateNot(nobody(yes));
      case Uniform: {
        Value* noneFor = nobody(yes);
        return builder_.CreateOr(noneFor, nobody(builder_.CreateNot(yes)));
      }
      default: {
        SmallVector<Value*> rows{members};
        append_range(rows, wordsOf(builder_, value));
        return LaneCall::make(builder_, Routine::Collective, siteWord, tag(builder_, op), rows, 1).result(builder_, 0);
      }
    }
  }

  Value* barrierVote(CallInst& site) {
    const LaneCall made = LaneCall::make(builder_, Routine::Vote, siteWordOf(site), nullptr, site.getArgOperand(2), 2);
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

  Value* inSpace(CallInst& site) {
    const std::optional<Space> space = constantOperand<Space>(site, 1);
    if (!space) return nullptr;
    if (space != Space::Shared && space != Space::ClusterShared)
      return LaneCall::make(builder_, Routine::InSpace, {}, tag(builder_, *space), rowsOf(site, 0), 1)
          .result(builder_, 0);
    Value* offset =
        builder_.CreateSub(bitsOf(builder_, site.getArgOperand(0)), builder_.getInt64(kSharedPointers.begin));
    Value* isShared = builder_.CreateICmpULT(offset, builder_.getInt64(kSharedPointers.size));
    if (space == Space::ClusterShared) return isShared;
    // Within a cluster, another block's is not.
    Value* mask =
        builder_.CreateZExt(field(builder_.getInt32Ty(), offsetof(WideWarp, sharedAddressMask)), builder_.getInt64Ty());
    Value* isOwn = builder_.CreateICmpULT(builder_.CreateSub(bitsOf(builder_, site.getArgOperand(0)), sharedBase()),
                                          builder_.getInt64(kSharedStride));
    return builder_.CreateAnd(isShared,
                              builder_.CreateOr(isOwn, builder_.CreateICmpULT(mask, builder_.getInt64(kSharedStride))));
  }

  void fillOrigins(CallInst& site) {
    std::int64_t offset = 0;
    Value* origins = site.getArgOperand(0);
    Value* isUnset = builder_.CreateIsNotNull(site.getArgOperand(2));
    if (Value* pointer = pushed_.lookup(GetPointerBaseWithConstantOffset(origins, offset, function_.getDataLayout()))) {
      SmallVector<Value*> rows =
          wordsOf(builder_, builder_.CreateAdd(pointer, builder_.getInt64(offset / sizeof(Origin))));
      rows.push_back(builder_.CreateTrunc(site.getArgOperand(1), builder_.getInt32Ty()));
      rows.push_back(site.getArgOperand(2));
      LaneCall::make(builder_, Routine::UnsetLocal, {}, nullptr, rows);
      return;
    }
    builder_.CreateMemSet(
        origins, builder_.CreateSelect(isUnset, builder_.getInt8(kLostOrigin % 256), builder_.getInt8(0)),
        builder_.CreateMul(site.getArgOperand(1), builder_.getInt64(sizeof(Origin))), Align(sizeof(Origin)));
  }

  void fetch(CallInst& site) {
    const LaneCall made = LaneCall::make(builder_, Routine::Fetch, siteWordOf(site), site.getArgOperand(2),
                                         rowsOf(site, {1, 3, 4, 5, 6}), 4);
    for (unsigned i = 0; i < 4; ++i)
      builder_.CreateStore(made.result(builder_, i), builder_.CreateConstGEP1_32(builder_.getInt32Ty(), texel_, i));
  }

  // Null unless the arguments lie in a variable that nothing else can reach.
  Value* print(CallInst& site) {
    Value* arguments = site.getArgOperand(2);
    const Bits size = isa<ConstantPointerNull>(arguments) ? 0 : constantOperand<Bits>(site, 3).value_or(~Bits{0});
    if (size > sizeof(WideWarp::passed) / kWarpSize || size % 4 != 0) return nullptr;
    SmallVector<Value*> words;
    for (unsigned at = 0; at < size; at += 4)
      words.push_back(
          builder_.CreateFreeze(builder_.CreateLoad(builder_.getInt32Ty(), fieldOf(builder_, arguments, at))));
    passSet(builder_, words);
    return LaneCall::make(builder_, Routine::Print, siteWordOf(site), builder_.getInt64(size), rowsOf(site, 1), 1)
        .result(builder_, 0);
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
    const auto calls = [&](Routine routine, SiteWord siteWord, Value* argument, ArrayRef<Value*> rows = {}) {
      return LaneCall::make(builder_, routine, siteWord, argument, rows).site != nullptr;
    };
    if (warpgroups_ && WarpgroupLowering::takes(site))
      return warpgroups_->lower(site, siteWordOf(site), carried_), true;
    switch (hookOf(&site)) {
      case Hook::fast_unset_decides_:
        if (variant_.usesUnset) return calls(Routine::UseUnset, siteWordOf(site), operand(2), operand(1));
        return warpgroups_ && (requireSet(finished(operand(1), siteWordOf(site)), site), true);
      case Hook::fast_parameter_origin_:
        if (variant_.readsUnset != 0)
          return gives(builder_.CreateSelect(operand(1), builder_.getInt32(originOfImport(siteWordOf(site).index)),
                                             builder_.getInt32(0)));
        LaneCall::leaveIf(builder_, operand(1), Reason::CopiesUnset, siteWordOf(site));
        return gives(builder_.getInt32(0));
      case Hook::fast_read_:
      case Hook::fast_write_: return loadOrStore(site), true;
      case Hook::fast_atomic_: return gives(atomic(site));
      case Hook::fast_derived_:
        // For a base that is a parameter, the excerpt has no site here, and the access's own routine asks.
        if (siteWordOf(site).index != 0) calls(Routine::Derive, siteWordOf(site), nullptr, rowsOf(site, {1, 2}));
        return gives(operand(2));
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
      case Hook::cluster_pointer_: {
        Value* sum = builder_.CreateAdd(firstOfCluster(), builder_.CreateZExt(operand(0), builder_.getInt64Ty()));
        return gives(builder_.CreateAdd(builder_.CreateAnd(sum, kSharedPointers.size - 1),
                                        builder_.getInt64(kSharedPointers.begin)));
      }
      case Hook::shared_address_:
        return gives(builder_.CreateAnd(
            builder_.CreateTrunc(builder_.CreateSub(bitsOf(builder_, operand(0)), firstOfCluster()), site.getType()),
            field(site.getType(), offsetof(WideWarp, sharedAddressMask))));
      case Hook::sim_cluster_arrive_: return calls(Routine::ArriveInCluster, siteWordOf(site), operand(1));
      case Hook::sim_cluster_wait_: return calls(Routine::MeetCluster, siteWordOf(site), nullptr);
      case Hook::sim_grid_barrier_: return calls(Routine::MeetGrid, siteWordOf(site), nullptr);
      case Hook::sim_async_attach_: return calls(Routine::AttachAsync, siteWordOf(site), nullptr, rowsOf(site, 1));
      case Hook::sim_mailbox_put_:
        return requireSet(carriedOrigin(), site), calls(Routine::PutMail, {}, nullptr, rowsOf(site, {0, 1, 2}));
      case Hook::sim_mailbox_get_:
        clear(carried_, 1);
        return gives(wideResult(LaneCall::make(builder_, Routine::GetMail, {}, nullptr, rowsOf(site, {0, 1}), 2),
                                site.getType()));
      case Hook::sim_bulk_copy_:
        return calls(Routine::CopyBulk, siteWordOf(site), operand(1), rowsOf(site, {2, 3, 4, 5, 6}));
      case Hook::sim_async_store_:
        return calls(Routine::StoreAsync, siteWordOf(site), operand(1), rowsOf(site, {2, 3, 4, 5, 6}));
      case Hook::sim_library_copy_:
        return calls(Routine::CopyBulk, siteWordOf(site),
                     builder_.getInt64(std::bit_cast<Bits>(BulkForm{.toBarrier = true})), rowsOf(site, {1, 2, 3, 4}));
      case Hook::sim_tensor_copy_:
        return calls(Routine::CopyTensor, siteWordOf(site), operand(1), rowsOf(site, {2, 3, 4, 6, 7, 8, 9, 10, 11, 5}));
      case Hook::sim_bulk_commit_: return calls(Routine::CommitBulk, {}, nullptr);
      case Hook::sim_bulk_wait_: return calls(Routine::WaitBulk, siteWordOf(site), operand(1));
      case Hook::sim_restricted_fence_:
        return !releases(constantOperand<Order>(site, 1).value_or(Order::Relaxed)) ||
               calls(Routine::FenceInits, {}, nullptr);
      // Whatever needs one of these to be in order is left to the scalar engine.
      case Hook::sim_release_maps_:
      case Hook::sim_acquire_map_: return true;
      case Hook::sim_proxy_fence_:
        return constantOperand<bool>(site, 0) != true || calls(Routine::FenceProxy, {}, nullptr);
      case Hook::fast_carried_: return gives(carried_);
      case Hook::fast_step_: return gives(builder_.getFalse());
      case Hook::sim_unset_chooses_:
        return gives(builder_.CreateAnd(finished(operand(1), siteWordOf(site)), ~kOnlyCopied));
      case Hook::fast_fill_origins_: return fillOrigins(site), true;
      case Hook::fast_count_:
        return !variant_.counts || calls(Routine::CountLine, siteWordOf(site), operand(1), rowsOf(site, 2));
      case Hook::fast_probe_:
        return !variant_.probes || calls(Routine::Probe, siteWordOf(site),
                                         builder_.CreateZExt(operand(1), builder_.getInt64Ty()), rowsOf(site, {2, 3}));
      case Hook::sim_push_local_:
        return gives(pushed_[operand(2)] =
                         wideResult(LaneCall::make(builder_, Routine::PushLocal, siteWordOf(site), operand(3), {}, 2),
                                    site.getType()));
      case Hook::sim_renew_local_:
        return gives(
            wideResult(LaneCall::make(builder_, Routine::RenewLocal, {}, nullptr, rowsOf(site, 0), 2), site.getType()));
      case Hook::sim_set_local_alive_: return calls(Routine::SetAlive, {}, nullptr, rowsOf(site, {0, 1}));
      case Hook::sim_in_space_: return gives(inSpace(site));
      case Hook::sim_texture_: return fetch(site), true;
      case Hook::sim_surface_:
        return gives(wideResult(
            LaneCall::make(builder_, Routine::Surface, siteWordOf(site), nullptr, rowsOf(site, {1, 2, 3, 4, 5, 6}), 2),
            builder_.getInt64Ty()));
      case Hook::sim_texel_:
        clear(carried_, 1);
        return gives(builder_.CreateLoad(
            site.getType(), builder_.CreateGEP(site.getType(), texel_, builder_.CreateAnd(operand(0), 3))));
      case Hook::sim_clock_:
      case Hook::sim_idle_clock_:
        return gives(wideResult(LaneCall::make(builder_, Routine::Clock, {},
                                               builder_.getInt1(hookOf(&site) == Hook::sim_idle_clock_), {}, 2),
                                site.getType()));
      case Hook::sim_fence_:
        return calls(Routine::Fence, {},
                     builder_.CreateOr(builder_.CreateZExt(operand(1), builder_.getInt64Ty()),
                                       builder_.CreateShl(builder_.CreateZExt(operand(2), builder_.getInt64Ty()), 8)));
      case Hook::sim_barrier_tested_:
        return calls(Routine::TestBarrier, siteWordOf(site), nullptr, rowsOf(site, {1, 3}));
      case Hook::sim_printf_: return gives(print(site));
      case Hook::sim_await_primary_: return calls(Routine::AwaitPrimary, {}, nullptr);
      case Hook::sim_admit_dependent_: return calls(Routine::AdmitDependent, {}, nullptr);
      // A call ends its function's variables.
      case Hook::sim_call_:
      case Hook::sim_enter_:
      case Hook::sim_return_:
      case Hook::sim_pop_locals_:
      case Hook::fast_loop_:
      case Hook::fast_changed_:
      case Hook::sim_sleep_: return true;
      case Hook::fast_require_:
        return LaneCall::leaveIf(builder_, builder_.CreateNot(operand(1)), Reason::Rule, siteWordOf(site)), true;
      case Hook::sim_converge_: return requireConverged(operand(0), operand(1)), true;
      case Hook::sim_poll_: return calls(Routine::Poll, siteWordOf(site), nullptr);
      case Hook::fast_barrier_:
      case Hook::sim_barrier_anywhere_: return calls(Routine::Barrier, siteWordOf(site), nullptr);
      case Hook::sim_barrier_vote_: return gives(barrierVote(site));
      case Hook::sim_warp_: return gives(warpOp(site));
      case Hook::sim_tile_put_:
        return requireSet(carriedOrigin(), site), calls(Routine::PutTile, {}, operand(0), rowsOf(site, {3, 1, 2}));
      case Hook::sim_tile_get_: {
        const LaneCall made = LaneCall::make(builder_, Routine::GetTile, {}, operand(0), rowsOf(site, {1, 2}), 1);
        clear(carried_, 1);
        return gives(made.result(builder_, 0));
      }
      case Hook::sim_async_copy_:
        return calls(Routine::CopyAsync, siteWordOf(site), operand(3), rowsOf(site, {1, 2, 4}));
      case Hook::sim_async_commit_: return calls(Routine::CommitAsync, {}, nullptr);
      case Hook::sim_async_wait_: return calls(Routine::WaitAsync, {}, operand(1));
      default: return false;
    }
  }

  Function& function_;
  const WideVariant& variant_;
  const Dim& block_ = variant_.block;
  const bool isKernel_;
  Builder builder_;
  AllocaInst* carried_;
  AllocaInst* texel_;
  std::optional<WarpgroupLowering> warpgroups_;
  DenseMap<const Value*, Value*> pushed_;  // the pointer to each variable that escapes, by its origins
};

void inlineMath(Unit& unit, ArrayRef<Function*> functions) {
  std::vector<CallInst*> calls;
  for (Function* function : functions) append_range(calls, instructionsOf<CallInst>(*function));
  const auto standIn = [](const CallInst* site) { return ("__wide" + calleeName(site)).str(); };
  for (const CallInst* site : calls) {
    if (site->doesNotAccessMemory() && !isa<IntrinsicInst>(site))
      unit.module.getOrInsertFunction(standIn(site), site->getFunctionType());
  }
  linkLibrary(unit, "wide_math.bc");
  erase_if(calls, [&](CallInst* site) {
    Function* callee = unit.module.getFunction(standIn(site));
    if (callee == nullptr || callee->isDeclaration()) return true;
    site->setCalledFunction(callee);
    return false;
  });
  // With all that they call in their library.
  while (!calls.empty()) {
    CallInst* site = calls.back();
    calls.pop_back();
    InlineFunctionInfo inlined;
    InlineFunction(*site, inlined);
    for (CallBase* inner : inlined.InlinedCallSites) calls.push_back(cast<CallInst>(inner));
  }
}

}  // namespace

void lowerToLanes(Unit& unit, ArrayRef<Function*> functions, const WideVariant& variant) {
  for (Function* function : functions) LaneLowering(*function, variant, function == functions.front()).run();
  inlineMath(unit, functions);
}

}  // namespace heddle::lower
