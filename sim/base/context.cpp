#include "base/context.h"

#ifdef HEDDLE_USES_BOOST

#include <boost/context/detail/fcontext.hpp>

namespace heddle {
namespace {

void rememberResumer(boost::context::detail::transfer_t transfer) {
  if (Context* resumer = static_cast<Context*>(transfer.data)->resumedBy) resumer->fiber = transfer.fctx;
}

}  // namespace

void prepareContext(Context& context, char* stackTop, std::size_t size, void (*entry)()) {
  context.entry = entry;
  context.fiber =
      boost::context::detail::make_fcontext(stackTop, size, [](boost::context::detail::transfer_t transfer) {
        rememberResumer(transfer);
        static_cast<Context*>(transfer.data)->entry();
      });
}

void __heddle_resume(Context& to) { rememberResumer(boost::context::detail::jump_fcontext(to.fiber, &to)); }

}  // namespace heddle

#endif
