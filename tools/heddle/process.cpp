#include "heddle/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "report/refusal.h"

namespace heddle {
namespace {

std::vector<char*> pointersTo(const Words& command) {
  std::vector<char*> pointers;
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void cannot(std::string_view what, const std::string& path, int error) {
  throw BadInput(fmt::format("cannot {} '{}': {}", what, path, std::strerror(error)));
}

}  // namespace

std::filesystem::path installation() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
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

pid_t spawn(const Words& command, const std::string& errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!errors.empty())
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, command.front().c_str(), &actions, nullptr, pointersTo(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot("run", command.front(), error);
  return process;
}

int await(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void replaceWith(const Words& command) {
  execvp(command.front().c_str(), pointersTo(command).data());
  cannot("run", command.front(), errno);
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
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

}  // namespace heddle
