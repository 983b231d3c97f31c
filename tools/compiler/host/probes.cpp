// The host's probes. A loop that calls nothing has none, so that it stays as fast as it was.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "base/digest.h"
#include "ir/probed.h"
#include "passes.h"
#include "watch.h"

using namespace llvm;

namespace heddle::lower {

HostProbes::HostProbes(Function& function) : name_(mixText(1, function.getName())) {
  constexpr std::size_t kMostProbed = 256;
  const LoopInfo loops{DominatorTree(function)};
  DenseSet<const Loop*> calling{nullptr};
  for (const CallBase* site : instructionsOf<CallBase>(function)) {
    if (isa<IntrinsicInst>(site) || isBuiltIn(calleeName(site))) continue;
    for (const Loop* loop = loops.getLoopFor(site->getParent()); calling.insert(loop).second;)
      loop = loop->getParentLoop();
  }
  for (Instruction* instruction : instructionsOf(function)) {
    // Of the tests of a call's result, most are of a status.
    if (instructions_.size() < kMostProbed && isWorthProbing(*instruction) &&
        calling.contains(loops.getLoopFor(instruction->getParent())) &&
        !calleeName(instruction->getOperand(0)).starts_with("cu"))
      instructions_.emplace_back(instruction);
  }
}

void HostProbes::insert() const {
  std::uint64_t count = 0;
  for (Value* kept : instructions_) {
    auto* instruction = cast_or_null<Instruction>(kept);
    if (instruction == nullptr) continue;
    Builder builder(instruction);
    Value* isAsked = builder.CreateIsNotNull(watchField(builder, builder.getInt32Ty(), offsetof(HostWatch, probes)));
    builder.SetInsertPoint(rarely(isAsked, *instruction));
    for (const auto& [kind, a, b] : probedBy(*instruction)) {
      call(builder, Hook::sim_host_probe_,
           {builder.getInt64(mix(name_, count++)), builder.getInt32(static_cast<unsigned>(kind)),
            builder.CreateSExt(a, builder.getInt64Ty()), builder.CreateSExt(b, builder.getInt64Ty())});
    }
  }
}

}  // namespace heddle::lower
