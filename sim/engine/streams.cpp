#include "engine/streams.h"

#include <algorithm>

#include "abi/hooks.h"

namespace heddle {
namespace {

// A GPU's launch queue holds about a thousand entries, and then the host waits. Work this far back has surely ended.
constexpr std::size_t kDeepestQueue = 2048;
constexpr std::size_t kMostChoices = 16;

}  // namespace

Front Streams::frontOf(const Stream& stream) const {
  Front front = stream.front;
  front.after.join(host_);
  if (stream.blocking) front.join(&stream == &legacy_ ? blocking_ : legacy_.front);
  return front;
}

Front Streams::everything() const {
  Front all{issued_, {}};
  for (const auto& [stream, queue] : queues_)
    all.ends.emplace_hint(all.ends.end(), stream, queue.back().operation->sequence);
  return all;
}

Front Streams::add(std::uint32_t stream, Front front, Work work) {
  const std::uint32_t sequence = issued_[stream] + 1;
  front.after.raise(stream, sequence);
  issued_.raise(stream, sequence);
  const bool onHost = work.type == cudaGraphNodeTypeHost;
  std::deque<Waiting>& queue = queues_[stream];
  queue.push_back({numbers_++,
                   std::make_shared<Operation>(Operation{work.what, work.issuedAt, stream, sequence, front.after}),
                   std::exchange(front.ends, {{stream, sequence}}), std::move(work.run), onHost});
  if (onHost) ++__heddle_host_watch.functionsWaiting;
  ++waitingCount_;
  if (queue.size() > kDeepestQueue) {
    const Operation& old = *queue[kDeepestQueue / 4].operation;
    synchronise({old.after, {{stream, old.sequence}}});
  }
  return front;
}

void Streams::waitFor(Stream& stream, const Front& front) {
  stream.front.join(front);
  if (stream.blocking) blocking_.join(front);
}

void Streams::enqueue(Stream& stream, Work work) {
  if (stream.captures()) {
    stream.nodes = {stream.graph->add(std::move(work), stream.nodes)};
    return;
  }
  const Front done = add(stream.id, frontOf(stream), std::move(work));
  stream.front.ends.clear();
  if (&stream == &legacy_) blocking_.ends.clear();
  waitFor(stream, done);
}

Front Streams::addNodes(const Graph& graph, const Front& start) {
  std::map<NodeId, Front> done;
  Front all = graph.order.empty() ? start : Front{start.after, {}};
  for (const NodeId id : graph.order) {
    const Graph::Node& node = graph.nodes.at(id);
    const Work& work = node.work;
    Front front = node.after.empty() ? start : Front{};
    for (const NodeId earlier : node.after) front.join(done[earlier]);
    if (work.type == cudaGraphNodeTypeGraph) front = addNodes(*work.children[0], front);
    if (work.type == cudaGraphNodeTypeWaitEvent) front.join(work.event->front);
    Work own{work.what, work.issuedAt, node.enabled ? work.run : nullptr, work.type};
    all.join(done[id] = add(node.stream, std::move(front), std::move(own)));
    if (work.type == cudaGraphNodeTypeEventRecord) static_cast<Marker&>(*work.event) = {done[id]};
  }
  return all;
}

void Streams::launch(Graph& graph, Stream& stream) {
  graph.lastLaunch.join(frontOf(stream));
  graph.lastLaunch = addNodes(graph, graph.lastLaunch);
  waitFor(stream, graph.lastLaunch);
}

void Streams::runNested(const Operation& operation, const std::function<void()>& run) {
  const auto nested = std::make_shared<Operation>(operation);
  operations_.begin(nested);
  Operation* outer = std::exchange(running_, nested.get());
  run();
  running_ = outer;
  nested->ended = true;
}

void Streams::synchronise(const Front& target) {
  if (isRunning()) return;
  host_.join(target.after);
  runThrough(target);
}

bool Streams::hasRun(std::uint32_t stream, std::uint32_t sequence) const {
  const auto queue = queues_.find(stream);
  return queue == queues_.end() || queue->second.front().operation->sequence > sequence;
}

bool Streams::isReady(Waiting& work) const {
  auto& awaited = work.awaited;
  while (!awaited.empty() && hasRun(awaited.begin()->first, awaited.begin()->second)) awaited.erase(awaited.begin());
  return awaited.empty();
}

// The waiting operations that the target holds, oldest first.
std::vector<Streams::Needed> Streams::neededFor(const Front& target) const {
  std::vector<Needed> needed;
  std::map<std::uint32_t, std::size_t> taken;  // how many of each queue
  std::vector<std::pair<std::uint32_t, std::uint32_t>> open(target.ends.begin(), target.ends.end());
  while (!open.empty()) {
    const auto [stream, sequence] = open.back();
    open.pop_back();
    if (hasRun(stream, sequence)) continue;
    const std::deque<Waiting>& queue = queues_.at(stream);
    for (std::size_t& next = taken[stream]; next < queue.size() && queue[next].operation->sequence <= sequence;
         ++next) {
      needed.push_back({queue[next].number, stream, queue[next].operation->sequence});
      open.insert(open.end(), queue[next].awaited.begin(), queue[next].awaited.end());
    }
  }
  std::ranges::sort(needed, {}, &Needed::number);
  return needed;
}

std::uint32_t Streams::pick(std::uint32_t oldest) {
  if (queues_.size() == 1) return oldest;
  std::vector<std::uint32_t> ready{oldest};
  std::size_t tried = 0;
  for (auto queue = queues_.begin(); queue != queues_.end() && tried++ < kMostChoices; ++queue) {
    if (queue->first != oldest && isReady(queue->second.front())) ready.push_back(queue->first);
  }
  return ready[ready.size() > 1 ? choose_(ready.size()) : 0];
}

bool Streams::allFollow(const Operation& operation) const {
  const auto follows = [&](const auto& queue) { return operation.precedes(queue.second.front().operation->after); };
  if (!operation.precedes(host_)) return false;
  if (const auto suspect = queues_.find(lastUnordered_); suspect != queues_.end() && !follows(*suspect)) return false;
  const auto unordered = std::find_if_not(queues_.rbegin(), queues_.rend(), follows);
  if (unordered != queues_.rend()) lastUnordered_ = unordered->first;
  return unordered == queues_.rend();
}

void Streams::runFirstOf(std::uint32_t stream) {
  std::deque<Waiting>& queue = queues_.at(stream);
  const Waiting next = std::move(queue.front());
  queue.pop_front();
  if (queue.empty()) queues_.erase(stream);
  --waitingCount_;
  operations_.begin(next.operation);
  if (next.onHost) --__heddle_host_watch.functionsWaiting;
  running_ = next.operation.get();
  if (next.run) next.run();
  running_ = nullptr;
  next.operation->ended = true;
  if (next.onHost) announced_.join(next.operation->after);
}

void Streams::runThrough(const Front& target) {
  if (isRunning()) return;
  const auto settle = [&] { operations_.settle([&](const Operation& operation) { return allFollow(operation); }); };
  settle();
  for (const Needed& needed : neededFor(target)) {
    for (; !hasRun(needed.stream, needed.sequence); settle()) runFirstOf(pick(needed.stream));
  }
  if (queues_.empty()) blocking_.ends.clear();
  afterRunning_();
}

}  // namespace heddle
