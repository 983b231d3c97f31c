// SROA drops an access at a constant offset outside its variable, and ignores lifetimes and state spaces. So those
// accesses are looked for first. A variable whose address is kept in another may show more of them once that one is
// promoted, so it is pinned for a round.
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "expand/expand.h"
#include "ir/native.h"

using namespace llvm;

namespace heddle::lower {
namespace {

struct Touch {
  Instruction* at;
  std::optional<std::int64_t> offset;
  std::optional<std::uint64_t> length;
  bool writes;
};

struct Uses {
  explicit Uses(AllocaInst& variable) : layout(variable.getDataLayout()) { follow(variable, 0); }

  void follow(Value& pointer, std::optional<std::int64_t> offset) {
    if (!seen.insert(&pointer).second) return;
    for (const llvm::Use& use : pointer.uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (auto* step = dyn_cast<GetElementPtrInst>(user)) {
        APInt more(64, 0);
        const bool known = offset && step->accumulateConstantOffset(layout, more);
        follow(*step, known ? std::optional((more + *offset).getSExtValue()) : std::nullopt);
      } else if (isa<AddrSpaceCastInst, PHINode, SelectInst>(user)) {
        takenForGlobal |= reachesOnlyGlobal(user);
        follow(*user, isa<AddrSpaceCastInst>(user) ? offset : std::nullopt);
      } else if (isa<StoreInst>(user) && use.getOperandNo() == 0) {
        stored = true;
      } else if (isa<LoadInst, StoreInst>(user)) {
        touches.push_back({user, offset, layout.getTypeStoreSize(getLoadStoreType(user)), isa<StoreInst>(user)});
      } else if (isa<MemIntrinsic>(user) && !marksUnset(user)) {
        touches.push_back({user, offset, constantOperand<std::uint64_t>(*user, 2), use.getOperandNo() == 0});
      } else if (user->isLifetimeStartOrEnd()) {
        markers.push_back(cast<IntrinsicInst>(user));
      } else if (hookOf(user) == Hook::pin_) {
        pinned = true;
      }
    }
  }

