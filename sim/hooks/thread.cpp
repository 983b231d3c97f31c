// The hooks that steer a thread: barriers, warp operations, loops and time.
#include "abi/hooks.h"
#include "devices/kernel_run.h"

using namespace heddle;

namespace {

Warp& ownWarp() { return Launch::running().block->warps[Launch::running().warp()]; }

auto& mailbox(unsigned warp, unsigned word) {
  std::vector<Warp>& warps = Launch::running().block->warps;
  return warps[warp % warps.size()].mailbox[word % 8];
}

}  // namespace

void __heddle::__heddle_sim_barrier(const Site* site) { Launch::current()->barriers().arrive(site, true); }

void __heddle::__heddle_sim_barrier_anywhere(const Site* site) {
  Launch::step();
  Launch::current()->barriers().arrive(site, false);
}

unsigned __heddle::__heddle_sim_barrier_vote(const Site* site, BarrierVote vote, int predicate) {
  Launch& launch = *Launch::current();
  Block& block = *Launch::running().block;
  block.votes += predicate != 0 ? 1 : 0;
  Launch::step();
  launch.barriers().arrive(site, true);
  launch.noteValue(block.lastVotes);
  if (vote == BarrierVote::Count) return block.lastVotes;
  return static_cast<unsigned>(vote == BarrierVote::And ? block.lastVotes == block.lastArrived : block.lastVotes != 0);
}

void __heddle::__heddle_sim_grid_barrier(const Site* site) {
  KernelRun& launch = KernelRun::current();
  if (!launch.spec().cooperative) {
    launch.report(Kind::InvalidLaunch, *site, "a grid synchronises, but its launch was not cooperative",
                  "launch it with cudaLaunchCooperativeKernel()");
    launch.fault(Fault::Trap);
  }
  Launch::step();
  launch.barriers().arriveAtGrid(site);
}

void __heddle::__heddle_sim_cluster_arrive(const Site* site, bool releases) {
  KernelRun& launch = KernelRun::current();
  if (launch.clusterBarrier().arrive(releases)) return;
  launch.report(Kind::BarrierDivergence, *site,
                "a thread arrives at its cluster's barrier again, and has not waited there",
                "follow each barrier.cluster.arrive with a barrier.cluster.wait");
}

void __heddle::__heddle_sim_cluster_wait(const Site* site) { Launch::current()->clusterBarrier().wait(site); }

Bits __heddle::__heddle_sim_warp(const Site* site, WarpOp op, unsigned mask, Bits value, Bits argument) {
  Meeting& meeting = Launch::running().meeting;
  meeting = {op, mask, value, argument, __heddle_running.carried[0], 0, {}};
  Launch::current()->warpOps().meet(site);
  __heddle_running.carried[0] = meeting.unsetResult;
  return meeting.result;
}

void __heddle::__heddle_sim_tile_put(Tile tile, unsigned row, unsigned column, unsigned value) {
  std::unique_ptr<Tiles>& tiles = ownWarp().tiles;
  if (!tiles) tiles = std::make_unique<Tiles>();
  const Origin origin = __heddle_running.carried[0].origin;
  if (origin != 0 && !tiles->origins) tiles->origins = std::make_unique<Tiles::All<Origin>>();
  const auto index = static_cast<unsigned>(tile);
  Tiles::at(tiles->matrices, index, row, column) = value;
  if (tiles->origins) Tiles::at(*tiles->origins, index, row, column) = origin;
}

unsigned __heddle::__heddle_sim_tile_get(Tile tile, unsigned row, unsigned column) {
  Tiles& tiles = *ownWarp().tiles;
  const Origin origin = tiles.origins ? Tiles::at(*tiles.origins, Tiles::kResult, row, column) : 0;
  __heddle_running.carried[0] = origin != 0 ? Unset{0xffffffff, computed(origin)} : Unset{};
  return Tiles::at(tiles.matrices, static_cast<unsigned>(tile), row, column);
}

void __heddle::__heddle_sim_mailbox_put(unsigned warp, unsigned word, Bits value) {
  mailbox(warp, word) = {value, __heddle_running.carried[0]};
}

Bits __heddle::__heddle_sim_mailbox_get(unsigned warp, unsigned word) {
  __heddle_running.carried[0] = mailbox(warp, word).second;
  return mailbox(warp, word).first;
}

void __heddle::__heddle_sim_loop(const Site* site, Bits state) { Launch::current()->endLoopPass(site, state); }

void __heddle::__heddle_sim_poll(const Site* site, Bits state) {
  Launch::step();
  Launch::current()->parking().endPass(site, state);
}

Bits __heddle::__heddle_sim_clock() {
  const Bits now = __heddle_sim_idle_clock();
  KernelRun::current().noteValue(now);
  return now;
}

Bits __heddle::__heddle_sim_idle_clock() {
  KernelRun& launch = KernelRun::current();
  // Reading the clock takes time, so that a loop which waits on it ends soon.
  launch.device().stopRecording();
  const std::uint64_t now = (launch.device().execution().nanoseconds += 256) + launch.steps();
  launch.tell(&Listener::beyondScheduling, "the kernel reads the clock");
  return now;
}

void __heddle::__heddle_sim_sleep(const Site* /*site*/, unsigned nanoseconds) {
  KernelRun::current().device().execution().nanoseconds += std::min(nanoseconds, 1'000'000U);
}

void __heddle::__heddle_sim_await_primary(const Site* site) { KernelRun::current().dependency().awaitPrimary(*site); }
void __heddle::__heddle_sim_admit_dependent() { KernelRun::current().dependency().admitDependent(); }

// Only a cooperative launch has anything in %envreg: the address at which nvcc's code keeps the grid's barrier.
unsigned __heddle::__heddle_sim_driver_register(unsigned number) {
  KernelRun& launch = KernelRun::current();
  if (number == kGridIdRegister) return KernelRun::current().device().stopRecording(), launch.spec().serial + 1;
  if (number == kSharedSizeRegister) {
    std::uint64_t size = 0;
    for (const Variable* variable : launch.sharedLayout().variables())
      size += variable->storage == Storage::Shared ? variable->size : 0;
    return roundUp(size + launch.spec().dynamicSharedSize, 128);
  }
  return launch.spec().cooperative && (number == 1 || number == 2) ? launch.gridWorkspace() >> (number == 1 ? 32 : 0)
                                                                   : 0;
}
