#include "process/rewinding.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>

#include "base/context.h"
#include "base/descriptors.h"
#include "base/system_calls.h"
#include "process/invocation.h"
#include "process/signals.h"
#include "process/snapshot.h"

namespace heddle {
namespace {

// All that a rewind leaves alone.
struct Rewinder {
  [[noreturn]] void giveUp();
  [[noreturn]] void beginRun();
  [[noreturn]] void endRun(int status);
  // Null if it could not be undone.
  std::optional<long> make(const SystemCall& call);
  std::optional<long> changeMemory(const SystemCall& call);

  int socket;
  const InputPositions* inputs;
  volatile char dispatch;
  Context program;
  Context own;
  std::fenv_t arithmetic;
  std::size_t requestSize;
  std::array<char, 1 << 12> request;
  alignas(64) std::array<char, 1 << 17> stack;
  alignas(64) std::array<char, 1 << 17> signalStack;
  Snapshot snapshot;
};

// A signal handler takes no argument of ours.
Rewinder* rewinder = nullptr;

void Rewinder::giveUp() {
  dispatch = SYSCALL_DISPATCH_FILTER_ALLOW;
  leave(0);
}

void Rewinder::beginRun() {
  std::fesetenv(&arithmetic);
  dispatch = SYSCALL_DISPATCH_FILTER_BLOCK;
  abandonContext(program);
}

void Rewinder::endRun(int status) {
  if (!sendMessage(socket, std::to_string(status)) || !receiveAll(socket, &requestSize, sizeof requestSize) ||
      requestSize > request.size() || !receiveAll(socket, request.data(), requestSize))
    giveUp();
  snapshot.rewind();
  rewindInputs(*inputs);
  beginRun();
}

std::optional<long> Rewinder::changeMemory(const SystemCall& call) {
  const auto [begin, size, how, flags, file, offset] = call.arguments;
  const auto ifDone = [](bool done, Address result = 0) { return done ? std::optional<long>(result) : std::nullopt; };
  switch (call.number) {
    case SYS_brk: {
      const Address end = snapshot.moveBreak(begin);
      return ifDone(end != 0, end);
    }
    case SYS_mmap: {
      if (how != (PROT_READ | PROT_WRITE) ||
          (flags & ~(MAP_FIXED | MAP_NORESERVE | MAP_STACK)) != (MAP_PRIVATE | MAP_ANONYMOUS))
        return std::nullopt;
      if ((flags & MAP_FIXED) != 0) return ifDone(snapshot.clear({begin, size}), begin);
      const void* fresh = snapshot.map(size);
      return ifDone(fresh != nullptr, addressOf(fresh));
    }
    case SYS_munmap: return ifDone(snapshot.close({begin, size}));
    case SYS_mprotect: return ifDone(how == PROT_NONE && snapshot.close({begin, size}));
    case SYS_madvise:
      return ifDone(how == MADV_DONTNEED ? snapshot.clear({begin, size})
                                         : how == MADV_HUGEPAGE || how == MADV_NOHUGEPAGE || how == MADV_DONTDUMP);
    default: return std::nullopt;
  }
}

std::optional<long> Rewinder::make(const SystemCall& call) {
  const auto& arguments = call.arguments;
  const auto file = static_cast<int>(arguments[0]);
  const auto makeIf = [&](bool isSafe) { return isSafe ? std::optional(call.make()) : std::nullopt; };
  switch (call.number) {
    case SYS_exit_group: endRun(static_cast<int>(arguments[0] & 255));
    case SYS_getpid:
    case SYS_gettid:
    case SYS_sched_yield: return call.make();
    case SYS_futex: return makeIf((arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAKE);
    case SYS_write:
    case SYS_writev: return makeIf(file == STDOUT_FILENO || file == STDERR_FILENO);
    case SYS_lseek: return makeIf(inputs->contains(file));
    case SYS_read: return makeIf(inputs->contains(file) && snapshot.open({arguments[1], arguments[2]}));
    case SYS_fstat: return makeIf(snapshot.open({arguments[1], sizeof(struct stat)}));
    case SYS_newfstatat: return makeIf(snapshot.open({arguments[2], sizeof(struct stat)}));
    case SYS_clock_gettime: return makeIf(snapshot.open({arguments[1], sizeof(timespec)}));
    default: return changeMemory(call);
  }
}

void onCaught(int signal, siginfo_t* details, void* context) {
  Rewinder& self = *rewinder;
  const char dispatch = self.dispatch;
  self.dispatch = SYSCALL_DISPATCH_FILTER_ALLOW;
  if (signal == SIGSEGV) {
    if (!self.snapshot.noteFault(addressOf(details->si_addr))) self.giveUp();
  } else {
    const std::optional<long> result = self.make(SystemCall::caught(*details, context));
    if (!result) self.giveUp();
    SystemCall::answer(context, *result);
  }
  self.dispatch = dispatch;
}

[[noreturn]] void startRewinding() {
  Rewinder& self = *rewinder;
  const stack_t stack{self.signalStack.data(), 0, self.signalStack.size()};
  struct sigaction action{};
  action.sa_sigaction = onCaught;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  if (sigaltstack(&stack, nullptr) != 0 || __sigaction(SIGSEGV, &action, nullptr) != 0 ||
      __sigaction(SIGSYS, &action, nullptr) != 0 || __sigaction(SIGSYS, nullptr, &action) != 0 ||
      !SystemCall::catchAll(action, &self.dispatch) || !self.snapshot.take({addressOf(&self), sizeof self}))
    self.giveUp();
  self.beginRun();
}

}  // namespace

void rewindInputs(const InputPositions& inputs) {
  for (const auto& [file, position] : inputs) lseek(file, position, SEEK_SET);
}

std::string_view serveInPlace(int socket, std::string_view first, const InputPositions& inputs) {
  void* memory = mmap(nullptr, sizeof(Rewinder), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) leave(0);
  Rewinder& self = *(rewinder = new (memory) Rewinder);
  self.socket = socket;
  // The caller's are gone by the time that a run ends.
  self.inputs = new InputPositions(inputs);
  self.dispatch = SYSCALL_DISPATCH_FILTER_ALLOW;
  self.requestSize = first.copy(self.request.data(), self.request.size());
  if (self.requestSize != first.size()) self.giveUp();
  std::fegetenv(&self.arithmetic);
  prepareContext(self.own, self.stack.end(), self.stack.size(), startRewinding);
  switchContext(self.program, self.own);
  return {self.request.data(), self.requestSize};
}

}  // namespace heddle
