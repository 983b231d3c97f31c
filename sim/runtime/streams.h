// Work in streams. It runs as late as it can, when the host waits for it or touches memory that it may use. By then the
// order of all waiting work is known, and a seed can choose among what is ready.
#pragma once
#include <functional>
#include <map>
#include <optional>

#include "check/operations.h"
#include "schedule/scheduler.h"

namespace heddle {

struct Work {
  const char* what;
  HostStack issuedAt;
  std::function<void()> run;
  bool onHost = false;
};

struct Graph {
  struct Node {
    Work work;
    std::vector<std::size_t> after;
    std::uint32_t stream = 0;  // of its own, once instantiated
  };
  std::vector<Node> nodes;
  std::vector<std::size_t> ends() const;
  Clock lastLaunch;
  bool invalid = false;
  bool capturing = false;
};

// A point in a stream: the work so far, or in a capture, the nodes so far.
struct Marker {
  Clock after;
  std::shared_ptr<Graph> capture;
  std::vector<std::size_t> nodes;

  bool captures() const { return capture && capture->capturing; }
};

struct Stream : Marker {
  std::uint32_t id = 0;
  bool blocking = true;  // the legacy stream and this one wait for each other
  bool beganCapture = false;
  int priority = 0;
};

struct Event : Marker {
  bool timed = true;
  std::shared_ptr<std::optional<std::uint64_t>> time;  // null until it is recorded, and empty until it is reached
};

class Streams {
 public:
  explicit Streams(Operations& operations) : operations_(operations) {}

  std::uint32_t newId() { return ++ids_; }
  // All that new work in this stream would follow.
  Clock frontOf(const Stream& stream) const;
  void enqueue(Stream& stream, Work work);
  void launch(Graph& graph, Stream& stream);
  void waitFor(Stream& stream, const Clock& after);

  // The host waits for this work, and is ordered after it from now on.
  void synchronise(Clock target);
  void synchroniseAll() { synchronise(issued_); }
  // Runs the work without ordering the host after it.
  void runAll() { runThrough(Clock(issued_)); }
  // A host function that has run may have told the host so, by means that heddle does not see.
  void heedHostFunctions() {
    if (!running_) host_.join(std::exchange(announced_, {}));
  }
  std::size_t waiting() const { return waitingCount_; }
  bool isRunning() const { return running_; }
  // What the host's own accesses follow. Inside a host function, that is its stream.
  const Clock& hostFollows() const { return running_ ? operations_.current().after : host_; }
  // Whether all later work will follow the operation that is running.
  bool willSettle() const { return isSettled(operations_.current()); }

  Stream legacy;
  Scheduler* scheduler = nullptr;
  std::function<void()> afterRunning;

 private:
  struct Waiting {
    std::uint64_t number;
    std::shared_ptr<Operation> operation;
    std::function<void()> run;
    bool onHost;
  };
  Clock add(std::uint32_t stream, Clock after, Work work);
  void runThrough(const Clock& target);
  std::optional<std::uint32_t> pick(const Clock& target);
  bool isSettled(const Operation& operation) const;

  Operations& operations_;
  std::map<std::uint32_t, std::deque<Waiting>> queues_;  // none is empty
  std::size_t waitingCount_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint32_t ids_ = 0;
  Clock host_;
  Clock announced_;
  Clock issued_;
  Clock blocking_;  // all work in blocking streams
  bool running_ = false;
};

}  // namespace heddle
