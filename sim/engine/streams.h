// Work in streams. It runs as late as it can, when the host waits for it or touches memory that it may use. By then the
// order of all waiting work is known, and a seed can choose among what is ready.
#pragma once
#include "engine/graph.h"

namespace heddle {

// A point in a stream: the work so far, or in a capture, the nodes so far.
struct Marker {
  Front front;
  std::shared_ptr<Graph> graph;
  Nodes nodes;

  bool captures() const { return graph && graph->capture; }
  // Spoils the capture, and returns the error.
  cudaError_t invalidate(cudaError_t error) const { return graph->capture->invalid = true, error; }
};

struct Stream : Marker {
  std::uint32_t id = 0;
  bool blocking = true;  // the legacy stream and this one wait for each other
  bool beganCapture = false;
  int priority = 0;
  LaunchAttributes attributes;
  std::vector<cudaGraphNode_t> shownNodes;  // what cudaStreamGetCaptureInfo last pointed to
  std::vector<cudaGraphEdgeData> shownEdges;
};

struct Event : Marker {
  bool timed = true;
  std::shared_ptr<std::optional<std::uint64_t>> time;  // null until it is recorded, and empty until it is reached
};

class Streams {
 public:
  // `choose` picks one of so many operations that are ready, of which the first is the oldest.
  Streams(Operations& operations, std::function<std::uint32_t(std::uint32_t)> choose,
          std::function<void()> afterRunning)
      : operations_(operations), choose_(std::move(choose)), afterRunning_(std::move(afterRunning)) {}

  Stream& legacy() { return legacy_; }
  std::uint32_t newId() { return ++ids_; }
  // All that new work in this stream would follow.
  Front frontOf(const Stream& stream) const;
  void enqueue(Stream& stream, Work work);
  void launch(Graph& graph, Stream& stream);
  // Runs an operation within the one that is running.
  void runNested(const Operation& operation, const std::function<void()>& run);
  void waitFor(Stream& stream, const Front& front);

  // The host waits for this work, and is ordered after it from now on.
  void synchronise(const Front& target);
  void synchroniseAll() { synchronise(everything()); }
  // Runs the work without ordering the host after it.
  void runAll() { runThrough(everything()); }
  // A host function that has run may have told the host so, by means that heddle does not see.
  void heedHostFunctions() {
    if (!isRunning()) host_.join(std::exchange(announced_, {}));
  }

  std::uint64_t issued() const { return numbers_; }
  std::size_t waiting() const { return waitingCount_; }
  bool isRunning() const { return running_ != nullptr; }
  Operation& running() const { return *running_; }
  // What the host's own accesses follow. Inside a host function, that is its stream.
  const Clock& hostFollows() const { return isRunning() ? running_->after : host_; }
  // Whether all later work will follow the operation that is running.
  bool willSettle() const { return running_->family == 0 && allFollow(*running_); }

 private:
  struct Waiting {
    std::uint64_t number;  // in the order of issue
    std::shared_ptr<Operation> operation;
    std::map<std::uint32_t, std::uint32_t> awaited;  // the ends of its front, less some that have run
    std::function<void()> run;
    bool onHost;
  };
  struct Needed {
    std::uint64_t number;
    std::uint32_t stream;
    std::uint32_t sequence;
  };

  Front add(std::uint32_t stream, Front front, Work work);
  Front addNodes(const Graph& graph, const Front& start);
  Front everything() const;
  bool hasRun(std::uint32_t stream, std::uint32_t sequence) const;
  bool isReady(Waiting& work) const;
  std::vector<Needed> neededFor(const Front& target) const;
  std::uint32_t pick(std::uint32_t oldest);
  void runFirstOf(std::uint32_t stream);
  void runThrough(const Front& target);
  bool allFollow(const Operation& operation) const;

  Operations& operations_;
  const std::function<std::uint32_t(std::uint32_t)> choose_;
  const std::function<void()> afterRunning_;
  Stream legacy_;
  std::map<std::uint32_t, std::deque<Waiting>> queues_;  // none is empty, and sequences in each are consecutive
  std::size_t waitingCount_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint32_t ids_ = 0;
  Clock host_;
  Clock announced_;
  Clock issued_;
  Front blocking_;  // all work in blocking streams
  Operation* running_ = nullptr;
  mutable std::uint32_t lastUnordered_ = 0;  // the stream at which `allFollow` last failed
};

}  // namespace heddle
