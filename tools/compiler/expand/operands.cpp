// A wgmma reads its A registers until it is waited for.
//
// Here a register is a value, or a word of a local array. A compiler gives each pass of a loop that it unrolls
// registers of its own, so only a loop that stays a loop can come to the same one again.
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "abi/async_proxy.h"
#include "expand/expand.h"
#include "ir/hooks.h"

namespace heddle::lower {
namespace {

using namespace llvm;

class OperandWatch {
 public:
  explicit OperandWatch(Function& function) : function_(function) {}

  void watch(CallInst& put) {
    Loop* loop = loops_.getLoopFor(put.getParent());
    while (loop != nullptr && !staysALoop(*loop)) loop = loop->getParentLoop();
    if (loop == nullptr) return;
    if (watchedLoops_.insert(loop).second) {
      Builder builder(&*loop->getHeader()->getFirstInsertionPt());
      call(builder, Hook::sim_operand_round_);
    }
    Value* value = put.getArgOperand(1);
    while (isa<BitCastInst>(value)) value = cast<User>(value)->getOperand(0);
    auto* load = dyn_cast<LoadInst>(value);
    Value* array = load != nullptr ? arrayAt(load->getPointerOperand()) : nullptr;
    Value* variable = array != nullptr ? array : value;
    if (!isa<Instruction>(variable)) return;
    if (numbers_.try_emplace(variable, numbers_.size()).second) watchChanges(*cast<Instruction>(variable), *loop);
    Builder builder(&put);
    call(builder, Hook::sim_operand_held_,
         nameOf(builder, variable, array != nullptr ? load->getPointerOperand() : nullptr));
  }

 private:
  bool staysALoop(Loop& loop) {
    const TransformationMode asked = hasUnrollTransformation(&loop);
    return asked == TM_SuppressedByUser ||
           (asked != TM_ForcedByUser && evolution_.getSmallConstantTripCount(&loop) == 0);
  }

  static Value* arrayAt(Value* pointer) {
    while (isa<GetElementPtrInst>(pointer)) pointer = cast<User>(pointer)->getOperand(0);
    return isa<AllocaInst>(pointer) ? pointer : nullptr;
  }

  Value* nameOf(Builder& builder, Value* variable, Value* pointer) {
    Value* name = builder.getInt64(std::uint64_t{numbers_[variable]} << 32);
    for (; isa_and_nonnull<GetElementPtrInst>(pointer); pointer = cast<User>(pointer)->getOperand(0))
      name = builder.CreateAdd(name, emitGEPOffset(&builder, function_.getDataLayout(), cast<User>(pointer), true));
    return name;
  }

  void watchChanges(Instruction& variable, const Loop& loop) {
    const auto note = [&](Instruction& change, Value* pointer) {
      if (!loop.getOutermostLoop()->contains(&change)) return;
      Builder builder(&change);
      call(builder, Hook::sim_operand_changed_, {call(builder, Hook::site_), nameOf(builder, &variable, pointer)});
    };
    if (isa<AllocaInst>(variable)) {
      for (StoreInst* store : instructionsOf<StoreInst>(function_)) {
        if (arrayAt(store->getPointerOperand()) == &variable && !storesBack(*store))
          note(*store, store->getPointerOperand());
      }
      return;
    }
    SetVector<Value*> sources;
    sources.insert(&variable);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (isa<PHINode, BitCastInst>(sources[i])) {
        sources.insert(cast<User>(sources[i])->op_begin(), cast<User>(sources[i])->op_end());
      } else if (auto* change = dyn_cast<Instruction>(sources[i])) {
        note(*change, nullptr);
      }
    }
  }

  // As an empty asm statement does, which only pins its operands.
  static bool storesBack(StoreInst& store) {
    Value* value = store.getValueOperand();
    while (auto* part = dyn_cast<ExtractValueInst>(value)) {
      value = FindInsertedValue(part->getAggregateOperand(), part->getIndices());
      if (value == nullptr) return false;
    }
    auto* load = dyn_cast<LoadInst>(value);
    return load != nullptr && load->getPointerOperand() == store.getPointerOperand();
  }

  Function& function_;
  DominatorTree dominators_{function_};
  LoopInfo loops_{dominators_};
  TargetLibraryInfoImpl functions_{Triple(function_.getParent()->getTargetTriple())};
  TargetLibraryInfo library_{functions_};
  AssumptionCache assumptions_{function_};
  ScalarEvolution evolution_{function_, library_, assumptions_, dominators_, loops_};
  std::set<const Loop*> watchedLoops_;
  std::map<const Value*, unsigned> numbers_;
};

}  // namespace

void watchWgmmaOperands(Unit& unit) {
  for (Function* function : unit.functions) {
    std::optional<OperandWatch> watch;
    for (CallInst* site : instructionsOf<CallInst>(*function)) {
      if (hookOf(site) != Hook::sim_operand_put_ || constantOperand<unsigned>(*site, 0).value_or(0) - kFirstOfA >= 4)
        continue;
      (watch ? *watch : watch.emplace(*function)).watch(*site);
    }
  }
}

}  // namespace heddle::lower
