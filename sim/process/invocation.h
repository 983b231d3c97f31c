// What this process has been asked to do, and where its report goes.
#pragma once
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
  Suppressions suppressions;
  Identity identity;
  Presentation presentation;
  ReportFiles files;
  std::optional<Token> token;
  std::optional<Token> testToken;  // given to the program, for one of its tests
  bool shrinksTest = false;

 private:
  void readOptions();
  void readToken();
};

// Ends the process at once, with no exit handler.
[[noreturn]] void leave(int status);

}  // namespace heddle
