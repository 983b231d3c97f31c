// PTX's instructions for warps and blocks, and those that end or delay a thread.
#include "abi/hooks.h"
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

WarpOp opAfter(Instruction& i, WarpOp first, const char* modifiers) {
  const int index = i.oneOf(modifiers);
  if (index < 0 || !i.has("sync")) i.refuse();
  return static_cast<WarpOp>(static_cast<int>(first) + index);
}

Value* word(Instruction& i, Value* value) { return i.b.CreateTrunc(value, i.b.getInt32Ty()); }

void shuffle(Instruction& i) {
  Value* result = i.warp(opAfter(i, WarpOp::ShuffleIndex, "idx up down bfly"), i.in(4), i.in(1),
                         i.read({Operand::Kind::Vector, {}, 0, {i[2], i[3]}}, 64));
  i.write(i.elements(0).front(), word(i, result));
  if (i.elements(0).size() > 1)
    i.write(i.elements(0).back(), i.b.CreateIsNotNull(i.b.CreateAnd(result, kShuffleInRange)));
}

void match(Instruction& i) {
  Value* lanes = word(i, i.warp(opAfter(i, WarpOp::MatchAny, "any all"), i.in(2, 32), i.in(1)));
  i.write(i.elements(0).front(), lanes);
  if (i.elements(0).size() > 1) i.write(i.elements(0).back(), i.b.CreateIsNotNull(lanes));
}

void reduce(Instruction& i) {
  if (isFloat(i.type())) i.refuse();
  i.out(word(i, i.warp(opAfter(i, WarpOp::Add,
                               isSigned(i.type()) ? "add min max - - and or xor" : "add - - min max and or xor"),
                       i.in(2), i.in(1))));
}

// Without .aligned, the lanes of a warp may come to a barrier at different places.
Value* meetAtNamed(Instruction& i, WarpOp op, Value* number, Value* argument) {
  if (i.opcode == "bar" || i.has("aligned")) i.requireConverged(false);
  return i.warp(op, nullptr, number, argument);
}

void voteAtBarrier(Instruction& i) {
  const int kind = i.oneOf("popc and or");
  if (kind < 0) i.refuse();
  Value* vote = i.b.CreateZExt(i.in(i.count() - 1, 1), i.b.getInt64Ty());
  if (i.count() == 3 && i[1].word == "0")
    return i.out(call(i.b, Hook::sim_barrier_vote_, {i.site(), i.tag(1 + kind), word(i, vote)}));
  Value* threads = i.count() > 3 ? i.b.CreateZExt(i.in(2, 32), vote->getType()) : i.b.getInt64(0);
  Value* tally = meetAtNamed(i, WarpOp::BarrierSync, i.in(1, 32),
                             i.b.CreateOr(i.b.CreateOr(i.b.CreateShl(vote, 32), threads), kBarrierVotes));
  Value* votes = word(i, tally);
  i.out(kind == 0   ? votes
        : kind == 1 ? i.b.CreateICmpEQ(votes, word(i, i.b.CreateLShr(tally, 32)))
                    : i.b.CreateIsNotNull(votes));
}

void clusterBarrier(Instruction& i) {
  if (i.has("arrive")) {
    call(i.b, Hook::sim_cluster_arrive_, {i.site(), i.b.getInt1(i.order(Order::Release) == Order::Release)});
  } else {
    if (!i.has("wait") || i.order(Order::Acquire) != Order::Acquire) i.refuse();
    call(i.b, Hook::sim_cluster_wait_, i.site());
  }
}

void barrier(Instruction& i) {
  i.has("cta"), i.has("aligned");
  if (i.has("cluster")) return clusterBarrier(i);
  if (i.has("warp")) return static_cast<void>(i.warp(opAfter(i, WarpOp::Sync, "sync"), i.in(0, 32), nullptr));
  if (i.has("red")) return voteAtBarrier(i);
  const int kind = i.oneOf("sync arrive");
  if (kind < 0) i.refuse();
  if (i.count() == 1) return static_cast<void>(call(i.b, "__heddle_nvvm_barrier_sync", i.b.getVoidTy(), i.in(0, 32)));
  meetAtNamed(i, kind == 0 ? WarpOp::BarrierSync : WarpOp::BarrierArrive, i.in(0, 32), i.in(1, 32));
}

}  // namespace

const Table& collectiveInstructions() {
  static const Table table{
      {"shfl", shuffle},
      {"match", match},
      {"redux", reduce},
      {"bar", barrier},
      {"barrier", barrier},

      {"vote",
       [](Instruction& i) {
         i.out(word(i, i.warp(opAfter(i, WarpOp::Ballot, "ballot all any uni"), i.in(2, 32), i.in(1, 1))));
       }},
      {"activemask", [](Instruction& i) { i.out(word(i, i.warp(WarpOp::ActiveMask, i.b.getInt32(0), nullptr))); }},
      {"elect",
       [](Instruction& i) {
         Value* lanes = word(i, i.warp(opAfter(i, WarpOp::Ballot, "sync"), i.in(1, 32), i.b.getTrue()));
         Value* leader = i.b.CreateBinaryIntrinsic(Intrinsic::cttz, lanes, i.b.getFalse());
         i.write(i.elements(0).front(), leader);
         i.write(i.elements(0).back(), i.b.CreateICmpEQ(leader, i.lane()));
       }},
      {"nanosleep", [](Instruction& i) { call(i.b, Hook::sim_sleep_, {i.site(), i.in(0, 32)}); }},
      {"griddepcontrol",
       [](Instruction& i) {
         i.oneOf("wait launch_dependents") == 0 ? call(i.b, Hook::sim_await_primary_, i.site())
                                                : call(i.b, Hook::sim_admit_dependent_, {});
       }},
      {"trap", [](Instruction& i) { call(i.b, "__heddle_trap", i.b.getVoidTy(), {}); }},
      {"exit", [](Instruction& i) { call(i.b, "__heddle_exit", i.b.getVoidTy(), {}); }}};
  return table;
}

}  // namespace heddle::ptx
