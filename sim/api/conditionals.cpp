// Conditional graph nodes. A node is one operation in its stream, and what its bodies do is that operation's family.
#include "abi/hooks.h"
#include "api/family.h"
#include "api/graphs.h"
#include "devices/kernel_run.h"

using namespace heddle;

namespace {

constexpr unsigned kMostRounds = 100'000;

Clock runBody(Family& family, const Graph& body, const Clock& start) {
  std::map<NodeId, Clock> done;
  Clock all = start;
  for (const NodeId id : body.order) {
    const Graph::Node& node = body.nodes.at(id);
    Clock& after = done[id] = start;
    for (const NodeId earlier : node.after) after.join(done[earlier]);
    if (node.work.type == cudaGraphNodeTypeGraph) {
      after = runBody(family, *node.work.children[0], after);
    } else if (node.work.run) {
      after = family.run(node.work.what, after, node.work.run, &node.work.issuedAt);
    }
    all.join(after);
  }
  return all;
}

void collectConditions(const Graph& graph, std::vector<cudaGraphConditionalHandle>& handles) {
  handles.insert(handles.end(), graph.conditions.begin(), graph.conditions.end());
  for (const auto& [id, node] : graph.nodes) {
    for (const std::shared_ptr<Graph>& child : node.work.children) collectConditions(*child, handles);
  }
}

}  // namespace

cudaError_t heddle::issueConditional(const Call& call, cudaConditionalNodeParams& parameters, cudaStream_t stream) {
  const std::shared_ptr<Condition> condition = call.device.execution().conditions.find(parameters.handle);
  const unsigned most = parameters.type == cudaGraphCondTypeIf      ? 2
                        : parameters.type == cudaGraphCondTypeWhile ? 1
                                                                    : 1U << 16;
  if (!condition || !condition->bodies.empty() || parameters.type > cudaGraphCondTypeSwitch || parameters.size == 0 ||
      parameters.size > most)
    return cudaErrorInvalidValue;
  Work work{"conditional node", {}, {}, cudaGraphNodeTypeConditional, parameters};
  for (unsigned i = 0; i < parameters.size; ++i)
    condition->bodies.push_back(
        publish(call.device, work.children.emplace_back(std::make_shared<Graph>(Graph{.isChild = true}))));
  parameters.phGraph_out = condition->bodies.data();
  return call.enqueue(stream, work);
}

std::function<void()> heddle::conditionalRun(Device& device, const Work& work) {
  const auto& parameters = std::get<cudaConditionalNodeParams>(work.parameters);
  return [&device, type = parameters.type, bodies = work.children,
          condition = device.execution().conditions.find(parameters.handle)] {
    Family family(device);
    Clock after = family.start();
    if (type != cudaGraphCondTypeWhile) {
      const unsigned chosen = type == cudaGraphCondTypeSwitch ? condition->value : condition->value != 0 ? 0 : 1;
      if (chosen < bodies.size()) runBody(family, *bodies[chosen], after);
      return;
    }
    for (unsigned round = 0; condition->value != 0 && device.stickyError() == cudaSuccess; ++round) {
      if (round == kMostRounds) refuse("cannot simulate more than 100,000 rounds of a graph's while node");
      after = runBody(family, *bodies[0], after);
    }
  };
}

void heddle::startConditions(const Call& call, const Graph& graph, cudaStream_t stream) {
  std::vector<cudaGraphConditionalHandle> handles;
  collectConditions(graph, handles);
  for (const cudaGraphConditionalHandle handle : handles) {
    const std::shared_ptr<Condition> condition = call.device.execution().conditions.find(handle);
    if (condition->resets)
      call.enqueue(stream, {"start of a graph", {}, [condition] { condition->value = condition->start; }});
  }
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph, unsigned value,
                                             unsigned flags) {
  return withGraph(graph, [&](const Call& call, Graph& own) {
    if (handle == nullptr || flags > cudaGraphCondAssignDefault) return cudaErrorInvalidValue;
    const auto condition = std::make_shared<Condition>(Condition{.start = value, .resets = flags != 0});
    return give(handle, own.conditions.emplace_back(
                            call.device.execution().conditions.add<cudaGraphConditionalHandle>(condition)));
  });
}

void __heddle::__heddle_sim_set_condition(const Site* site, Bits handle, unsigned value) {
  KernelRun& launch = KernelRun::current();
  launch.tell(&Listener::beyondScheduling, "the kernel sets a graph's condition");
  launch.device().stopRecording();
  if (const std::shared_ptr<Condition> condition = launch.device().execution().conditions.find(handle)) {
    condition->value = value;
    return;
  }
  launch.report(Kind::InvalidPointer, *site, "cudaGraphSetConditional() of a handle that was never created");
  launch.fault(Fault::IllegalAddress);
}
