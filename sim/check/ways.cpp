#include "check/ways.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

namespace heddle {
namespace {

bool hasSign(const Landmark& landmark, Signs wanted) { return (signs(landmark.sign) & wanted) != 0; }

std::uint32_t stretchAt(const Outline& outline, std::uint32_t position) {
  const std::span<const Stretch> all = outline.stretches.all();
  return std::ranges::upper_bound(all, position, {}, &Stretch::position) - all.begin() - 1;
}

// The stretches, with two more nodes: what follows the start in its stretch, and what precedes the goal in its own.
class Graph {
 public:
  Graph(const Outline& outline, std::uint32_t from, std::uint32_t to, Signs closed)
      : start(outline.stretches.count), goal(start + 1), outline_(outline), from_(from), to_(to), isClosed_(goal + 1) {
    for (const Landmark* landmark : landmarksIn(outline, closed))
      isClosed_[stretchAt(outline, landmark->position)] = true;
    for (const std::uint32_t end : {start, goal}) isClosed_[end] = !only(landmarksOf(end), closed).empty();
  }

  Landmarks landmarksOf(std::uint32_t node) const {
    const std::uint32_t stretch = node == start ? first_ : node == goal ? last_ : node;
    const std::span<const Stretch> all = outline_.stretches.all();
    return inclusive(outline_, node == start ? from_ + 1 : all[stretch].position,
                     node == goal               ? to_
                     : stretch + 1 < all.size() ? all[stretch + 1].position - 1
                                                : ~0U - 1,
                     to_);
  }

  template <class Visit>
  void forEachNext(std::uint32_t node, Visit visit) const {
    if (node == goal || isClosed_[node]) return;
    const Stretch& stretch = outline_.stretches.first[node == start ? first_ : node];
    for (const std::uint32_t next : outline_.successors.all().subspan(stretch.firstSuccessor, stretch.successorCount)) {
      const std::uint32_t own = next == last_ ? goal : next;
      if (!isClosed_[own] && own != first_) visit(own);
    }
  }

  // At the goal's own position, only a gap lies before it.
  static Landmarks inclusive(const Outline& outline, std::uint32_t first, std::uint32_t last, std::uint32_t goal) {
    Landmarks all = landmarksIn(outline, ~0U, first - 1, last + 1);
    std::erase_if(all, [&](const Landmark* one) { return one->position == goal && !hasSign(*one, kGaps); });
    return all;
  }

  const std::uint32_t start;
  const std::uint32_t goal;

 private:
  const Outline& outline_;
  const std::uint32_t from_;
  const std::uint32_t to_;
  const std::uint32_t first_ = stretchAt(outline_, from_);
  const std::uint32_t last_ = stretchAt(outline_, to_);
  std::vector<bool> isClosed_;
};

constexpr std::uint32_t kUnseen = ~0U;

// It is empty if there is none.
std::vector<std::uint32_t> shortestWay(const Graph& graph) {
  std::vector<std::uint32_t> before(graph.goal + 1, kUnseen);
  for (std::deque<std::uint32_t> open{graph.start}; !open.empty() && before[graph.goal] == kUnseen; open.pop_front()) {
    graph.forEachNext(open.front(), [&](std::uint32_t next) {
      if (before[next] == kUnseen) before[next] = open.front(), open.push_back(next);
    });
  }
  std::vector<std::uint32_t> way;
  for (std::uint32_t node = graph.goal; node != kUnseen; node = before[node]) way.push_back(node);
  std::ranges::reverse(way);
  return way.size() > 1 ? way : std::vector<std::uint32_t>();
}

// A node of one way lies on all of them unless a detour from an earlier one leads past it.
std::vector<bool> liesOnAll(const Graph& graph, const std::vector<std::uint32_t>& way) {
  std::vector<std::uint32_t> index(graph.goal + 1, kUnseen);
  for (std::uint32_t i = 0; i < way.size(); ++i) index[way[i]] = i;
  std::vector<bool> result;
  std::uint32_t farthest = 0;
  for (std::uint32_t i = 0; i < way.size(); ++i) {
    result.push_back(farthest <= i);
    for (std::vector<std::uint32_t> open{way[i]}; !open.empty();) {
      const std::uint32_t node = open.back();
      open.pop_back();
      graph.forEachNext(node, [&](std::uint32_t next) {
        if (index[next] == kUnseen) index[next] = 0, open.push_back(next);
        farthest = std::max(farthest, index[next]);
      });
    }
  }
  return result;
}

}  // namespace

Landmarks landmarksIn(const Outline& outline, Signs wanted, std::uint32_t after, std::uint32_t before) {
  const std::span<const Landmark> all = outline.landmarks.all();
  Landmarks found;
  for (auto one = std::ranges::upper_bound(all, after, {}, &Landmark::position);
       one != all.end() && one->position < before; ++one) {
    if (hasSign(*one, wanted)) found.push_back(&*one);
  }
  return found;
}

bool isUniform(const Outline& outline, std::uint32_t position) {
  return outline.stretches.first[stretchAt(outline, position)].isUniform != 0;
}

Landmarks uniformOf(const Outline& outline, Landmarks gaps) {
  std::erase_if(gaps, [&](const Landmark* gap) { return !isUniform(outline, gap->position); });
  return gaps;
}

Landmarks cheapestFirst(const Outline& outline, const Landmarks& gaps) {
  std::multimap<std::uint16_t, const Landmark*> byDepth;
  for (const Landmark* gap : gaps | std::views::reverse)
    byDepth.emplace(outline.stretches.first[stretchAt(outline, gap->position)].depth, gap);
  Landmarks sorted;
  for (const auto& [depth, gap] : byDepth) sorted.push_back(gap);
  return sorted;
}

Location placeOf(const Outline& outline, const Landmark& landmark) {
  const SourceFile& file = outline.files[landmark.file];
  return {{.file = file.name, .directory = file.directory, .line = landmark.line}};
}

Landmarks only(Landmarks landmarks, Signs wanted) {
  std::erase_if(landmarks, [&](const Landmark* one) { return !hasSign(*one, wanted); });
  return landmarks;
}

std::optional<Ways> Ways::between(const Outline& outline, std::uint32_t from, std::uint32_t to, Signs closed) {
  if (from < to && stretchAt(outline, from) == stretchAt(outline, to)) {
    const Landmarks all = Graph::inclusive(outline, from + 1, to, to);
    return only(all, closed).empty() ? std::optional(Ways{all, all, false}) : std::nullopt;
  }
  const Graph graph(outline, from, to, closed);
  const std::vector<std::uint32_t> way = shortestWay(graph);
  if (way.empty()) return std::nullopt;
  const std::vector<bool> isNeeded = liesOnAll(graph, way);
  Ways ways{.goesRound = to <= from};
  for (std::size_t i = 0; i < way.size(); ++i) {
    for (const Landmark* landmark : graph.landmarksOf(way[i])) {
      ways.goesRound = ways.goesRound || landmark->position < from;
      ways.onShortest.push_back(landmark);
      if (isNeeded[i]) ways.onAll.push_back(landmark);
    }
  }
  return ways;
}

}  // namespace heddle
