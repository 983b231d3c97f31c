// Work in streams, and its order. It waits here until it has ended; agents.h says when it runs.
#pragma once
#include <set>

#include "agents/graph.h"

namespace heddle {

// A point in a stream: the work so far, or in a capture, the nodes so far.
struct Marker {
  StreamPosition position;
  std::shared_ptr<Graph> graph;
  Nodes nodes;

  bool captures() const { return graph && graph->capture; }
  // Spoils the capture, and returns the error.
  cudaError_t invalidate(cudaError_t error) const { return graph->capture->invalid = true, error; }
};

struct Stream : Marker {
  std::uint32_t id = 0;
  std::uint32_t device = 0;
  bool blocking = true;  // the legacy stream and this one wait for each other
  bool beganCapture = false;
  int priority = 0;
  LaunchAttributes attributes;
  std::shared_ptr<Operation> last;          // if it has waited for nothing else since
  std::vector<cudaGraphNode_t> shownNodes;  // what cudaStreamGetCaptureInfo last pointed to
  std::vector<cudaGraphEdgeData> shownEdges;
  Address context = 0;       // the driver's handle; 0 if it is whichever is current
  Graph* nodeFor = nullptr;  // if it is none of the program's, and only makes a node for this graph

  // While it captures.
  Graph* builds() const { return nodeFor != nullptr ? nodeFor : graph.get(); }
};

struct Event : Marker {
  std::uint32_t device = 0;
  bool timed = true;
  std::shared_ptr<std::optional<std::uint64_t>> time;  // null until it is recorded, and empty until it is reached
  Address context = 0;

  // Its last record was in a capture that has ended, or has been spoilt.
  bool isStale() const { return graph && (!captures() || graph->capture->invalid); }
};

// An operation that has not ended, or whose primary has not.
struct Queued {
  std::uint64_t number;  // in the order of issue
  std::shared_ptr<Operation> operation;
  std::map<std::uint32_t, std::uint32_t> awaited;  // the ends of its position, less some that have run
  std::function<void()> run;
  bool launches;
  std::shared_ptr<Operation> primary;  // if it is a dependent launch
  bool begun = false;
};

class Streams {
 public:
  struct Needed {
    std::uint64_t number;
    std::uint32_t stream;
    std::uint32_t sequence;
  };

  // `issued` hears of each new operation.
  Streams(Operations& operations, std::function<void(const Operation&)> issued)
      : operations_(operations), onIssue_(std::move(issued)) {}

  Stream& legacy(std::uint32_t device) { return of(device).legacy; }
  // Of a stream, or of whatever else has an entry in their clocks.
  std::uint32_t newId() { return ++ids_; }

  // All that new work in this stream would follow, the host aside.
  StreamPosition frontOf(const Stream& stream);
  // All that a wait for it covers. Only the legacy stream's covers other streams' work.
  StreamPosition workOf(Stream& stream) {
    return &stream == &legacy(stream.device) ? frontOf(stream) : stream.position;
  }
  // All work, or one device's.
  StreamPosition everything(std::optional<std::uint32_t> device = std::nullopt) const;

  // The host follows `known` when it issues these.
  void enqueue(Stream& stream, Work work, const Knowledge& known);
  void launch(Graph& graph, Stream& stream, const Knowledge& known);
  void waitFor(Stream& stream, const StreamPosition& position);

  // The operations that the target holds and that have not run, oldest first.
  std::vector<Needed> neededFor(const StreamPosition& target) const;
  // Null if it has run.
  Queued* find(std::uint32_t stream, std::uint32_t sequence);
  // Visits those that could begin now, in at most the first so many streams, for as long as `visit` is true.
  template <class Visit>
  void forEachReady(std::optional<std::size_t> most, Visit visit) {
    const std::uint32_t end = most && *most < queues_.size() ? std::next(queues_.begin(), *most)->first : ~0U;
    for (auto stream = unblocked_.begin(); stream != unblocked_.end() && *stream < end; ++stream) {
      if (Queued* next = readyIn(queues_.at(*stream)); next != nullptr && !visit(*next)) return;
    }
  }
  // Visits the first of each stream that has not begun.
  void forEachNext(const std::function<void(const Operation&)>& visit) const;
  void begin(Queued& work);
  // The work may be gone afterwards.
  void end(Queued& work);

  // Adds what the operations that it follows have heard from others.
  void teach(Knowledge& known) const;
  // Whether all other work that has been issued follows the operation.
  bool allFollow(const Operation& operation) const;
  // All are settled. If time is to start over, no clock may keep one.
  void forgetTimes(bool wholly);

  // The older half of a stream that has grown too long, if one has.
  std::optional<StreamPosition> takeBacklog() { return std::exchange(backlog_, std::nullopt); }
  std::uint64_t issued() const { return numbers_; }
  std::size_t waiting() const { return waitingCount_; }
  // Whether anything could run beside this work.
  bool hasCompany(const Queued& work) const { return queues_.size() > 1 || hasDependent(work); }
  bool hasDependent(const Queued& work) const;

 private:
  using Queue = std::deque<Queued>;
  struct OfDevice {
    Stream legacy;
    StreamPosition blocking;  // all work in blocking streams
    const Operation* lastBlocking = nullptr;
    Clock all;
  };

  OfDevice& of(std::uint32_t device);
  // The position gains the new operation, which is returned.
  std::shared_ptr<Operation> add(std::uint32_t stream, std::uint32_t device, StreamPosition& position, Work work,
                                 const Knowledge& known);
  void makeDependent(const Operation& operation, std::shared_ptr<Operation> primary, const Clock& others);
  StreamPosition addNodes(const Graph& graph, const StreamPosition& start, std::uint32_t device,
                          const Knowledge& known);
  bool hasRun(std::uint32_t stream, std::uint32_t sequence) const;
  Queued* readyIn(Queue& queue) const;
  // Drops what it no longer waits for, up to the first that has not run.
  void dropAwaited(Queued& work) const;
  // The queue has a new front, or what blocked that has run.
  void classify(std::uint32_t stream);

  Operations& operations_;
  const std::function<void(const Operation&)> onIssue_;
  std::deque<OfDevice> devices_;
  std::map<std::uint32_t, Queue> queues_;  // none is empty, and sequences in each are consecutive
  // Invariant: each queue is in one of these. The front of a blocked one follows the work that it is listed under, and
  // so in the end the front of one that is not. That spares a look at most queues of a large graph.
  std::set<std::uint32_t> unblocked_;
  std::multimap<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> blocked_;  // by a stream and a sequence
  std::size_t waitingCount_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint32_t ids_ = 0;
  Clock issued_;
  std::optional<StreamPosition> backlog_;
  std::map<std::uint32_t, std::map<std::uint32_t, Knowledge>> heard_;  // by stream and sequence; each covers the last
  mutable std::uint32_t lastUnordered_ = 0;                            // the stream at which `allFollow` last failed
};

}  // namespace heddle
