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
  // In the process of one run of a search, before main(): puts each value in the place of its {NAME}.
  void fillIn(const Inputs& inputs) const;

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
  std::uint16_t digestOfInput(const Words& command) const;
  void identify(const Words& command);
  void readOptions();
  void readToken();

  std::span<char*> ownArguments_;  // as main() gets them, without the program's name
  Words command_;
};

// Ends the process at once, with no exit handler.
[[noreturn]] void leave(int status);

}  // namespace heddle
