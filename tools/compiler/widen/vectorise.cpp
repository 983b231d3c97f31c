// Whole-function vectorisation, after Karrenberg and Hack (2011). It departs from the paper in that it keeps the
// nesting of the dominator tree, so a block that no lane reaches is skipped with all that it dominates.
//
// Each block has a variable with the lanes that wait to run it. A block runs after all that lead to it, and a loop goes
// round until no lane is left in it, so lanes that have parted meet again as early as they can.
#include <llvm/ADT/PostOrderIterator.h>

#include "abi/tile_places.h"
#include "widen/leaves.h"

using namespace llvm;

namespace heddle::lower {
namespace {

std::optional<Row> constantRow(const Value* leaf) {
  const auto* vector = dyn_cast<ConstantDataVector>(leaf);
  if (vector == nullptr) return std::nullopt;
  Row row;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = vector->getElementAsInteger(lane);
  return row;
}

// Puts what the last two rows say into the argument, if they are known and the routine has a quick way for them.
void placeInTile(Routine routine, Value*& argument, Leaves& operands) {
  const auto* tile = dyn_cast<ConstantInt>(argument);
  const std::optional<Row> rows = constantRow(operands.end()[-2]);
  const std::optional<Row> columns = constantRow(operands.back());
  if (tile == nullptr || !rows || !columns) return;
  const TileAccess access = TileAccess::of(tile->getZExtValue(), *rows, *columns);
  if (access.kind == TileAccess::Kind::Any || (routine == Routine::GetTile && access.kind != TileAccess::Kind::InRows))
    return;
  argument = ConstantInt::get(argument->getType(), std::bit_cast<std::uint64_t>(access));
  operands.pop_back_n(2);
}

class Vectoriser {
 public:
  Vectoriser(Function& function, ArrayRef<Function*> entries, Function* entry)
      : function_(function), divergence_(function), loops_(function), entries_(entries), entry_(entry) {}

  bool run() {
    builder_.SetInsertPoint(newBlock());
    values_.define(function_.getArg(0), {bitsOf(builder_, entry_->getArg(0))});
    values_.define(function_.getArg(1),
                   {builder_.CreateLoad(builder_.getInt64Ty(), field(offsetof(WideWarp, parameters)))});
    routines_ = builder_.CreateLoad(builder_.getPtrTy(), field(offsetof(WideWarp, routines)));
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function_)) prepare(*block);
    Value* called = builder_.CreateLoad(builder_.getInt32Ty(), field(offsetof(WideWarp, called)));
    builder_.CreateStore(isKernel() ? live() : called, waiting_[&function_.getEntryBlock()]);
    emit(function_.getEntryBlock());
    builder_.CreateRetVoid();
    return !values_.failed;
  }

