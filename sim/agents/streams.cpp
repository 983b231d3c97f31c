#include "agents/streams.h"

#include <algorithm>

namespace heddle {
namespace {

constexpr std::size_t kDeepestQueue = 1 << 17;

Role roleOf(const Work& work) {
  switch (work.type) {
    case cudaGraphNodeTypeKernel: return Role::Launch;
    case cudaGraphNodeTypeHost: return work.run ? Role::HostFunction : Role::Other;
    case cudaGraphNodeTypeMemAlloc: return Role::Allocates;
    case cudaGraphNodeTypeMemFree: return Role::Frees;
    default: return Role::Other;
  }
}

// A primary that has waited for its own before it lets the next begin has seen that one end.
void heedPrimary(const Queued& work) {
  if (work.primary && work.primary->waitedFirst) work.operation->known.streams.join(work.primary->prerequisites);
}

}  // namespace

Streams::OfDevice& Streams::of(std::uint32_t device) {
  while (devices_.size() <= device) {
    Stream& legacy = devices_.emplace_back().legacy;
    legacy.device = devices_.size() - 1;
    legacy.id = legacy.device != 0 ? newId() : 0;
  }
  return devices_[device];
}

StreamPosition Streams::frontOf(const Stream& stream) {
  const OfDevice& device = of(stream.device);
  StreamPosition position = stream.position;
  if (stream.blocking) position.join(&stream == &device.legacy ? device.blocking : device.legacy.position);
  return position;
}

StreamPosition Streams::everything(std::optional<std::uint32_t> device) const {
  StreamPosition all;
  for (const OfDevice& one : devices_) {
    if (device.value_or(one.legacy.device) == one.legacy.device) all.after.join(one.all);
  }
  for (const auto& [stream, queue] : queues_) all.ends.emplace_hint(all.ends.end(), stream, all.after[stream]);
  return all;
}

std::shared_ptr<Operation> Streams::add(std::uint32_t stream, std::uint32_t device, StreamPosition& position, Work work,
                                        const Knowledge& known) {
  const std::uint32_t sequence = issued_[stream] + 1;
  const auto operation = std::make_shared<Operation>(Operation{.what = work.what,
                                                               .issuedAt = work.issuedAt,
                                                               .stream = stream,
                                                               .sequence = sequence,
                                                               .number = numbers_,
                                                               .role = roleOf(work),
                                                               .device = device,
                                                               .known = known});
  position.after.join(known.streams);
  operation->known.streams = position.after;
  position.after.raise(stream, sequence);
  operation->after = position.after;
  issued_.raise(stream, sequence);
  of(device).all.join(position.after);
  queues_[stream].push_back({numbers_++, operation, std::exchange(position.ends, {{stream, sequence}}),
                             std::move(work.run),
                             work.type == cudaGraphNodeTypeKernel || work.type == cudaGraphNodeTypeConditional});
  ++waitingCount_;
  // A dependent launch follows less than it waits for, and is known to be one only once it is here.
  if (queues_[stream].size() == 1) work.isDependent ? void(unblocked_.insert(stream)) : classify(stream);
  if (const Queue& queue = queues_[stream]; queue.size() >= kDeepestQueue) {
    const Operation& old = *queue[queue.size() - kDeepestQueue / 2].operation;
    backlog_ = {old.after, {{stream, old.sequence}}};
  }
  onIssue_(*operation);
  return operation;
}

// It is the last of its stream, and follows `others` from its start whatever its primary does.
void Streams::makeDependent(const Operation& operation, std::shared_ptr<Operation> primary, const Clock& others) {
  if (!primary || primary->role != Role::Launch || primary->stream != operation.stream) return;
  Queue& queue = queues_.at(operation.stream);
  Queued& work = queue.back();
  work.operation->prerequisites = std::exchange(work.operation->known.streams, primary->known.streams);
  work.operation->known.streams.join(others);
  work.operation->prerequisitesMet = queue.size() == 1;
  work.primary = std::move(primary);
  heedPrimary(work);
}

void Streams::waitFor(Stream& stream, const StreamPosition& position) {
  OfDevice& device = of(stream.device);
  if (&stream == &device.legacy) stream.position.join(device.blocking);
  stream.position.join(position);
  stream.last = nullptr;
  device.all.join(position.after);
  if (!stream.blocking) return;
  device.blocking.join(position);
  device.lastBlocking = nullptr;
}

void Streams::enqueue(Stream& stream, Work work, const Knowledge& known) {
  if (stream.captures()) {
    stream.nodes = {stream.graph->add(std::move(work), stream.nodes)};
    return;
  }
  OfDevice& device = of(stream.device);
  const bool isLegacy = &stream == &device.legacy;
  const bool isDependent = work.isDependent && (!isLegacy || device.lastBlocking == stream.last.get());
  // An allocation in the legacy stream waits for no other.
  const bool keepsToItself = isLegacy && work.type == cudaGraphNodeTypeMemAlloc;
  StreamPosition position = keepsToItself ? stream.position : frontOf(stream);
  const std::shared_ptr<Operation> operation = add(stream.id, stream.device, position, std::move(work), known);
  if (isDependent) {
    Clock others = known.streams;
    if (stream.blocking && !isLegacy) others.join(device.legacy.position.after);
    makeDependent(*operation, stream.last, others);
  }
  if (isLegacy && !keepsToItself) device.blocking.ends.clear();
  if (stream.blocking) {
    device.blocking.join(position);
    device.lastBlocking = operation.get();
  }
  stream.position = std::move(position);
  stream.last = operation;
}

StreamPosition Streams::addNodes(const Graph& graph, const StreamPosition& start, std::uint32_t device,
                                 const Knowledge& known) {
  std::map<NodeId, std::pair<StreamPosition, std::shared_ptr<Operation>>> done;
  StreamPosition all = graph.order.empty() ? start : StreamPosition{start.after, {}};
  for (const NodeId id : graph.order) {
    const Graph::Node& node = graph.nodes.at(id);
    const Work& work = node.work;
    auto& [position, operation] = done[id];
    if (node.after.empty()) position = start;
    for (const NodeId earlier : node.after) position.join(done[earlier].first);
    if (work.type == cudaGraphNodeTypeGraph) position = addNodes(*work.children[0], position, device, known);
    if (work.type == cudaGraphNodeTypeWaitEvent) position.join(work.event->position);
    operation = add(node.stream, device, position,
                    {.what = work.what,
                     .issuedAt = work.issuedAt,
                     .run = node.enabled ? work.run : nullptr,
                     .type = work.type,
                     .isDependent = work.isDependent},
                    known);
    if (work.isDependent && node.after.size() == 1) makeDependent(*operation, done[*node.after.begin()].second, {});
    all.join(position);
    if (work.type == cudaGraphNodeTypeEventRecord) static_cast<Marker&>(*work.event) = {position};
  }
  return all;
}

void Streams::launch(Graph& graph, Stream& stream, const Knowledge& known) {
  graph.lastLaunch.join(frontOf(stream));
  graph.lastLaunch = addNodes(graph, graph.lastLaunch, stream.device, known);
  waitFor(stream, graph.lastLaunch);
}

bool Streams::hasRun(std::uint32_t stream, std::uint32_t sequence) const {
  const auto queue = queues_.find(stream);
  return queue == queues_.end() || queue->second.front().operation->sequence > sequence;
}

Queued* Streams::find(std::uint32_t stream, std::uint32_t sequence) {
  if (hasRun(stream, sequence)) return nullptr;
  Queue& queue = queues_.at(stream);
  return &queue[sequence - queue.front().operation->sequence];
}

Queued* Streams::readyIn(Queue& queue) const {
  const auto next = std::ranges::find(queue, false, &Queued::begun);
  if (next == queue.end()) return nullptr;
  if (next != queue.begin() && !(next->primary && (next->primary->admitsDependent || next->primary->ended)))
    return nullptr;
  dropAwaited(*next);
  return next->awaited.empty() ? &*next : nullptr;
}

void Streams::dropAwaited(Queued& work) const {
  const auto isMet = [&](const auto& end) {
    return end.first == work.operation->stream || hasRun(end.first, end.second);
  };
  while (!work.awaited.empty() && isMet(*work.awaited.begin())) work.awaited.erase(work.awaited.begin());
}

void Streams::classify(std::uint32_t stream) {
  Queued& front = queues_.at(stream).front();
  dropAwaited(front);
  if (front.begun || front.primary || front.awaited.empty()) return void(unblocked_.insert(stream));
  unblocked_.erase(stream);
  blocked_.emplace(*front.awaited.begin(), stream);
}

void Streams::forEachNext(const std::function<void(const Operation&)>& visit) const {
  for (const auto& [stream, queue] : queues_) {
    if (const auto next = std::ranges::find(queue, false, &Queued::begun); next != queue.end()) visit(*next->operation);
  }
}

std::vector<Streams::Needed> Streams::neededFor(const StreamPosition& target) const {
  std::vector<Needed> needed;
  std::map<std::uint32_t, std::size_t> taken;  // how many of each queue
  std::vector<std::pair<std::uint32_t, std::uint32_t>> open(target.ends.begin(), target.ends.end());
  while (!open.empty()) {
    const auto [stream, sequence] = open.back();
    open.pop_back();
    if (hasRun(stream, sequence)) continue;
    const Queue& queue = queues_.at(stream);
    for (std::size_t& next = taken[stream]; next < queue.size() && queue[next].operation->sequence <= sequence;
         ++next) {
      needed.push_back({queue[next].number, stream, queue[next].operation->sequence});
      open.insert(open.end(), queue[next].awaited.begin(), queue[next].awaited.end());
    }
  }
  std::ranges::sort(needed, {}, &Needed::number);
  return needed;
}

bool Streams::hasDependent(const Queued& work) const {
  const Queue& own = queues_.at(work.operation->stream);
  return own.size() > 1 && (own[1].primary || own[1].begun);
}

bool Streams::allFollow(const Operation& operation) const {
  const auto follows = [&](std::uint32_t stream) {
    const Queue& queue = queues_.at(stream);
    const std::size_t next = queue.front().operation.get() == &operation ? 1 : 0;
    return next == queue.size() || operation.precedes(queue[next].operation->known.streams);
  };
  if (queues_.contains(lastUnordered_) && !follows(lastUnordered_)) return false;
  const auto unordered = std::find_if_not(unblocked_.rbegin(), unblocked_.rend(), follows);
  if (unordered != unblocked_.rend()) lastUnordered_ = *unordered;
  return unordered == unblocked_.rend();
}

void Streams::teach(Knowledge& known) const {
  for (const auto& [stream, bySequence] : heard_) {
    const auto after = bySequence.upper_bound(known.streams[stream]);
    if (after != bySequence.begin()) known.join(std::prev(after)->second);
  }
}

void Streams::begin(Queued& work) {
  work.begun = true;
  heedPrimary(work);
  teach(work.operation->known);
  operations_.begin(work.operation);
}

void Streams::end(Queued& work) {
  Operation& operation = *work.operation;
  operation.ended = true;
  work.primary = nullptr;
  if (!operation.heard.empty() || !operation.known.acquired.empty()) {
    Knowledge all = std::exchange(operation.heard, {});
    all.acquireAll();
    all.join(operation.known);
    auto& bySequence = heard_[operation.stream];
    if (!bySequence.empty()) all.join(bySequence.rbegin()->second);
    bySequence[operation.sequence] = std::move(all);
  }
  const auto entry = queues_.find(operation.stream);
  Queue& queue = entry->second;
  for (; !queue.empty() && queue.front().operation->ended; --waitingCount_) queue.pop_front();
  const std::uint32_t stream = entry->first;
  const std::uint32_t waiting = queue.empty() ? ~0U : queue.front().operation->sequence;
  if (queue.empty()) {
    queues_.erase(entry);
    unblocked_.erase(stream);
  } else {
    queue.front().operation->prerequisitesMet = true;
    heedPrimary(queue.front());
    classify(stream);
  }
  for (auto next = blocked_.lower_bound({stream, 0});
       next != blocked_.end() && next->first < std::pair(stream, waiting); next = blocked_.lower_bound({stream, 0}))
    classify(blocked_.extract(next).mapped());
  if (!queues_.empty()) return;
  for (OfDevice& device : devices_) device.blocking.ends.clear();
}

void Streams::forgetTimes(bool wholly) {
  heard_.clear();
  if (!wholly) return;
  for (auto& [stream, queue] : queues_) {
    for (const Queued& work : queue) work.operation->known.forgetTimes();
  }
}

}  // namespace heddle
