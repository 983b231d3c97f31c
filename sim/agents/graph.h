// Work, and graphs of it.
#pragma once
#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <variant>

#include "order/operations.h"

namespace heddle {

struct Event;
struct Graph;

// A set of operations, with all that they follow.
// Invariant: each of them that has not run is one of `ends`, or precedes one.
struct StreamPosition {
  Clock after;                                  // for each stream, the last of them
  std::map<std::uint32_t, std::uint32_t> ends;  // likewise, but only for a few streams

  void join(const StreamPosition& other);
};

using LaunchAttributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

// A kernel's parameters, with the copies of the arguments that they point to.
struct KernelParameters : cudaKernelNodeParams {
  std::shared_ptr<std::vector<unsigned char>> bytes;
  std::shared_ptr<std::vector<void*>> pointers;
  LaunchAttributes attributes;
};

// What a graph allocates. It has one address for all launches, and goes with the last node that names it.
struct GraphMemory {
  Address base;
  const Graph* owner;
  bool isFreedByOwner = false;
  bool isFreedElsewhere = false;
  bool isCounted = true;  // in the accounts of its pool
};

struct Work {
  const char* what = "empty node";
  HostStack issuedAt;
  std::function<void()> run;
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  // What a program can ask of a node. A library's work has none, and counts as a kernel.
  std::variant<std::monostate, KernelParameters, cudaMemcpy3DParms, cudaMemsetParams, cudaHostNodeParams,
               cudaMemAllocNodeParams, cudaConditionalNodeParams, void*, cudaEvent_t>
      parameters;
  std::vector<std::shared_ptr<Graph>> children;  // a child graph, or a conditional node's bodies
  std::shared_ptr<Event> event;                  // that it records or waits for
  bool isDependent = false;                      // a launch that may begin before the one that it follows has ended
  std::shared_ptr<GraphMemory> memory;           // that it allocates or frees
};

using NodeId = std::uint32_t;
using Nodes = std::set<NodeId>;

struct Graph {
  struct Node {
    Work work;
    Nodes after;
    bool enabled = true;
    std::uint32_t stream = 0;  // of its own, once instantiated
  };
  struct Capture {
    cudaStreamCaptureMode mode;
    std::thread::id thread;
    bool hasBlockingStream = false;
    bool invalid = false;
    Nodes endsBefore;  // those that the capture need not join
  };

  NodeId add(Work work, Nodes after);
  void remove(NodeId id);
  // Whether it, or a graph within it, has a node of this type.
  bool has(cudaGraphNodeType type) const;
  // Such a graph can have no clone, and one instance at a time.
  bool isUnique() const { return hasMemoryNodes || has(cudaGraphNodeTypeConditional); }
  // The nodes that none follows.
  Nodes ends() const;
  // Each comes after all that it follows. There is none if they form a cycle.
  std::optional<std::vector<NodeId>> sorted() const;
  // Its nodes keep their numbers, and its children are copies too.
  std::shared_ptr<Graph> copy() const;

  Address handle = 0;
  Address original = 0;  // the handle of the graph that it is a copy of
  std::map<NodeId, Node> nodes;
  NodeId lastId = 0;
  bool isChild = false;
  bool hasMemoryNodes = false;     // or one has been asked for, and refused
  std::optional<Capture> capture;  // while streams add to it
  std::vector<cudaGraphConditionalHandle> conditions;
  std::multimap<cudaUserObject_t, std::shared_ptr<void>> references;  // which its copies share

  // Of an executable graph.
  std::vector<NodeId> order;
  unsigned long long flags = 0;
  StreamPosition lastLaunch;
};

}  // namespace heddle
