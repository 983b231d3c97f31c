#include "agents/graph.h"

#include <algorithm>

namespace heddle {

void StreamPosition::join(const StreamPosition& other) {
  after.join(other.after);
  for (const auto& [stream, sequence] : other.ends) ends[stream] = std::max(ends[stream], sequence);
}

NodeId Graph::add(Work work, Nodes after) {
  nodes[++lastId] = {std::move(work), std::move(after)};
  return lastId;
}

void Graph::remove(NodeId id) {
  nodes.erase(id);
  for (auto& [other, node] : nodes) node.after.erase(id);
}

bool Graph::has(cudaGraphNodeType type) const {
  return std::ranges::any_of(nodes, [&](const auto& entry) {
    const Work& work = entry.second.work;
    return work.type == type || std::ranges::any_of(work.children, [&](const auto& child) { return child->has(type); });
  });
}

Nodes Graph::ends() const {
  Nodes ends;
  for (const auto& [id, node] : nodes) ends.insert(id);
  for (const auto& [id, node] : nodes) {
    for (const NodeId earlier : node.after) ends.erase(earlier);
  }
  return ends;
}

// Kahn's algorithm, taking the oldest node that is ready.
std::optional<std::vector<NodeId>> Graph::sorted() const {
  std::map<NodeId, std::vector<NodeId>> followers;
  std::map<NodeId, std::size_t> awaited;
  Nodes ready;
  for (const auto& [id, node] : nodes) {
    if ((awaited[id] = node.after.size()) == 0) ready.insert(id);
    for (const NodeId earlier : node.after) followers[earlier].push_back(id);
  }
  std::vector<NodeId> sorted;
  while (!ready.empty()) {
    sorted.push_back(ready.extract(ready.begin()).value());
    for (const NodeId later : followers[sorted.back()]) {
      if (--awaited[later] == 0) ready.insert(later);
    }
  }
  return sorted.size() == nodes.size() ? std::optional(sorted) : std::nullopt;
}

std::shared_ptr<Graph> Graph::copy() const {
  const auto twin = std::make_shared<Graph>(Graph{.original = handle,
                                                  .nodes = nodes,
                                                  .lastId = lastId,
                                                  .hasMemoryNodes = hasMemoryNodes,
                                                  .conditions = conditions,
                                                  .references = references});
  for (auto& [id, node] : twin->nodes) {
    for (std::shared_ptr<Graph>& child : node.work.children) (child = child->copy())->isChild = true;
  }
  return twin;
}

}  // namespace heddle
