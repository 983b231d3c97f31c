#include "check/clock.h"

#include <algorithm>
#include <array>

namespace heddle {

struct Clock::Node {
  std::uint32_t references = 1;
};

namespace {

constexpr unsigned kBits = 3;
constexpr unsigned kFanOut = 1 << kBits;

// Nodes come and go by the million, and the one freed last is still in the cache. The device's lock guards the list.
template <class T>
struct Recycled : Clock::Node {
  static void* operator new(std::size_t size) {
    return spare != nullptr ? std::exchange(spare, *static_cast<void**>(spare)) : ::operator new(size);
  }
  static void operator delete(void* memory) { *static_cast<void**>(memory) = std::exchange(spare, memory); }

  static inline void* spare = nullptr;
};

struct Leaf : Recycled<Leaf> {
  std::array<Clock::Value, kFanOut> values{};
};
struct Branch : Recycled<Branch> {
  std::array<Clock::Node*, kFanOut> children{};
};

Leaf& leaf(Clock::Node* node) { return *static_cast<Leaf*>(node); }
Branch& branch(Clock::Node* node) { return *static_cast<Branch*>(node); }
unsigned digit(Clock::Key key, unsigned height) { return key >> (kBits * height) & (kFanOut - 1); }
bool fits(Clock::Key key, unsigned height) { return key >> (kBits * height) < kFanOut; }

Clock::Node* share(Clock::Node* node) {
  if (node != nullptr) ++node->references;
  return node;
}

// Makes `node` safe to change, by copying it if another clock holds it too.
void own(Clock::Node*& node, unsigned height) {
  if (node != nullptr && node->references == 1) return;
  Clock::Node* old = node;
  if (height == 0) {
    node = old != nullptr ? new Leaf{{}, leaf(old).values} : new Leaf;
  } else {
    node = old != nullptr ? new Branch{{}, branch(old).children} : new Branch;
    std::ranges::for_each(branch(node).children, share);
  }
  if (old != nullptr) --old->references;
}

// Returns `a` or `b` itself where one of them covers the other, and otherwise a new node with no references yet.
Clock::Node* merge(Clock::Node* a, Clock::Node* b, unsigned height) {
  if (a == b || b == nullptr) return a;
  if (a == nullptr) return b;
  if (height == 0) {
    Leaf merged{{{0}}, {}};
    for (unsigned i = 0; i < kFanOut; ++i) merged.values[i] = std::max(leaf(a).values[i], leaf(b).values[i]);
    if (merged.values == leaf(b).values) return b;
    return merged.values == leaf(a).values ? a : new Leaf(merged);
  }
  Branch merged{{{0}}, {}};
  for (unsigned i = 0; i < kFanOut; ++i)
    merged.children[i] = merge(branch(a).children[i], branch(b).children[i], height - 1);
  if (merged.children == branch(b).children) return b;
  if (merged.children == branch(a).children) return a;
  std::ranges::for_each(merged.children, share);
  return new Branch(merged);
}

}  // namespace

Clock::Clock(const Clock& other) : root_(share(other.root_)), height_(other.height_) {}

void Clock::release(Node* node, unsigned height) {
  if (node == nullptr || --node->references != 0) return;
  if (height == 0) {
    delete &leaf(node);
    return;
  }
  for (Node* child : branch(node).children) release(child, height - 1);
  delete &branch(node);
}

void Clock::grow() {
  if (root_ != nullptr) root_ = new Branch{{}, {root_}};
  ++height_;
}

Clock::Value Clock::operator[](Key key) const {
  Node* node = fits(key, height_) ? root_ : nullptr;
  for (unsigned height = height_; height != 0 && node != nullptr; --height)
    node = branch(node).children[digit(key, height)];
  return node != nullptr ? leaf(node).values[digit(key, 0)] : 0;
}

void Clock::raise(Key key, Value value) {
  if ((*this)[key] >= value) return;
  while (!fits(key, height_)) grow();
  Node** node = &root_;
  for (unsigned height = height_; height != 0; --height) {
    own(*node, height);
    node = &branch(*node).children[digit(key, height)];
  }
  own(*node, 0);
  leaf(*node).values[digit(key, 0)] = value;
}

void Clock::join(const Clock& other) {
  if (other.root_ == nullptr || other.root_ == root_) return;
  Clock lifted = other;
  while (lifted.height_ < height_) lifted.grow();
  while (height_ < lifted.height_) grow();
  release(std::exchange(root_, share(merge(root_, lifted.root_, height_))), height_);
}

}  // namespace heddle
