// Running other programs.
#pragma once
#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/installation.h"

namespace heddle {

using Words = std::vector<std::string>;

inline Words& operator+=(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Words operator+(Words words, const Words& more) { return words += more; }

// The list ends with null.
std::vector<char*> pointersTo(const Words& command);

// By its name, whether a file is one to compile.
bool isSource(const std::string& path);
// In a variable that lists folders, for the programs that are started from now on.
void putFirst(const char* variable, const std::string& folder);
// Empty if it is not on the PATH.
std::filesystem::path findProgram(const std::string& name);

// It is killed if this process ends first. With `errors`, its stderr goes to that file. These throw BadInput.
pid_t spawn(const Words& command, const std::string& errors = "");
// For libheddle. It does not fork, which the program would notice. Returns as `await` does.
int runAside(const Words& command, const std::string& errors, const std::string& directory = ".");
// The exit status, or 128 plus the signal.
int await(pid_t process);
// Waits for it, and passes on the signals that ask it to stop.
int runInForeground(const Words& command);
[[noreturn]] void replaceWith(const Words& command);
std::string readFile(const std::filesystem::path& path);
// The nearest folder that has this name, from `folder` up. Empty if there is none.
std::filesystem::path folderWith(const std::filesystem::path& folder, std::string_view name);

// A temporary folder. It is removed even if this process is killed.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string file(const std::string& name) { return (directory_ / (std::to_string(++count_) + name)).string(); }

 private:
  std::filesystem::path directory_;
  unsigned count_ = 0;
  pid_t janitor_ = 0;
  int lifeline_ = -1;  // the janitor removes the folder when this is closed
};

}  // namespace heddle