 private:
  bool isKernel() const { return entry_ == entries_.front(); }
  BasicBlock* newBlock() { return BasicBlock::Create(builder_.getContext(), "", entry_); }
  Value* field(std::size_t offset) { return fieldOf(builder_, entry_->getArg(0), offset); }
  Value* live() { return builder_.CreateLoad(builder_.getInt32Ty(), field(offsetof(WideWarp, live))); }
  Value* loadFrom(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  void when(Value* condition, function_ref<void()> body) {
    BasicBlock* then = newBlock();
    BasicBlock* after = newBlock();
    builder_.CreateCondBr(condition, then, after);
    builder_.SetInsertPoint(then);
    body();
    builder_.CreateBr(after);
    after->moveAfter(builder_.GetInsertBlock());
    builder_.SetInsertPoint(after);
  }

  void prepare(BasicBlock& block) {
    waiting_[&block] = newVariable(*entry_, builder_.getInt32Ty());
    for (PHINode& phi : block.phis()) {
      for (const auto& [type, unused] : values_.layoutOf(phi.getType()))
        places_[&phi].push_back(newVariable(*entry_, divergence_.varies(&phi) ? LeafWriter::spread(type) : type));
    }
    steps_[loops_.info.getLoopFor(&block)] +=
        count_if(block, [](const Instruction& own) { return LaneCall::of(&own).has_value(); });
    // What follows a loop comes after the whole of it.
    for (const DomTreeNode* above = loops_.dominators[&block]->getIDom(); above != nullptr; above = above->getIDom()) {
      const Loop* loop = loops_.info.getLoopFor(above->getBlock());
      if (loop == nullptr || loop->contains(&block)) return nested_[above->getBlock()].push_back(&block);
    }
  }

  void emit(BasicBlock& block) {
    when(builder_.CreateIsNotNull(loadFrom(waiting_[&block])), [&] {
      if (!loops_.info.isLoopHeader(&block)) return emitOnce(block);
      BasicBlock* pass = newBlock();
      builder_.CreateBr(pass);
      builder_.SetInsertPoint(pass);
      emitOnce(block);
      BasicBlock* done = newBlock();
      builder_.CreateCondBr(builder_.CreateIsNull(loadFrom(waiting_[&block])), done, pass);
      builder_.SetInsertPoint(done);
    });
  }

  // Nothing waits for the block, and its phis hold nothing that is worth a register.
  void reset(BasicBlock& block) {
    builder_.CreateStore(builder_.getInt32(0), waiting_[&block]);
    for (PHINode& phi : block.phis()) {
      for (AllocaInst* place : places_[&phi]) builder_.CreateStore(UndefValue::get(place->getAllocatedType()), place);
    }
  }

  void emitOnce(BasicBlock& block) {
    values_.lanes = loadFrom(waiting_[&block]);
    for (PHINode& phi : block.phis())
      values_.define(&phi, Leaves(map_range(places_[&phi], [&](AllocaInst* place) { return loadFrom(place); })));
    const SmallVector<BasicBlock*> nested = nested_.lookup(&block);
    reset(block);
    for (BasicBlock* inner : nested) reset(*inner);
    if (block.isEntryBlock() || loops_.info.isLoopHeader(&block)) charge(1 + steps_[loops_.info.getLoopFor(&block)]);
    for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator()))
      emit(instruction);
    leave(block);
    for (BasicBlock* inner : nested) emit(*inner);
  }

  void charge(std::uint64_t steps) {
    Value* budget = field(offsetof(WideWarp, budget));
    Value* running =
        builder_.CreateZExt(builder_.CreateUnaryIntrinsic(Intrinsic::ctpop, values_.lanes), builder_.getInt64Ty());
    Value* left = builder_.CreateSub(builder_.CreateLoad(builder_.getInt64Ty(), budget),
                                     builder_.CreateMul(running, builder_.getInt64(steps)));
    builder_.CreateStore(left, budget);
    giveUpIf(builder_.CreateIsNeg(left), Reason::Waiting);
  }

  void exit(Value* lanes) {
    if (!isKernel()) return;
    builder_.CreateStore(builder_.CreateAnd(live(), builder_.CreateNot(lanes)), field(offsetof(WideWarp, live)));
  }

  void follow(BasicBlock& from, BasicBlock& to, Value* lanes) {
    // These must be gone before the others come to a barrier.
    if (isa<ReturnInst>(*to.getFirstNonPHIIt())) return exit(lanes);
    builder_.CreateStore(builder_.CreateOr(loadFrom(waiting_[&to]), lanes), waiting_[&to]);
    if (to.phis().empty()) return;
    const bool blends = divergence_.gathers(&to) && !loops_.info.isLoopHeader(&to);
    const auto hand = [&] {
      for (PHINode& phi : to.phis()) {
        const Leaves leaves = values_.of(phi.getIncomingValueForBlock(&from));
        for (auto [place, given] : zip(places_[&phi], leaves)) {
          if (isa<UndefValue>(given)) continue;
          Value* leaf = divergence_.varies(&phi) ? values_.spread(given) : given;
          if (leaf->getType() != place->getAllocatedType()) return void(values_.failed = true);
          builder_.CreateStore(blends && divergence_.varies(&phi)
                                   ? builder_.CreateSelect(values_.among(lanes), leaf, loadFrom(place))
                                   : leaf,
                               place);
        }
      }
    };
    lanes == values_.lanes ? hand() : when(builder_.CreateIsNotNull(lanes), hand);
  }

  void leave(BasicBlock& block) {
    if (isa<ReturnInst>(block.getTerminator())) return exit(values_.lanes);
    auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    if (branch == nullptr) return giveUpIf(builder_.getTrue(), Reason::Feature);
    if (branch->isUnconditional()) return follow(block, *branch->getSuccessor(0), values_.lanes);
    Value* taken = values_.where(values_.only(branch->getCondition()));
    follow(block, *branch->getSuccessor(0), taken);
    follow(block, *branch->getSuccessor(1), builder_.CreateXor(values_.lanes, taken));
  }

  CallInst* callRoutine(Routine routine, SiteWord siteWord, Value* argument) {
    auto* type = FunctionType::get(
        builder_.getVoidTy(),
        {builder_.getPtrTy(), builder_.getInt32Ty(), builder_.getInt32Ty(), builder_.getInt64Ty()}, false);
    Value* callee = builder_.CreateLoad(builder_.getPtrTy(),
                                        fieldOf(builder_, routines_, sizeof(void*) * static_cast<unsigned>(routine)));
    return builder_.CreateCall(
        type, callee,
        {entry_->getArg(0), values_.lanes, builder_.getInt32(std::bit_cast<std::uint32_t>(siteWord)), argument});
  }

  void giveUpIf(Value* condition, Reason reason, SiteWord siteWord = {}) {
    when(condition, [&] {
      callRoutine(Routine::Leave, siteWord, builder_.getInt64(static_cast<unsigned>(reason)))->setDoesNotReturn();
    });
  }

  void put(std::size_t offset, Value* leaf) {
    builder_.CreateAlignedStore(values_.spread(leaf), field(offset), Align(64));
  }

  // What needs no routine: a vote of the whole warp, and a word that each lane has at the same place in the frame.
  std::optional<Leaves> inlined(Routine routine, SiteWord siteWord, Value* argument, const Leaves& rows) {
    if (rows.empty() || LeafWriter::varies(rows[0])) return std::nullopt;
    if (routine == Routine::Ballot) {
      giveUpIf(builder_.CreateICmpNE(builder_.CreateAnd(rows[0], live()), values_.lanes), Reason::Divergence, siteWord);
      return Leaves{values_.where(builder_.CreateIsNotNull(rows[1]))};
    }
    if ((routine != Routine::ReadLocal && routine != Routine::WriteLocal) || siteWord.index != 4) return std::nullopt;
    giveUpIf(builder_.CreateIsNotNull(builder_.CreateAnd(rows[0], 3)), Reason::Stray);
    Value* offset =
        builder_.CreateZExt(builder_.CreateMul(rows[0], builder_.getInt32(kWarpSize)), builder_.getInt64Ty());
    Value* place = builder_.CreateIntToPtr(builder_.CreateAdd(argument, offset), builder_.getPtrTy());
    Value* row = builder_.CreateAlignedLoad(LeafWriter::spread(builder_.getInt32Ty()), place, Align(64));
    if (routine == Routine::ReadLocal) return Leaves{row};
    builder_.CreateAlignedStore(builder_.CreateSelect(values_.among(values_.lanes), values_.spread(rows[1]), row),
                                place, Align(64));
    return Leaves();
  }

  // Takes the offset from the rows, and returns the routine that suits it.
  Routine aim(const LaneCall& call, SiteWord& siteWord, Value*& base, Leaves& rows) {
    Value* offset = rows.front();
    rows.erase(rows.begin());
    siteWord.routine = static_cast<unsigned>(call.routine());
    const auto extended = [&] {
      Value* whole =
          builder_.CreateIntCast(offset, offset->getType()->getWithNewBitWidth(64), siteWord.isUnsigned == 0);
      whole = builder_.CreateShl(whole, siteWord.strideLog);
      siteWord.strideLog = siteWord.isUnsigned = 0;
      return whole;
    };
    if (LeafWriter::varies(base)) {
      offset = builder_.CreateAdd(base, values_.spread(extended()));
      base = builder_.getInt64(0);
    } else if (!LeafWriter::varies(offset)) {
      base = builder_.CreateAdd(base, extended());
      offset = builder_.getInt32(0);
      if (call.isRead())
        return static_cast<Routine>(siteWord.routine - static_cast<unsigned>(Routine::Read) +
                                    static_cast<unsigned>(Routine::ReadSame));
    }
    const bool isFar = offset->getType()->isIntOrIntVectorTy(64);
    put(isFar ? offsetof(WideWarp, farOffsets) : offsetof(WideWarp, offsets), offset);
    return isFar ? Routine::Far : call.routine();
  }

  Leaves emit(const LaneCall& call) {
    CallInst& site = *call.site;
    SiteWord siteWord = call.siteWord();
    Value* argument = values_.only(site.getArgOperand(LaneCall::kArgument));
    Leaves rows(map_range(drop_begin(site.args(), LaneCall::kFirstRow), [&](Value* row) { return values_.only(row); }));
    const Routine routine = call.isAccess() ? aim(call, siteWord, argument, rows) : call.routine();
    if (LeafWriter::varies(argument)) {
      values_.failed = true;
      argument = builder_.getInt64(0);
    }
    if (routine == Routine::Leave) {
      giveUpIf(builder_.CreateIsNotNull(values_.where(rows[0])),
               constantOperand<Reason>(site, LaneCall::kArgument).value_or(Reason::Feature), siteWord);
      return {};
    }
    if (routine == Routine::Call) {
      const auto number = constantOperand<std::uint32_t>(site, LaneCall::kArgument).value_or(0);
      argument = bitsOf(builder_, entries_[number]);
    }
    if (routine == Routine::PutTile || routine == Routine::GetTile) placeInTile(routine, argument, rows);
    if (std::optional<Leaves> results = inlined(routine, siteWord, argument, rows)) return *results;
    for (const auto [index, row] : enumerate(rows)) put(offsetof(WideWarp, operands) + index * sizeof(Row), row);
    callRoutine(routine, siteWord, argument);
    const bool agree = !divergence_.varies(&site) || (routine >= Routine::ReadSame && routine < Routine::Read);
    Leaves results;
    for (llvm::Type* word : site.getType()->subtypes()) {
      Value* row = field(offsetof(WideWarp, results) + results.size() * sizeof(Row));
      results.push_back(builder_.CreateAlignedLoad(agree ? word : LeafWriter::spread(word), row, Align(64)));
    }
    return results;
  }

  void emit(Instruction& instruction) {
    if (const std::optional<LaneCall> call = LaneCall::of(&instruction))
      return values_.define(&instruction, emit(*call));
    if (calleeName(&instruction) == kActiveLanes) return values_.define(&instruction, {values_.lanes});
    if (calleeName(&instruction) == kLaneNumber)
      return values_.define(&instruction, {builder_.CreateStepVector(LeafWriter::spread(builder_.getInt32Ty()))});
    if (auto* frame = dyn_cast<AllocaInst>(&instruction)) {
      AllocaInst* own = newVariable(*entry_, frame->getAllocatedType());
      own->setAlignment(frame->getAlign());
      return values_.define(frame, {bitsOf(builder_, own)});
    }
    if (!isa<IntrinsicInst>(instruction) || !cast<IntrinsicInst>(instruction).isAssumeLikeIntrinsic())
      values_.define(&instruction, values_.compute(instruction));
  }

  Function& function_;
  const Divergence divergence_;
  Nesting loops_;
  const ArrayRef<Function*> entries_;
  Function* const entry_;
  Builder builder_{function_.getContext()};
  LeafWriter values_{builder_};
  Value* routines_ = nullptr;
  DenseMap<const BasicBlock*, AllocaInst*> waiting_;
  DenseMap<const PHINode*, SmallVector<AllocaInst*, 1>> places_;  // of its leaves
  DenseMap<const BasicBlock*, SmallVector<BasicBlock*>> nested_;  // in the order in which they run
  DenseMap<const Loop*, std::uint64_t> steps_;                    // of one pass, without inner loops
};

}  // namespace

bool vectorise(ArrayRef<Function*> functions) {
  Builder builder(functions.front()->getContext());
  SmallVector<Function*> entries;
  for (Function* function : functions) {
    const auto linkage = entries.empty() ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage;
    entries.push_back(Function::Create(FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false), linkage,
                                       kWideEntry, function->getParent()));
    entries.back()->setDoesNotThrow();
    // Otherwise the registers that it spills may each lie in two lines of the cache.
    entries.back()->addFnAttr(Attribute::getWithStackAlignment(builder.getContext(), Align(64)));
    entries.back()->addFnAttr("stackrealign");
  }
  return all_of(zip(functions, entries),
                [&](const auto& both) { return Vectoriser(*std::get<0>(both), entries, std::get<1>(both)).run(); });
}

}  // namespace heddle::lower
