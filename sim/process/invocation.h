// What this process has been asked to do, and where its report goes.
#pragma once
#include "process/commands.h"
#include "report/outputs.h"
#include "search/tally.h"

namespace heddle {

struct Invocation {
  // From the program's arguments and the environment. Throws BadInput.
  void read(int count, char** arguments);

  // The one run that `heddle run`, or the program by itself, makes.
  Request request() const;
  Share share() const;
  Tally newTally();

  Options options;
  bool byCommand = false;  // the heddle command started it
  std::string given;       // what the command said, as it said it
  bool isLauncher = false;
  std::optional<Briefing> briefing;  // if this process has joined the run of a command
  Suppressions suppressions;
  Identity identity;
  Presentation presentation;
  ReportFiles files;
  std::optional<Token> token;
  std::optional<Token> testToken;  // given to the program, for one of its tests
  bool shrinksTest = false;

 private:
  void identify(const Words& command);
  void readOptions();
  void readToken();
};

// Ends the process at once, with no exit handler.
[[noreturn]] void leave(int status);

}  // namespace heddle
