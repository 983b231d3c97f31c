// heddle's life in a user's process: from before main() to the report at exit.
#pragma once
#include "explore/fork_runner.h"
#include "explore/search.h"

namespace heddle {

class Session {
 public:
  // Made when libheddle is loaded, and never destroyed.
  static Session& instance();

  // Under explore and shrink, this returns only in forked children.
  void start();
  // Writes the report. Returns the status to exit with, or nothing to keep the program's own.
  std::optional<int> finish(int status, bool mayRunWork, const std::string& refusal = "");
  [[noreturn]] void stop(const std::string& refusal);

  // For the test library.
  void lendToTests();
  // The findings of the program's own run since the last call.
  Report takeFindings();
  void watchOver(Run& run, const std::optional<Token>& token) const;

  Options options;
  Suppressions suppressions;
  Identity identity;
  Presentation presentation;
  std::optional<Token> testToken;  // given to the program, for one of its tests
  bool testTokenUsed = false;

 private:
  void readCommand();
  [[noreturn]] void search();
  void beginRun(const Request& request);
  void showNewFindings();
  int conclude(const Report& report, const std::string& text);

  std::optional<Token> token_;
  ChildOrders orders_;
  std::unique_ptr<Run> run_;
  std::optional<Tally> tally_;
  std::set<std::string> shown_;
  std::size_t looked_ = 0;
  pid_t process_ = 0;
  bool finished_ = false;
  bool underTests_ = false;
  bool deadEnd_ = false;
};

void installCrashHandlers();

}  // namespace heddle
