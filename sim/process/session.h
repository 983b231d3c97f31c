// The program's own run, in the process that carries it out: from before main() to its end.
#pragma once
#include "process/fork_point.h"
#include "process/supervisor.h"

namespace heddle {

class Session {
 public:
  // Under the heddle command, this returns only in forked children.
  void start(int count, char** arguments);

  // Closes the run. Returns the status to exit with, or nothing to keep the program's own.
  std::optional<int> finish(Ending ending, bool mayRunWork, const std::string& refusal = "");
  [[noreturn]] void stop(const std::string& refusal);
  // As `finish`, but if the exec fails the run goes on.
  void beforeExec();
  void afterFailedExec();
  // Whether another process will report, however this one ends.
  bool isSupervised() const { return supervised_; }

  // For the launcher. Returns the command's status.
  int runCommand(const Words& command);

  // For the test library.
  Invocation& invocation() { return invocation_; }
  void lendToTests();
  // For tests that capture stderr, and would lose a refusal with the process.
  void refuseTo(int file) { refusals_ = file; }
  // The findings of the program's own run since the last call. Unless it `keeps` them, those that fail leave its
  // report.
  Report takeFindings(bool keeps = true);
  // Applies the options that hold for every run in this process.
  void watchOver(Run& run);
  void noteTestReplayed(const Report& report);
  void noteTestLaunches(std::uint64_t count) { ofTests_.launches += count; }
  // The device's counts since the last call. They still go into the program's own.
  std::map<std::string, FileCounts> takeCountsOfTest();
  // They have been shown, and are for the report's files.
  void noteTestFindings(std::vector<Finding> findings);

 private:
  void beginRun(const Request& request);
  // Returns in each of the runs that start from here.
  void reachForkPoint(const Holdings& atStart);
  void forked();
  Journal::Section section();
  // What the options asked for, and the run has not had. It is empty if there is nothing.
  std::string unmetRequest() const;
  RunResult closeSection(const std::string& refusal, const std::string& unfinished, bool keepsFailures = true);
  void showNewFindings();
  bool fails(const RunResult& result);

  Invocation invocation_;
  ChildOrders orders_;
  std::unique_ptr<Run> run_;
  Plan plan_;
  std::optional<Journal::Section> section_;
  std::set<std::string> shown_;
  std::size_t looked_ = 0;          // how many findings of the log have been considered for showing
  std::uint64_t issuedAtFork_ = 0;  // a forked child runs no work unless it has issued some
  pid_t process_ = 0;
  int refusals_ = -1;
  bool isRoot_ = true;  // the first process of the run
  bool isFork_ = false;
  bool supervised_ = false;
  bool finished_ = false;
  bool underTests_ = false;
  bool deadEnd_ = false;
  RunResult ofTests_;  // what they have added since the last section
  std::string replayRefusal_ = "the replay token is for a test that did not run";
};

// Made when libheddle is loaded, and never destroyed.
Session& session();

}  // namespace heddle
