// A run of a command, such as python or ctest. The launcher is its first process, and has the journal. Each process of
// the command that loads libheddle joins the run: it follows the same plan, and writes to that journal.
#pragma once
#include "base/programs.h"
#include "process/journal.h"

namespace heddle {

struct Briefing {
  // Null if no launcher that is still running has left one.
  static std::optional<Briefing> find();
  // Whether what this process prints reaches the same place as the report.
  bool sharesStderr() const;

  std::string options;  // as the heddle command gave them
  Words command;
  std::string directory;
  std::string journal;
  std::string errors;  // tells the launcher's stderr from others
  Request request;
};

// Starts the command with heddle's libraries and its Python package first, and returns its status once what it has
// left in the background has ended too.
int runCommand(const std::string& options, const Words& command, const Journal& journal, const Request& request);

// A run that has a report of its own, within a command, adds it to the command's.
void passOutwards(const Report& report);

}  // namespace heddle
