// calls FIRST COUNT: for each seed, makes a sequence of safe calls of the runtime API, and prints what each returns.
//
// Handles are always live, and no answer depends on timing. What the calls do to each other is left to chance: they
// begin, fork, spoil and end captures, build and update graphs, and allocate and free in streams and in graphs.
#include <array>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

#include "../rules/statuses.h"

__global__ void idle() {}
__global__ void other() {}

class Sequence {
 public:
  explicit Sequence(unsigned seed) : dice_(seed) {
    for (unsigned i = 0; i < 3; ++i) cudaStreamCreateWithFlags(&streams_[i], i == 2 ? 0 : cudaStreamNonBlocking);
    for (cudaEvent_t& event : events_) cudaEventCreate(&event);
    cudaGraphCreate(&graphs_.emplace_back(), 0);
  }

  void run() {
    const std::vector<Step> all = steps();
    for (int i = 0; i < 24; ++i) {
      const Step& step = all[below(all.size())];
      arguments_.clear();
      const Answer answer = step.call();
      std::printf("%s(%s)=%s ", step.name, arguments_.c_str(), answer.text.c_str());
    }
    for (int round = 0; round < 2; ++round) {
      for (unsigned i = 0; i < 3; ++i) endCapture(streams_[i]);
    }
    std::printf("%s\n", Answer(cudaDeviceSynchronize()).text.c_str());
    for (cudaGraphExec_t instance : instances_) cudaGraphExecDestroy(instance);
    for (cudaGraph_t graph : graphs_) cudaGraphDestroy(graph);
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
    for (unsigned i = 0; i < 3; ++i) cudaStreamDestroy(streams_[i]);
    cudaGetLastError();
  }

  static inline std::array<char*, 4> memory{};  // the device's twice, pinned, managed

 private:
  struct Step {
    const char* name;
    std::function<Answer()> call;
  };

  // The standard's distributions differ between libraries.
  size_t below(size_t bound) { return dice_() % bound; }
  size_t choose(size_t bound) {
    const size_t chosen = below(bound);
    arguments_ += std::to_string(chosen);
    return chosen;
  }
  template <class List>
  typename List::value_type pick(const List& list) {
    return list[choose(list.size())];
  }
  cudaStream_t stream() { return streams_[below(2) == 0 ? choose(1) : choose(4)]; }
  static cudaError_t settled(cudaError_t error) { return error == cudaErrorNotReady ? cudaSuccess : error; }

  cudaError_t endCapture(cudaStream_t own) {
    cudaGraph_t graph = nullptr;
    const cudaError_t error = cudaStreamEndCapture(own, &graph);
    if (error == cudaSuccess) graphs_.push_back(graph);
    return error;
  }

  template <class Call>
  Step onStream(const char* name, Call call) {
    return {name, [=]() -> Answer { return call(stream()); }};
  }
  template <class Call>
  Step onGraph(const char* name, Call call) {
    return {name, [=]() -> Answer { return call(pick(graphs_)); }};
  }
  template <class Call>
  Step onInstance(const char* name, Call call) {
    return {name, [=]() -> Answer { return instances_.empty() ? Answer("none") : call(pick(instances_)); }};
  }

