// The hooks for calls and local variables, and the ways in which a thread can end.
#include <fmt/format.h>

#include "abi/hooks.h"
#include "base/digest.h"
#include "base/refusal.h"
#include "check/describe.h"
#include "devices/kernel_run.h"
#include "exec/pointers.h"

using namespace heddle;

namespace {

[[noreturn]] void fail(Fault fault, Kind kind, const Site* site, const std::string& message, const char* help = "") {
  KernelRun::current().report(kind, *site, message, help);
  KernelRun::current().fault(fault);
}

[[noreturn]] void overflow(const Site* site) {
  fail(Fault::IllegalAddress, Kind::StackOverflow, site, "a thread has run out of stack",
       "if the recursion does end, raise cudaLimitStackSize");
}

}  // namespace

void __heddle::__heddle_sim_call(const Site* site, CallFrame* frame, const void* target, bool isIndirect) {
  KernelRun& launch = KernelRun::current();
  Thread& thread = Launch::running();
  Launch::step();
  launch.mayPreempt(site);
  if (isIndirect && !launch.device().modules().isFunction(target)) {
    fail(Fault::InvalidCall, Kind::InvalidPointer, site, "call through a pointer that is not to a device function",
         "an object with virtual functions, or a function pointer, must be made on the device");
  }
  const auto used = static_cast<std::size_t>(thread.stackTop - static_cast<char*>(__builtin_frame_address(0)));
  if (used + kStackReserve + launch.spec().largestFrame > launch.spec().stackSize) overflow(site);
  *frame = {site, thread.calls, mix(thread.callPath(), site->position) | 1};
  thread.calls = frame;
}

void __heddle::__heddle_sim_enter(const Site* site) {
  Launch::current()->tell(&Listener::entered, Launch::running(), *site);
}

void __heddle::__heddle_sim_return(const CallFrame* frame) { Launch::running().calls = frame->caller; }

Address __heddle::__heddle_sim_push_local(const Site* declaration, void* bytes, Origin* origins, Bits size) {
  Thread& thread = Launch::running();
  if (thread.locals.size() == LocalPointer::kMostLocals || size > LocalPointer::kReach) overflow(declaration);
  const LocalPointer pointer = LocalPointer::to(LocalPointer::ownerOf(thread.block->sharedPointer, thread.rank),
                                                thread.lives++, thread.locals.size());
  thread.locals.push_back(
      {pointer.bits, static_cast<unsigned char*>(bytes), origins, declaration, static_cast<std::uint32_t>(size), true});
  return pointer.bits;
}

void* __heddle::__heddle_sim_alloca(const Site* site, Bits size) {
  Bits total = size;
  for (const Local& local : Launch::running().locals) total += local.storage ? local.size : 0;
  if (size > kMostLocalMemory || total > kMostLocalMemory) overflow(site);
  const Origin unset = KernelRun::current().device().memory().origins.add({.site = site});
  auto storage = std::make_unique<std::vector<Origin>>(size + size / sizeof(Origin) + 1);
  Origin* origins = storage->data() + storage->size() - size;
  std::fill_n(origins, size, unset);
  const Address pointer = __heddle_sim_push_local(site, storage->data(), origins, size);
  Launch::running().locals.back().storage = std::move(storage);
  return pointerTo(pointer);
}

void __heddle::__heddle_sim_set_local_alive(Address pointer, bool alive) {
  Launch::running().locals[LocalPointer{pointer}.index()].alive = alive;
}

Address __heddle::__heddle_sim_renew_local(Address pointer) {
  Thread& thread = Launch::running();
  const LocalPointer old{pointer};
  return thread.locals[old.index()].pointer = LocalPointer::to(old.owner(), thread.lives++, old.index()).bits;
}

void __heddle::__heddle_sim_pop_locals(Address first) { Launch::running().locals.resize(LocalPointer{first}.index()); }

void __heddle::__heddle_sim_outside_local(const Site* site, bool writes, Bits length, long offset, Bits size) {
  Launch::current()->tell(&Listener::strayedFromLocal, *site, writes, length, offset, size);
}

unsigned char __heddle::__heddle_sim_division_by_zero(const Site* site) {
  const Thread& thread = Launch::running();
  __heddle_running.carried[0] = {
      255, computed(KernelRun::current().device().memory().origins.add({.kind = Provenance::Kind::Division,
                                                                        .site = site,
                                                                        .thread = std::to_array(thread.index),
                                                                        .block = std::to_array(thread.block->index)}))};
  return 255;
}

void __heddle::__heddle_sim_exit() { Launch::current()->exitThread(); }

void __heddle::__heddle_sim_trap(const Site* site) { fail(Fault::Trap, Kind::Assert, site, "the kernel trapped"); }

void __heddle::__heddle_sim_unreachable(const Site* site) {
  fail(Fault::Trap, Kind::Assert, site, "the kernel reached code that was declared unreachable");
}

void __heddle::__heddle_sim_assert(const Site* site, const char* condition, const char* /*file*/, unsigned /*line*/,
                                   const char* /*function*/) {
  const bool readable = KernelRun::current().device().allocations().holding(addressOf(condition)) != nullptr;
  fail(Fault::Assert, Kind::Assert, site,
       fmt::format("assertion `{}` failed",
                   readable ? reinterpret_cast<const char*>(bytesAt(addressOf(condition))) : ""));
}

void __heddle::__heddle_sim_refuse(const Site* site, const char* feature) {
  const Frame* frame = userFrame(site->frame, Launch::running().calls);
  heddle::refuse(fmt::format("{}:{}: cannot simulate {}", frame->file, frame->line, feature));
}
