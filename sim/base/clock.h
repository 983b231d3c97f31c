// A vector clock that is cheap to copy: a persistent trie whose copies share what they have in common.
//
// When a million threads pass one lock, each one's clock differs from the last in a few entries. Copying is then one
// count, and raising an entry or joining two related clocks touches only the paths on which they differ. The leaf that
// was raised last is kept beside the trie, so a run of neighbouring keys costs the same however large the clock has
// grown.
#pragma once
#include <cstdint>
#include <utility>

namespace heddle {

class Clock {
 public:
  using Key = std::uint64_t;
  using Value = std::uint32_t;

  Clock() = default;
  Clock(const Clock& other) : root_(other.root_), tail_(other.tail_), tailKey_(other.tailKey_), height_(other.height_) {
    if (!empty()) retain();
  }
  Clock(Clock&& other) noexcept { swap(other); }
  Clock& operator=(Clock other) noexcept {
    swap(other);
    return *this;
  }
  ~Clock() {
    if (empty()) return;
    release(root_, height_);
    release(tail_, 0);
  }

  bool empty() const { return tail_ == nullptr; }
  bool sharesAllWith(const Clock& other) const { return root_ == other.root_ && tail_ == other.tail_; }
  // 0 for a key that was never raised.
  Value operator[](Key key) const;
  void raise(Key key, Value value);
  // What `other` shares with a clock that this one is known to cover need not be looked at.
  void join(const Clock& other, const Clock& covered);
  void join(const Clock& other) { join(other, {}); }
  // Changes no value. It spares each of many copies the work, if they go on to raise other keys.
  void storeTail();

  struct Node;

 private:
  void retain() const;
  static void release(Node* node, unsigned height);
  void swap(Clock& other) noexcept {
    std::swap(root_, other.root_);
    std::swap(tail_, other.tail_);
    std::swap(tailKey_, other.tailKey_);
    std::swap(height_, other.height_);
  }
  void grow();
  Node* leafAt(Key key) const;
  bool isInTail(Key key) const;
  void moveTail(Key key);
  void mergeIntoTail(Node* other);

  Node* root_ = nullptr;
  Node* tail_ = nullptr;  // covers the trie's leaf for `tailKey_`, and is null only in an empty clock
  Key tailKey_ = 0;
  unsigned height_ = 0;  // of the root above the leaves
};

}  // namespace heddle