  std::vector<Step> steps() {
    const Step begin =
        onStream("begin", [&](auto own) { return cudaStreamBeginCapture(own, cudaStreamCaptureMode(choose(3))); });
    const Step end = onStream("end", [&](auto own) { return endCapture(own); });
    const Step allocate = onStream("allocate", [&](auto own) {
      void* pointer = nullptr;
      const cudaError_t error = cudaMallocAsync(&pointer, 64, own);
      if (error == cudaSuccess) pooled_.push_back(pointer);
      return error;
    });
    const Step instantiate = onGraph("instantiate", [&](auto graph) {
      cudaGraphExec_t made = nullptr;
      const cudaError_t error = cudaGraphInstantiateWithFlags(&made, graph, choose(2));
      if (error == cudaSuccess) instances_.push_back(made);
      return error;
    });
    return {
        begin,
        begin,
        end,
        end,
        end,
        allocate,
        instantiate,
        instantiate,
        onStream("launch", [&](auto own) { return cudaLaunchKernel(choose(2) ? idle : other, 1, 1, nullptr, 0, own); }),
        onStream("fill", [&](auto own) { return cudaMemsetAsync(memory[choose(2)], 0, 16, own); }),
        onStream("copy",
                 [&](auto own) {
                   char* to = pick(memory);
                   return cudaMemcpyAsync(to + 64, pick(memory), 16, cudaMemcpyDefault, own);
                 }),
        onStream("function", [&](auto own) { return cudaLaunchHostFunc(own, [](void*) {}, nullptr); }),
        onStream("record", [&](auto own) { return cudaEventRecord(pick(events_), own); }),
        onStream("wait", [&](auto own) { return cudaStreamWaitEvent(own, pick(events_), 0); }),
        onStream("query",
                 [&](auto own) { return choose(2) ? settled(cudaStreamQuery(own)) : cudaStreamSynchronize(own); }),
        onStream("status",
                 [&](auto own) {
                   cudaStreamCaptureStatus status{};
                   const cudaError_t error = cudaStreamIsCapturing(own, &status);
                   return error == cudaSuccess ? Answer(status) : error;
                 }),
        // Each pointer is tried until a free succeeds, because the address of one that is freed may come again.
        onStream("free",
                 [&](auto own) -> Answer {
                   if (pooled_.empty()) return "none";
                   const size_t index = choose(pooled_.size());
                   const cudaError_t error = cudaFreeAsync(pooled_[index], own);
                   if (error == cudaSuccess) pooled_.erase(pooled_.begin() + static_cast<long>(index));
                   return error;
                 }),
        {"event",
         [&] {
           cudaEvent_t event = pick(events_);
           return choose(2) ? settled(cudaEventQuery(event)) : cudaEventSynchronize(event);
         }},
        {"now",
         [&] {
           void* pointer = nullptr;
           const size_t which = choose(3);
           const cudaError_t error = which == 0   ? cudaDeviceSynchronize()
                                     : which == 1 ? cudaMemset(memory[0], 0, 4)
                                                  : cudaMalloc(&pointer, 4);
           return error != cudaSuccess || which != 2 ? error : cudaFree(pointer);
         }},
        onGraph("clone",
                [&](auto graph) {
                  cudaGraph_t clone = nullptr;
                  const cudaError_t error = cudaGraphClone(&clone, graph);
                  if (error == cudaSuccess) graphs_.push_back(clone);
                  return error;
                }),
        onGraph("nest",
                [&](auto graph) -> Answer {
                  cudaGraph_t child = pick(graphs_);
                  cudaGraphNode_t node = nullptr;
                  return child == graph ? Answer("none") : cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child);
                }),
        onGraph("count",
                [&](auto graph) {
                  size_t nodes = 0;
                  size_t edges = 0;
                  cudaGraphGetNodes(graph, nullptr, &nodes);
                  cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges);
                  return 100 * nodes + edges;
                }),
        onInstance("start", [&](auto instance) { return cudaGraphLaunch(instance, stream()); }),
        onInstance("update", [&](auto instance) {
          cudaGraphExecUpdateResultInfo why{};
          return cudaGraphExecUpdate(instance, pick(graphs_), &why);
        })};
  }

  std::mt19937 dice_;
  std::string arguments_;
  std::array<cudaStream_t, 4> streams_{};  // two that do not block, one that does, and the legacy one
  std::array<cudaEvent_t, 2> events_{};
  std::vector<cudaGraph_t> graphs_;
  std::vector<cudaGraphExec_t> instances_;
  std::vector<void*> pooled_;
};

int main(int /*count*/, char** words) {
  auto& [first, second, pinned, managed] = Sequence::memory;
  cudaMalloc(&first, 128), cudaMalloc(&second, 128), cudaMallocHost(&pinned, 128), cudaMallocManaged(&managed, 128);
  for (char* bytes : Sequence::memory) cudaMemset(bytes, 0, 128);
  idle<<<1, 1>>>(), other<<<1, 1>>>();
  cudaDeviceSynchronize();
  const int begin = std::stoi(words[1]);
  for (int seed = begin; seed < begin + std::stoi(words[2]); ++seed) Sequence(seed).run(), std::fflush(stdout);
}
