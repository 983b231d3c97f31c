// Generates the programs of access_program.h.
//
// A program's verdict must not depend on the schedule, because the engines have different ones. So each flag has one
// step that signals it, and whoever reads it waits for all of that step's threads.
#pragma once
#include <rapidcheck.h>

#include "access_program.h"

namespace generated {

inline int among(std::vector<int> choices) { return *rc::gen::resize(100, rc::gen::elementOf(std::move(choices))); }

inline int threadsOf(const Step& step) {
  int count = 0;
  for (unsigned thread = 0; thread < kThreads; ++thread) count += (thread & step.mask) == step.wanted ? 1 : 0;
  return count;
}

// Steps mostly resemble the one before, so that their accesses meet.
inline Step pickStep(int action, Step& last) {
  const Step fresh{action,
                   among({0, 1}),
                   among({1, 2, 4, 4, 4, 8, 16}),
                   among({0, 0, 0, 1, 3, 32, 90, 170}),
                   among({256, 256, 128, 80, 79, 0}),
                   among({0, 0, 0, 1, 16, 32}),
                   among({1, 1, 1, 1, 2, 0}),
                   among({0, 0, 1, 16, 96, 127}),
                   among({0, 0, 127, 32}),
                   among({7, 7, 1, 2, 4}),
                   *rc::gen::resize(100, rc::gen::inRange(0, 128)) &
                       among({127, ~kIsOfBlock, kIsOrdered | kOfEarlierBlock | kOfPeer})};
  auto fields = std::bit_cast<Fields>(fresh);
  for (std::size_t i = 1; i + 1 < fields.size() && last.size != 0; ++i) {
    if (among({0, 0, 0, 1}) == 0) fields[i] = std::bit_cast<Fields>(last)[i];
  }
  Step step = last = std::bit_cast<Step>(fields);
  step.wanted &= step.mask;
  if (threadsOf(step) == 0) step.wanted = 0;
  if (action > kWrite && action != kSyncGroups) step.size = 4;
  return step;
}

// Makes every wait end, whatever the schedule.
inline void settle(Program& program) {
  int signal = -1;
  int load = -1;
  int arrival = -1;
  for (int number = 0; number < static_cast<int>(kSteps); ++number) {
    Step& step = program.steps[number];
    if (step.action >= kMeetCluster && step.action <= kWaitInCluster) {
      step.action = arrival >= 0 ? kWaitInCluster : step.action == kWaitInCluster ? kMeetCluster : step.action;
      arrival = step.action == kArriveInCluster ? number : -1;
    }
    if (step.action == kMbarrier || step.action >= kTellPeer) step.stride = threadsOf(step);
    if (step.action == kBulkLoad || step.action == kBulkStore)
      std::tie(step.start, step.stride) = std::pair(step.start % 32, 1 + step.stride * 19);
    if (endsAtMbarrier(step.action)) load = number;
    if (step.action == kBulkAwait) load < 0 ? step.action = kProxyFence : step.start = load;
    if (step.action == kSignal) {
      signal = number;
      step.blocks = 7;
      if (threadsOf(step) != 1) step.form &= ~kIsStore;
    }
    if (step.action == kAwait && signal < 0) step.action = kFence;
    if (step.action != kAwait) continue;
    const Step& source = program.steps[signal];
    std::tie(step.start, step.stride, step.shared) = std::tuple(signal, threadsOf(source), source.shared);
    if (step.shared != 0) step.form &= ~kOfEarlierBlock;
  }
  if (arrival >= 0) program.steps[arrival].action = kMeetCluster;
}

// Each of these hands data on, if it is made in the right forms and by the right threads.
inline const std::vector<std::vector<int>> kHandovers{{kSignal, kAwait},
                                                      {kFence, kSignal, kAwait, kFence},
                                                      {kFence, kBarrier, kSignal, kAwait, kFence, kBarrier},
                                                      {kBarrier, kFence, kSignal, kAwait, kBarrier, kFence},
                                                      {kFence, kSyncWarp, kSignal, kAwait, kSyncWarp, kFence},
                                                      {kSyncGroups, kSignal, kAwait, kSyncGroups},
                                                      {kFence, kTicket, kFence},
                                                      {kFence, kBarrier, kTicket, kFence, kBarrier},
                                                      {kHandOver},
                                                      {kMeetPair, kHandOver},
                                                      {kMbarrier},
                                                      {kSyncWarp, kMbarrier, kSyncGroups}};
inline const std::vector<std::vector<int>> kBulkHandovers{{kProxyFence, kBarrier, kBulkLoad, kBulkAwait},
                                                          {kBarrier, kProxyFence, kBulkLoad, kBulkAwait, kBarrier},
                                                          {kProxyFence, kMbarrier, kBulkLoad, kBulkAwait, kSyncWarp},
                                                          {kProxyFence, kBarrier, kBulkStore, kBulkWait, kBarrier},
                                                          {kBulkLoad, kBulkAwait, kBarrier, kBulkLoad, kBulkAwait},
                                                          {kProxyFence, kMeetPair, kBulkStore, kBulkWait, kHandOver}};

inline const std::vector<std::vector<int>> kPeerHandovers{
    {kTellPeer, kTellPeer, kBulkLoad, kBulkAwait},
    {kProxyFence, kBarrier, kTellPeer, kBarrier, kTellPeer, kBulkLoad, kBulkAwait},
    {kBarrier, kTellPeer, kBarrier, kTellPeer, kBarrier, kStoreInPeer, kBulkAwait},
    {kProxyFence, kArriveInCluster, kWaitInCluster, kBulkLoad, kBulkAwait},
    {kBulkLoad, kBulkAwait, kTellPeer, kTellPeer, kBulkLoad, kBulkAwait},
    {kMeetCluster, kStoreInPeer, kBulkAwait, kTellPeer, kTellPeer, kStoreInPeer, kBulkAwait},
    {kTellPeer}};
inline const std::vector<std::vector<int>> kClusterHandovers{{kArriveInCluster, kWaitInCluster},
                                                             {kArriveInCluster, kRead, kWaitInCluster},
                                                             {kArriveInCluster, kWrite, kWaitInCluster},
                                                             {kArriveInCluster, kBarrier, kWaitInCluster}};

inline const std::vector<std::vector<int>>& handoversOf(Kind kind) {
  return kind == kPeers    ? kPeerHandovers
         : kind == kBulk   ? kBulkHandovers
         : kind == kOrders ? kHandovers
                           : kClusterHandovers;
}

inline Program pickProgram() {
  Program program{
      .clearsShared = among({1, 1, 1, 0}),
      .kind = static_cast<Kind>(among({kPlain, kCopies, kClusters, kGrid, kOrders, kOrders, kBulk, kPeers})),
      .awaitsAt = static_cast<unsigned>(among({0, 0, 1, 3}))};
  std::vector<int> usual{kRead,           kRead,       kRead,         kRead,          kWrite,    kWrite,
                         kWrite,          kAdd,        kBarrier,      kBarrier,       kSyncWarp, kSyncGroups,
                         kLoadAtomically, kAddInBlock, kReadVolatile, kWriteVolatile, kMove,     kLeave};
  if (program.kind == kCopies) usual.insert(usual.end(), {kReadOnly, kCopy, kCopy, kWait, kWait});
  if (program.kind == kClusters || program.kind == kGrid) usual.insert(usual.end(), 6, kMeetCluster);
  if (program.kind == kClusters || program.kind == kPeers)
    usual.insert(usual.end(), {kArriveInCluster, kWaitInCluster});
  if (program.kind == kPeers) usual.insert(usual.end(), {kTellPeer, kTellPeer, kStoreInPeer, kMeetCluster});
  if (program.kind >= kBulk) usual.insert(usual.end(), {kBulkLoad, kBulkAwait, kBulkStore, kBulkWait, kProxyFence});
  if (program.kind >= kOrders)
    usual.insert(usual.end(), {kFence, kSignal, kAwait, kTicket, kMeetAll, kMeetPair, kHandOver, kMbarrier});
  std::vector<int> actions;
  const bool handsOver =
      program.kind >= kOrders ? among({0, 1, 1}) != 0 : program.kind == kClusters && among({0, 1}) != 0;
  if (handsOver) {
    actions = *rc::gen::resize(100, rc::gen::elementOf(handoversOf(program.kind)));
    actions.insert(actions.begin(), among({kWrite, kWrite, kRead, kAdd}));
    actions.push_back(among({kRead, kRead, kWrite, kAdd}));
  }
  if (program.kind == kClusters && among({0, 1, 1, 1}) != 0) actions.insert(actions.begin(), kMeetCluster);
  // The more steps there are, the likelier it is that one race hides whether another is seen.
  for (const std::size_t count = handsOver ? among({0, 0, 9}) : among({3, 5, 9}); actions.size() < count;)
    actions.push_back(among(usual));
  Step last{};
  for (std::size_t number = 0; number < kSteps; ++number) {
    Step& step = program.steps[number] = number < actions.size() ? pickStep(actions[number], last) : Step{.size = 4};
    if (handsOver && program.kind >= kBulk && among({0, 1, 1, 1}) != 0) step.shared = 1;
    // Blocks mostly take over their neighbour's data, and it is mostly the same threads that order and access.
    if (handsOver && step.action <= kAdd && number != 0 && step.shared == 0 && step.blockStart <= 128 &&
        among({0, 1}) != 0)
      program.steps[0].start = step.start + step.blockStart;
    if (handsOver && step.action > kAdd && among({0, 1, 1}) != 0) step.blocks = 7;
  }
  settle(program);
  return program;
}

// Each of these may release a part of what has come before it.
inline const std::vector<std::vector<int>> kReleases{{kSignal},
                                                     {kTicket},
                                                     {kFence, kSignal},
                                                     {kFence, kTicket},
                                                     {kFence, kBarrier, kSignal},
                                                     {kBarrier, kFence, kTicket},
                                                     {kFence, kSyncWarp, kSignal},
                                                     {kSyncWarp, kFence, kSignal},
                                                     {kSyncGroups, kFence, kSignal},
                                                     {kFence, kMeetPair, kSignal},
                                                     {kFence, kFence, kSignal},
                                                     {kSignal, kAwait, kSignal},
                                                     {kFence, kSignal, kAwait, kFence, kSignal},
                                                     {kFence, kSignal, kWrite, kFence, kTicket},
                                                     {kSignal, kAwait, kBarrier, kRead, kSignal}};

// Each of its threads keeps to its own words of global memory, before and after it releases.
inline Program pickReleaser() {
  std::vector<int> actions = *rc::gen::resize(100, rc::gen::elementOf(kReleases));
  for (int count = among({1, 2}); count != 0; --count)
    actions.insert(actions.begin(), among({kWrite, kWrite, kRead, kAdd, kWriteVolatile, kAddInBlock}));
  actions.push_back(among({kRead, kWrite, kBarrier}));
  actions.push_back(among({kRead, kWrite, kBarrier, kLeave}));
  Program program{.clearsShared = 1, .kind = kOrders};
  const int mask = among({0, 0, 31, 127});  // of the threads that mostly do the ordering
  Step last{};
  for (std::size_t number = 0; number < kSteps; ++number) {
    Step& step = program.steps[number] = number < actions.size() ? pickStep(actions[number], last) : Step{.size = 4};
    if (step.action > kMove && among({0, 1, 1, 1}) != 0) {
      step.form &= ~(kIsOfBlock | kOfPeer);
      std::tie(step.mask, step.wanted) = std::pair(mask, 0);
    }
    if (step.action == kAwait) step.form |= among({0, kOfEarlierBlock, kOfEarlierBlock});
    step.shared = step.action == kSignal ? among({0, 0, 0, 0, 1}) : 0;
    if (step.action != kLeave && number < actions.size()) step.blocks = 7;
    if (step.action > kMove) continue;
    std::tie(step.size, step.start, step.blockStart) = std::tuple(4, among({0, 0, 90, 170}), 256);
    std::tie(step.flip, step.stride) = std::pair(0, 1);
  }
  settle(program);
  return program;
}

// It waits for one of the releaser's flags, and then goes where one of its steps has been.
inline Program pickAcquirer(const Program& releaser) {
  std::vector<int> signals;
  std::vector<int> accesses;
  for (int number = 0; number < static_cast<int>(kSteps); ++number) {
    const Step& step = releaser.steps[number];
    if ((step.action == kSignal && step.shared == 0) || (step.action == kTicket && (step.form & kIsStore) == 0))
      signals.push_back(number);
    if (step.action <= kMove && step.blocks != 0) accesses.push_back(number);
  }
  if (signals.empty() || accesses.empty()) return pickProgram();
  Program program{.clearsShared = 1, .kind = kOrders};
  for (Step& step : program.steps) step.size = 4;
  const int number = among(signals);
  const int block = among({0, 1, 2});
  const bool isTicket = releaser.steps[number].action == kTicket;
  program.heeds = {.action = kAwait,
                   .start = (isTicket ? static_cast<int>(kBlocks) : block) * static_cast<int>(kSteps) + number,
                   .stride = isTicket ? static_cast<int>(kBlocks) : threadsOf(releaser.steps[number]),
                   .form = among({0, 0, kIsVolatile, kIsOrdered | kIsConstant, kIsConstant})};
  Step& step = program.steps[0] = releaser.steps[among({accesses.front(), among(accesses)})];
  step.action = among({kRead, kWrite, kWrite});
  step.blocks = 1 << among({block, block, block, 0});
  if (among({0, 1}) != 0) std::tie(step.mask, step.wanted) = std::pair(127, among({0, 0, 1, 32, 79}));
  return program;
}

}  // namespace generated