  const DataLayout& layout;
  SmallPtrSet<Value*, 8> seen;
  SmallVector<Touch> touches;
  SmallVector<IntrinsicInst*> markers;
  bool stored = false;
  bool pinned = false;
  bool takenForGlobal = false;
};

// Whether some path leads from the end of the variable's lifetime to an access, with no new start on the way.
bool mayDangle(const Uses& uses) {
  if (all_of(uses.markers, [](const IntrinsicInst* marker) { return inLibrary(marker->getDebugLoc()); })) return false;
  DenseMap<const BasicBlock*, SmallVector<const IntrinsicInst*, 2>> byBlock;
  for (const IntrinsicInst* marker : uses.markers) byBlock[marker->getParent()].push_back(marker);
  SmallPtrSet<const BasicBlock*, 16> seen;
  SmallVector<const Instruction*> open(map_range(uses.touches, [](const Touch& touch) { return touch.at; }));
  while (!open.empty()) {
    const Instruction* point = open.pop_back_val();
    const IntrinsicInst* latest = nullptr;
    for (const IntrinsicInst* marker : byBlock.lookup(point->getParent())) {
      if (marker->comesBefore(point) && (latest == nullptr || latest->comesBefore(marker))) latest = marker;
    }
    if (latest != nullptr && latest->getIntrinsicID() == Intrinsic::lifetime_end) return true;
    if (latest != nullptr) continue;
    for (const BasicBlock* from : predecessors(point->getParent())) {
      if (seen.insert(from).second) open.push_back(from->getTerminator());
    }
  }
  return false;
}

// A load whose bytes beyond these are masked off at once is a narrower load, for a GPU's compiler too.
bool narrowTo(Instruction& access, std::uint64_t bytes) {
  const auto masks = [&](const User* user) {
    const auto* mask = isa<BinaryOperator>(user) ? dyn_cast<ConstantInt>(user->getOperand(1)) : nullptr;
    return mask != nullptr && cast<Instruction>(user)->getOpcode() == Instruction::And &&
           mask->getValue().getActiveBits() <= 8 * bytes;
  };
  if (!isa<LoadInst>(access) || !access.getType()->isIntegerTy() || access.use_empty() ||
      !all_of(access.users(), masks))
    return false;
  Builder builder(&access);
  access.replaceAllUsesWith(builder.CreateZExt(
      builder.CreateAlignedLoad(builder.getIntNTy(8 * bytes), access.getOperand(0), Align(1)), access.getType()));
  return true;
}

void reportStrays(const Uses& uses, std::uint64_t size) {
  SmallSetVector<Instruction*, 4> strays;
  for (const auto& [at, offset, length, writes] : uses.touches) {
    if (!offset || length.value_or(0) == 0 ||
        (*length <= size && static_cast<std::uint64_t>(*offset) <= size - *length))
      continue;
    strays.insert(at);
    if (static_cast<std::uint64_t>(*offset) < size && narrowTo(*at, size - *offset)) continue;
    Builder builder(at);
    call(builder, Hook::sim_outside_local_,
         {call(builder, Hook::site_), builder.getInt1(writes), builder.getInt64(*length), builder.getInt64(*offset),
          builder.getInt64(size)});
  }
  for (Instruction* stray : strays) {
    if (isa<LoadInst>(stray)) stray->replaceAllUsesWith(Constant::getNullValue(stray->getType()));
    stray->eraseFromParent();
  }
}

CallInst* pin(AllocaInst& variable) {
  Builder builder(variable.getParent()->getTerminator());
  return call(builder, Hook::pin_, &variable);
}

void prepare(Function& function, std::vector<CallInst*>& pins) {
  resolveSubscripts(function, false);
  for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
    const Uses uses(*variable);
    if (uses.pinned || !variable->isStaticAlloca()) continue;
    if (uses.stored) {
      pins.push_back(pin(*variable));
    } else if (mayDangle(uses) || (uses.takenForGlobal && !variable->hasMetadata(kGridConstantMark))) {
      pin(*variable);  // for good, so that the simulator checks each access
    } else {
      reportStrays(uses, allocatedSize(*variable));
    }
  }
}

void prepare(llvm::Module& module, std::vector<CallInst*>& pins) {
  for (Function& function : module) prepare(function, pins);
}

// SROA fills a word piece by piece, as `word & ~mask | piece`. This gives the same `kept` bits of it, but without the
// word that it began with, if all of those bits have been replaced. Null if they have not.
Value* withoutFirstWord(Builder& builder, Value* word, const APInt& kept, unsigned depth) {
  using namespace PatternMatch;
  Value* earlier = nullptr;
  Value* piece = nullptr;
  const APInt* mask = nullptr;
  if (depth == 0 || !match(word, m_Or(m_And(m_Value(earlier), m_APInt(mask)), m_Value(piece)))) return nullptr;
  if (!kept.intersects(*mask)) return piece;
  Value* rest = withoutFirstWord(builder, earlier, kept & *mask, depth - 1);
  return rest != nullptr ? builder.CreateOr(builder.CreateAnd(rest, *mask), piece) : nullptr;
}

// A value has one origin. That of an unset word would otherwise be taken for that of the pieces which replace it.
void dropReplacedWords(Function& function) {
  constexpr unsigned kMostPieces = 16;
  for (BinaryOperator* masked : instructionsOf<BinaryOperator>(function)) {
    const auto* kept = dyn_cast<ConstantInt>(masked->getOperand(1));
    if (masked->getOpcode() != Instruction::And || kept == nullptr) continue;
    Builder builder(masked);
    if (Value* word = withoutFirstWord(builder, masked->getOperand(0), kept->getValue(), kMostPieces))
      masked->setOperand(0, word);
  }
}

void dropReplacedWords(llvm::Module& module) {
  for (Function& function : module) dropReplacedWords(function);
}

template <class Part>
void promoteIn(Part& part) {
  for (bool again = true; again;) {
    std::vector<CallInst*> pins;
    prepare(part, pins);
    runPasses(part, "sroa<modify-cfg>");
    again = false;
    for (CallInst* held : pins) {
      again = again || !Uses(*cast<AllocaInst>(held->getArgOperand(0))).stored;
      held->eraseFromParent();
    }
  }
  dropReplacedWords(part);
}

}  // namespace

void promoteLocals(llvm::Module& module) { promoteIn(module); }
void promoteLocals(Function& function) { promoteIn(function); }

}  // namespace heddle::lower
