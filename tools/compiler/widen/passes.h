// The steps from an excerpt to wide code. Until the last, the function is still that of one lane, and all that it asks
// of the engine is a lane call: a Routine, a SiteWord, an argument, and one operand for each row.
#pragma once
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

#include "abi/wide.h"
#include "ir/unit.h"

namespace heddle::lower {

// An excerpt has the kernel, and then the functions that it may call. Each takes a WideWarp, and the kernel's
// parameters. Its globals are named by their kind and number.
inline constexpr llvm::StringLiteral kSitePrefix = "site.";
inline constexpr llvm::StringLiteral kVariablePrefix = "variable.";
inline constexpr llvm::StringLiteral kLaneNumber = "lane.number";
inline constexpr llvm::StringLiteral kActiveLanes = "lane.active";
// The origin of what a shuffle gives, with the operands of that shuffle and then its WarpOp.
inline constexpr llvm::StringLiteral kShuffledOrigin = "lane.origin";

// What an excerpt says of an access, in place of its route.
struct AccessShape {
  std::uint8_t size;
  std::uint8_t alignment;
  std::uint8_t kin;  // the same as that of the access before, if their sites differ in nothing that matters
  std::uint8_t unused = 0;

  // It goes in pieces that are aligned to their size, so that none lies in two pages.
  unsigned piece() const { return llvm::MinAlign(llvm::MinAlign(size, alignment), 16); }
};

struct LaneCall {
  enum Operand : std::uint8_t { kRoutine, kSiteWord, kArgument, kFirstRow };

  // Its result is a struct of words. An access's first row is its offset, of 32 or 64 bits, and its site has its kin
  // for a routine.
  static LaneCall make(Builder& builder, Routine routine, SiteWord siteWord, llvm::Value* argument,
                       llvm::ArrayRef<llvm::Value*> rows = {}, unsigned results = 0);
  // The wide engine gives up if the condition holds in any lane.
  static void leaveIf(Builder& builder, llvm::Value* condition, Reason reason, SiteWord siteWord = {});
  static std::optional<LaneCall> of(const llvm::Value* value);

  Routine routine() const { return constantOperand<Routine>(*site, kRoutine).value_or(Routine::Leave); }
  SiteWord siteWord() const {
    return std::bit_cast<SiteWord>(constantOperand<std::uint32_t>(*site, kSiteWord).value_or(0));
  }
  bool isAccess() const { return routine() >= Routine::Read; }
  bool isRead() const { return isAccess() && routine() < Routine::Write; }
  llvm::Value* result(Builder& builder, unsigned index) const { return builder.CreateExtractValue(site, index); }

  llvm::CallInst* site;
};

// A call that no pass may move, merge or drop.
llvm::CallInst* pinnedCall(Builder& builder, llvm::StringRef name, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments);
llvm::Value* fieldOf(Builder& builder, llvm::Value* warp, std::size_t offset);
// A value as words, each of which has so many of its bytes, and back.
llvm::SmallVector<llvm::Value*> wordsOf(Builder& builder, llvm::Value* value, unsigned bytes = 4);
llvm::Value* fromWords(Builder& builder, llvm::ArrayRef<llvm::Value*> words, llvm::Type* type, unsigned bytes = 4);

struct Nesting {
  explicit Nesting(llvm::Function& function)
      : dominators(function), assumptions(function), evolution(function, library, assumptions, dominators, info) {}

  llvm::DominatorTree dominators;
  llvm::LoopInfo info{dominators};
  llvm::TargetLibraryInfoImpl known{llvm::Triple()};
  llvm::TargetLibraryInfo library{known};
  llvm::AssumptionCache assumptions;
  llvm::ScalarEvolution evolution;
};

// Which values may differ between the lanes that run together. The function must be in LCSSA form.
class Divergence {
 public:
  explicit Divergence(llvm::Function& function);
  bool varies(const llvm::Value* value) const { return varying_.contains(value); }
  // Whether lanes may come into the block by different edges, or in different passes of a loop.
  bool gathers(const llvm::BasicBlock* block) const { return varying_.contains(block); }

 private:
  llvm::DenseSet<const llvm::Value*> varying_;
};

// Turns hooks into lane calls.
void lowerToLanes(Unit& unit, llvm::ArrayRef<llvm::Function*> functions, const WideVariant& variant);
// Makes one access of the parts of a vector, which the scalar engine has taken apart.
void joinAccesses(llvm::Function& function);
// Gives a float the GPU's NaN only where its bits could show, and not after each step of a sum.
void sinkNans(llvm::Function& function);
// Parts each address into what the lanes share and what they do not.
void partAddresses(llvm::Function& function);
// Moves the local variables that are left into a frame. False if that cannot be done.
bool makeFrame(llvm::Function& function);
// Optimises, and does those four.
bool simplifyLanes(llvm::Function& function);
// Adds the wide code of each function to the module. The kernel's is its entry.
bool vectorise(llvm::ArrayRef<llvm::Function*> functions);

}  // namespace heddle::lower
