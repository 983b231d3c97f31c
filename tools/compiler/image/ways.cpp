#include "image/ways.h"

#include <llvm/Analysis/PostDominators.h>

namespace heddle::ptx {
namespace {

using namespace llvm;

// For each statement, the first that all ways from it come to. LLVM works that out, on a function of the same shape.
std::vector<std::size_t> joinsOf(const std::vector<Successors>& successors) {
  LLVMContext context;
  llvm::Module module("ways", context);
  IRBuilder<> builder(context);
  Function* shape =
      Function::Create(FunctionType::get(builder.getVoidTy(), false), Function::ExternalLinkage, "", module);
  std::vector<BasicBlock*> blocks;
  DenseMap<const BasicBlock*, std::size_t> numbers;
  for (std::size_t at = 0; at <= successors.size(); ++at)
    numbers[blocks.emplace_back(BasicBlock::Create(context, "", shape))] = at;
  for (const auto [next, block] : zip(successors, blocks))
    IRBuilder<>(block).CreateCondBr(builder.getTrue(), blocks[next.front()], blocks[next.back()]);
  IRBuilder<>(blocks.back()).CreateRetVoid();
  const PostDominatorTree tree(*shape);
  std::vector<std::size_t> joins;
  for (const BasicBlock* block : drop_end(blocks)) {
    const BasicBlock* join = tree.getNode(block)->getIDom()->getBlock();
    joins.push_back(join != nullptr ? numbers[join] : successors.size());
  }
  return joins;
}

}  // namespace

std::vector<std::set<std::size_t>> statementsChosenByBranches(const std::vector<Successors>& successors) {
  std::vector<std::set<std::size_t>> chosen(successors.size());
  if (none_of(successors, [](const Successors& next) { return next.size() == 2; })) return chosen;
  const std::vector<std::size_t> joins = joinsOf(successors);
  for (std::size_t branch = 0; branch < successors.size(); ++branch) {
    if (successors[branch].size() != 2) continue;
    std::set<std::size_t>& own = chosen[branch];
    std::set<std::size_t> onWay{branch};
    for (std::vector<std::pair<std::size_t, unsigned>> way{{branch, 0}}; !way.empty();) {
      auto& [at, tried] = way.back();
      if (tried == successors[at].size()) {
        onWay.erase(at), way.pop_back();
      } else if (const std::size_t next = successors[at][tried++]; onWay.contains(next)) {
        own.clear(), way.clear();
      } else if (next != joins[branch] && next != successors.size() && own.insert(next).second) {
        onWay.insert(next), way.emplace_back(next, 0);
      }
    }
  }
  return chosen;
}

}  // namespace heddle::ptx
