// A vector clock that is cheap to copy: a persistent trie whose copies share what they have in common.
//
// When a million threads pass one lock, each one's clock differs from the last in a few entries. Copying is then one
// count, and raising an entry or joining two related clocks touches only the paths on which they differ.
#pragma once
#include <cstdint>
#include <utility>

namespace heddle {

class Clock {
 public:
  using Key = std::uint64_t;
  using Value = std::uint32_t;

  Clock() = default;
  Clock(const Clock& other);
  Clock(Clock&& other) noexcept
      : root_(std::exchange(other.root_, nullptr)), height_(std::exchange(other.height_, 0)) {}
  Clock& operator=(Clock other) noexcept {
    std::swap(root_, other.root_);
    std::swap(height_, other.height_);
    return *this;
  }
  ~Clock() {
    if (root_ != nullptr) release(root_, height_);
  }

  bool empty() const { return root_ == nullptr; }
  bool sharesAllWith(const Clock& other) const { return root_ == other.root_; }
  // 0 for a key that was never raised.
  Value operator[](Key key) const;
  void raise(Key key, Value value);
  void join(const Clock& other);

  struct Node;

 private:
  static void release(Node* node, unsigned height);
  void grow();

  Node* root_ = nullptr;
  unsigned height_ = 0;  // of the root above the leaves
};

}  // namespace heddle
