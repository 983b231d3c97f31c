#include "runtime/streams.h"

#include <algorithm>
#include <set>

#include "abi/hooks.h"

namespace heddle {
namespace {

// A GPU's launch queue holds about a thousand entries, and then the host waits. Work this far back has surely ended.
constexpr std::size_t kDeepestQueue = 2048;
constexpr std::size_t kMostChoices = 16;

}  // namespace

std::vector<std::size_t> Graph::ends() const {
  std::set<std::size_t> ends;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    ends.insert(i);
    for (const std::size_t earlier : nodes[i].after) ends.erase(earlier);
  }
  return {ends.begin(), ends.end()};
}

Clock Streams::frontOf(const Stream& stream) const {
  Clock front = stream.after;
  front.join(host_);
  if (stream.blocking) front.join(&stream == &legacy ? blocking_ : legacy.after);
  return front;
}

Clock Streams::add(std::uint32_t stream, Clock after, Work work) {
  const std::uint32_t sequence = issued_[stream] + 1;
  after.raise(stream, sequence);
  issued_.raise(stream, sequence);
  std::deque<Waiting>& queue = queues_[stream];
  queue.push_back({numbers_++,
                   std::make_shared<Operation>(Operation{work.what, work.issuedAt, stream, sequence, after}),
                   std::move(work.run), work.onHost});
  if (work.onHost) ++heddle_host_functions_waiting;
  ++waitingCount_;
  if (queue.size() > kDeepestQueue) synchronise(queue[kDeepestQueue / 4].operation->after);
  return after;
}

void Streams::waitFor(Stream& stream, const Clock& after) {
  stream.after.join(after);
  if (stream.blocking) blocking_.join(after);
}

void Streams::enqueue(Stream& stream, Work work) {
  if (!stream.captures()) return waitFor(stream, add(stream.id, frontOf(stream), std::move(work)));
  std::vector<Graph::Node>& nodes = stream.capture->nodes;
  nodes.push_back({std::move(work), std::exchange(stream.nodes, {nodes.size()})});
}

void Streams::launch(Graph& graph, Stream& stream) {
  graph.lastLaunch.join(frontOf(stream));
  std::vector<Clock> done;
  for (const Graph::Node& node : graph.nodes) {
    Clock after = graph.lastLaunch;
    for (const std::size_t earlier : node.after) after.join(done[earlier]);
    done.push_back(add(node.stream, after, node.work));
  }
  for (const Clock& clock : done) graph.lastLaunch.join(clock);
  waitFor(stream, graph.lastLaunch);
}

void Streams::synchronise(Clock target) {
  if (running_) return;
  host_.join(target);
  runThrough(target);
}

// The stream whose work runs next, or none if the target has been reached.
std::optional<std::uint32_t> Streams::pick(const Clock& target) {
  const Waiting* oldest = nullptr;
  for (const auto& [stream, queue] : queues_) {
    if (queue.front().operation->precedes(target) && (oldest == nullptr || queue.front().number < oldest->number))
      oldest = &queue.front();
  }
  if (oldest == nullptr) return std::nullopt;
  if (queues_.size() == 1) return oldest->operation->stream;
  std::vector<std::uint32_t> ready{oldest->operation->stream};
  std::size_t tried = 0;
  for (auto candidate = queues_.begin(); candidate != queues_.end() && tried++ < kMostChoices; ++candidate) {
    const Operation& head = *candidate->second.front().operation;
    const auto holdsItUp = [&](const auto& other) {
      return other.first != head.stream && other.second.front().operation->precedes(head.after);
    };
    if (head.stream != ready.front() && std::ranges::none_of(queues_, holdsItUp)) ready.push_back(head.stream);
  }
  return ready[ready.size() > 1 ? scheduler->choose(Choice::Stream, ready.size()) : 0];
}

bool Streams::isSettled(const Operation& operation) const {
  return operation.precedes(host_) && std::ranges::all_of(queues_, [&](const auto& queue) {
           return operation.precedes(queue.second.front().operation->after);
         });
}

void Streams::runThrough(const Clock& target) {
  if (std::exchange(running_, true)) return;
  for (;;) {
    operations_.settle([&](const Operation& operation) { return isSettled(operation); });
    const std::optional<std::uint32_t> stream = pick(target);
    if (!stream) break;
    std::deque<Waiting>& queue = queues_[*stream];
    const Waiting next = std::move(queue.front());
    queue.pop_front();
    if (queue.empty()) queues_.erase(*stream);
    --waitingCount_;
    operations_.begin(next.operation);
    if (next.onHost) --heddle_host_functions_waiting;
    if (next.run) next.run();
    if (next.onHost) announced_.join(next.operation->after);
  }
  running_ = false;
  afterRunning();
}

}  // namespace heddle
