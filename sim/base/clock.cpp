#include "base/clock.h"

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
  bool isA = true;
  bool isB = true;
  for (unsigned i = 0; i < kFanOut; ++i) {
    Clock::Node* ofA = branch(a).children[i];
    Clock::Node* ofB = branch(b).children[i];
    merged.children[i] = ofA == ofB || ofB == nullptr ? ofA : merge(ofA, ofB, height - 1);
    isA = isA && merged.children[i] == ofA;
    isB = isB && merged.children[i] == ofB;
  }
  if (isA || isB) return isB ? b : a;
  std::ranges::for_each(merged.children, share);
  return new Branch(merged);
}

// As `merge`, where `b` may be the root of a lower trie.
Clock::Node* mergeLower(Clock::Node* a, unsigned height, Clock::Node* b, unsigned heightOfB) {
  if (height == heightOfB) return merge(a, b, height);
  Clock::Node* first = a != nullptr ? branch(a).children[0] : nullptr;
  Clock::Node* lower = mergeLower(first, height - 1, b, heightOfB);
  if (lower == first) return a;
  auto* merged = new Branch{{{0}}, a != nullptr ? branch(a).children : Branch{}.children};
  merged->children[0] = lower;
  std::ranges::for_each(merged->children, share);
  return merged;
}

}  // namespace

void Clock::retain() const {
  share(root_);
  share(tail_);
}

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

Clock::Node* Clock::leafAt(Key key) const {
  Node* node = fits(key, height_) ? root_ : nullptr;
  for (unsigned height = height_; height != 0 && node != nullptr; --height)
    node = branch(node).children[digit(key, height)];
  return node;
}

Clock::Value Clock::operator[](Key key) const {
  Node* node = isInTail(key) ? tail_ : leafAt(key);
  return node != nullptr ? leaf(node).values[digit(key, 0)] : 0;
}

bool Clock::isInTail(Key key) const { return tail_ != nullptr && key >> kBits == tailKey_ >> kBits; }

void Clock::storeTail() {
  Node* stored = leafAt(tailKey_);
  if (merge(tail_, stored, 0) == stored) return;
  while (!fits(tailKey_, height_)) grow();
  Node** node = &root_;
  for (unsigned height = height_; height != 0; --height) {
    own(*node, height);
    node = &branch(*node).children[digit(tailKey_, height)];
  }
  release(std::exchange(*node, share(tail_)), 0);
}

void Clock::moveTail(Key key) {
  if (isInTail(key)) return;
  storeTail();
  release(std::exchange(tail_, share(leafAt(key))), 0);
  tailKey_ = key;
}

void Clock::raise(Key key, Value value) {
  if ((*this)[key] >= value) return;
  moveTail(key);
  own(tail_, 0);
  leaf(tail_).values[digit(key, 0)] = value;
}

void Clock::mergeIntoTail(Node* other) { release(std::exchange(tail_, share(merge(tail_, other, 0))), 0); }

void Clock::join(const Clock& other, const Clock& covered) {
  if (other.empty()) return;
  if (empty()) {
    *this = other;
    return;
  }
  if (other.root_ != nullptr && other.root_ != root_ && other.root_ != covered.root_) {
    while (height_ < other.height_) grow();
    Node* merged = mergeLower(root_, height_, other.root_, other.height_);
    if (merged != root_) {
      release(std::exchange(root_, share(merged)), height_);
      mergeIntoTail(leafAt(tailKey_));
    }
  }
  moveTail(other.tailKey_);
  mergeIntoTail(other.tail_);
}

}  // namespace heddle
