// The ways out of a program that skip its exit handlers. It must still get its report.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdarg>

#include "process/session.h"

namespace {

template <class Function, class... Arguments>
int replaceBy(const char* name, Arguments... arguments) {
  auto* real = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  heddle::session().beforeExec();
  const int result = real(arguments...);
  const int error = errno;
  heddle::session().afterFailedExec();
  errno = error;
  return result;
}

std::vector<char*> listOf(const char* first, va_list* rest) {
  std::vector<char*> list{const_cast<char*>(first)};
  while (list.back() != nullptr) list.push_back(va_arg(*rest, char*));
  return list;
}

}  // namespace

extern "C" {

void _exit(int status) { heddle::leave(heddle::session().finish(status & 255, true).value_or(status)); }
void _Exit(int status) noexcept { _exit(status); }

int execve(const char* path, char* const* arguments, char* const* environment) noexcept {
  return replaceBy<decltype(execve)>("execve", path, arguments, environment);
}
int execvpe(const char* file, char* const* arguments, char* const* environment) noexcept {
  return replaceBy<decltype(execvpe)>("execvpe", file, arguments, environment);
}
int fexecve(int file, char* const* arguments, char* const* environment) noexcept {
  return replaceBy<decltype(fexecve)>("fexecve", file, arguments, environment);
}
int execv(const char* path, char* const* arguments) noexcept { return execve(path, arguments, environ); }
int execvp(const char* file, char* const* arguments) noexcept { return execvpe(file, arguments, environ); }

#define HEDDLE_LISTED_EXEC(name, vectorForm, environment)               \
  int name(const char* path, const char* first, ...) noexcept {         \
    va_list rest;                                                       \
    va_start(rest, first);                                              \
    const std::vector<char*> arguments = listOf(first, &rest);          \
    const int result = vectorForm(path, arguments.data(), environment); \
    va_end(rest);                                                       \
    return result;                                                      \
  }
HEDDLE_LISTED_EXEC(execl, execve, environ)
HEDDLE_LISTED_EXEC(execlp, execvpe, environ)
HEDDLE_LISTED_EXEC(execle, execve, va_arg(rest, char* const*))
}
