#include "base/context.h"

#ifdef HEDDLE_USES_BOOST

#include <boost/context/detail/fcontext.hpp>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sys/syscall.h>
#include <unistd.h>

// Its runtime is loaded with libheddle, after the C library.
extern "C" const char* __asan_default_options() {
  return "verify_asan_link_order=0:detect_leaks=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0";
}

// So it does not hear when fibers' stacks go, and would hold their marks against the next to use those addresses.
extern "C" [[gnu::visibility("hidden")]] int munmap(void* begin, std::size_t size) noexcept {
  constexpr std::size_t kMostStacks = std::size_t{1} << 30;
  if (size <= kMostStacks) ASAN_UNPOISON_MEMORY_REGION(begin, size);
  return static_cast<int>(syscall(SYS_munmap, begin, size));
}
#endif

namespace heddle {
namespace {

void rememberResumer(boost::context::detail::transfer_t transfer) {
  Context* resumer = static_cast<Context*>(transfer.data)->resumedBy;
  if (resumer != nullptr) resumer->fiber = transfer.fctx;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(nullptr, resumer != nullptr ? &resumer->stack : nullptr,
                                  resumer != nullptr ? &resumer->stackSize : nullptr);
#endif
}

}  // namespace

void prepareContext(Context& context, char* stackTop, std::size_t size, void (*entry)()) {
  context.entry = entry;
  context.stack = stackTop - size;
  context.stackSize = size;
#ifdef __SANITIZE_ADDRESS__
  ASAN_UNPOISON_MEMORY_REGION(context.stack, size);  // the last fiber here may never have returned
#endif
  context.fiber =
      boost::context::detail::make_fcontext(stackTop, size, [](boost::context::detail::transfer_t transfer) {
        rememberResumer(transfer);
        static_cast<Context*>(transfer.data)->entry();
      });
}

void __heddle_resume(Context& to) {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(nullptr, to.stack, to.stackSize);
#endif
  rememberResumer(boost::context::detail::jump_fcontext(to.fiber, &to));
}

}  // namespace heddle

#endif
