#include "base/programs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/descriptors.h"
#include "base/refusal.h"

namespace heddle {
namespace {

[[noreturn]] void cannot(std::string_view what, const std::string& path, int error) {
  throw BadInput(fmt::format("cannot {} '{}': {}", what, path, std::strerror(error)));
}

}  // namespace

std::vector<char*> pointersTo(const Words& command) {
  std::vector<char*> pointers;
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::filesystem::path findProgram(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream directories(path != nullptr ? path : "");
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (std::filesystem::path candidate = std::filesystem::path(directory) / name; access(candidate.c_str(), X_OK) == 0)
      return candidate;
  }
  return {};
}

bool isSource(const std::string& path) {
  const std::array extensions{".cu", ".c", ".cc", ".cpp", ".cxx"};
  return std::ranges::count(extensions, std::filesystem::path(path).extension()) != 0;
}

void putFirst(const char* variable, const std::string& folder) {
  const char* others = std::getenv(variable);
  setenv(variable, (others != nullptr && *others != 0 ? folder + ':' + others : folder).c_str(), 1);
}

pid_t spawn(const Words& command, const std::string& errors) {
  std::array<int, 2> failure{};
  checked(pipe2(failure.data(), O_CLOEXEC), "make a pipe");
  const pid_t process = checked(fork(), "start a program");
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!errors.empty()) dup2(open(errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
    execvp(command.front().c_str(), pointersTo(command).data());
    writeAll(failure[1], std::string(1, static_cast<char>(errno)));
    _exit(kExitRefused);
  }
  close(failure[1]);
  unsigned char error = 0;
  const bool failed = read(failure[0], &error, 1) == 1;
  close(failure[0]);
  if (failed) cannot("run", command.front(), error);
  return process;
}

int runAside(const Words& command, const std::string& errors, const std::string& directory) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addchdir_np(&files, directory.c_str());
  pid_t process = 0;
  const int error =
      posix_spawn(&process, command.front().c_str(), &files, nullptr, pointersTo(command).data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) cannot("run", command.front(), error);
  return await(process);
}

int await(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int runInForeground(const Words& command) {
  static volatile pid_t child = 0;
  child = spawn(command);
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  // What the terminal sends has reached the child too.
  action.sa_sigaction = [](int signal, siginfo_t* details, void*) {
    if (details->si_code != SI_KERNEL || signal == SIGHUP) kill(child, signal);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  return await(child);
}

void replaceWith(const Words& command) {
  execvp(command.front().c_str(), pointersTo(command).data());
  cannot("run", command.front(), errno);
}

std::filesystem::path folderWith(const std::filesystem::path& folder, std::string_view name) {
  std::error_code ignored;
  for (auto at = weakly_canonical(absolute(folder, ignored), ignored);; at = at.parent_path()) {
    if (exists(at / name, ignored)) return at;
    if (!at.has_relative_path()) return {};
  }
}

std::string readFile(const std::filesystem::path& path) {
  std::error_code ignored;
  if (is_directory(path, ignored)) cannot("read", path, EISDIR);
  const std::ifstream file(path, std::ios::binary);
  if (!file) cannot("read", path, errno);
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

Scratch::Scratch() {
  std::string pattern = (std::filesystem::temp_directory_path() / "heddle-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) cannot("create", pattern, errno);
  directory_ = pattern;
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  janitor_ = checked(fork(), "start a process");
  if (janitor_ == 0) {
    setsid();  // so that what kills the whole group spares it
    dup2(ends[0], STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) != 0;) {
    }
    // A killed compiler may still be writing.
    std::error_code error;
    for (int tries = 0; tries < 100 && std::filesystem::remove_all(directory_, error) == ~std::uintmax_t{0}; ++tries)
      usleep(10'000);
    _exit(0);
  }
  close(ends[0]);
  lifeline_ = ends[1];
}

Scratch::~Scratch() {
  close(lifeline_);
  await(janitor_);
}

}  // namespace heddle
