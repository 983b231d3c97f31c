// The objects behind the runtime's opaque handles. A handle is a small number, the same in every run.
#pragma once
#include <algorithm>
#include <map>
#include <memory>

#include "abi/address_space.h"

namespace heddle {

template <class Object>
class Handles {
 public:
  template <class Handle>
  Handle add(std::shared_ptr<Object> object) {
    objects_[next_] = std::move(object);
    return (Handle)next_++;  // NOLINT: a handle is a pointer or an integer
  }
  template <class Handle>
  std::shared_ptr<Object> find(Handle handle) const {
    const auto entry = objects_.find((Address)handle);  // NOLINT
    return entry != objects_.end() ? entry->second : nullptr;
  }
  // For threads that only read, while nothing is added or removed.
  const Object* peek(Address handle) const {
    const auto entry = objects_.find(handle);
    return entry != objects_.end() ? entry->second.get() : nullptr;
  }
  template <class Handle>
  bool remove(Handle handle) {
    return objects_.erase((Address)handle) != 0;
  }  // NOLINT
  template <class Handle>
  bool wasRemoved(Handle handle) const {
    return (Address)handle - kFirst < next_ - kFirst && !find(handle);  // NOLINT
  }

  std::uint64_t removed() const { return next_ - kFirst - objects_.size(); }
  template <class Predicate>
  bool any(Predicate holds) const {
    return std::ranges::any_of(objects_, [&](const auto& entry) { return holds(*entry.second); });
  }

  template <class Predicate>
  void removeIf(Predicate holds) {
    std::erase_if(objects_, [&](const auto& entry) { return holds(*entry.second); });
  }

 private:
  static constexpr Address kFirst = 16;

  std::map<Address, std::shared_ptr<Object>> objects_;
  Address next_ = kFirst;
};

}  // namespace heddle
