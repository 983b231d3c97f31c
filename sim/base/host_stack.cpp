#include "base/host_stack.h"

#include <pthread.h>
#include <unwind.h>

#include "base/addresses.h"
#include "base/digest.h"
#include "base/script_stack.h"

extern "C" void* __libc_stack_end;

namespace heddle {
namespace {

Address stackEnd(Address frame) {
  // Asking for the main thread's bounds would read /proc, which costs more than a whole small run.
  constexpr Address kMainStackReach = Address{1} << 26;
  if (addressOf(__libc_stack_end) - frame < kMainStackReach) return addressOf(__libc_stack_end);
  thread_local const std::pair<Address, Address> bounds = [] {
    pthread_attr_t attributes;
    void* low = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &low, &size);
      pthread_attr_destroy(&attributes);
    }
    return std::pair{addressOf(low), addressOf(low) + size};
  }();
  return frame >= bounds.first && frame < bounds.second ? bounds.second : frame + 16;
}

}  // namespace

HostStack HostStack::from(const void* frame) {
  HostStack stack;
  Address at = addressOf(frame);
  const Address end = stackEnd(at);
  const std::span<const std::uintptr_t> script = scriptStack();
  // Code without frame pointers breaks the chain, so each link must lead up this thread's stack.
  while (stack.size_ + script.size() < stack.addresses_.size() && at % 8 == 0 && at <= end - 16) {
    const auto* words = pointerTo<const Address>(at);
    stack.addresses_[stack.size_++] = words[1];
    if (words[0] <= at) break;
    at = words[0];
  }
  for (const std::uintptr_t line : script) stack.addresses_[stack.size_++] = line;
  return stack;
}

HostStack HostStack::interrupted() {
  HostStack stack;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* target) {
        auto& found = *static_cast<HostStack*>(target);
        int exact = 0;  // the interrupted instruction itself, and no return address
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &exact);
        if (exact != 0 || found.size_ != 0) found.addresses_[found.size_++] = address + exact;
        return found.size_ < found.addresses_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

std::uint64_t HostStack::digest() const {
  std::uint64_t digest = 0;
  for (unsigned i = 0; i < size_; ++i) digest = mix(digest, addresses_[i]);
  return digest;
}

}  // namespace heddle
