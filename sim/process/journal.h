// What a run has found, in memory that all its processes share with whoever will report on it.
//
// A finding is written down when it is first made. So it survives a hang, a crash, a kill and an exec, and is heard of
// even if a forked child made it. Each process writes sections, and closes each with its result.
#pragma once
#include "base/gauge.h"
#include "search/run.h"

namespace heddle {

class Journal {
 public:
  using Section = std::uint32_t;

  // With `forCommand`, processes that are no forks of this one can open it by its path.
  explicit Journal(bool forCommand = false);
  explicit Journal(const std::string& path);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  bool isForCommand() const { return file_ >= 0; }
  std::string path() const;
  // A process of a command has loaded libheddle.
  void noteJoined() { append(Entry::Joined, 0, 0, {}); }

  // Until it is closed, the run counts as unfinished. `ofRoot` if the process is the program's first.
  Section open(bool ofRoot);
  void noteFinding(Section section, std::uint32_t index, const Finding& finding);
  void noteNotice(Section section, const std::string& text) { append(Entry::Notice, section, 0, text); }
  void close(Section section, const RunResult& result);
  // A finding has been printed already.
  void noteShown(const std::string& identity);

  Gauge& gauge() const;

  // Stands for the kernels that were never launched, in a section that is not its process's last.
  static constexpr const char* kSaidLater = "";
  struct Contents {
    RunResult result;  // the root's last, with the findings and the notices of all sections
    bool rootIsOpen = false;
    std::set<std::string> shown;
    bool wasJoined = false;
  };
  Contents read() const;
  struct Mark {
    std::uint64_t used = 0;
    Section sections = 0;
  };
  // For these, no process may be writing.
  Mark mark() const;
  void rewind(const Mark& mark);

 private:
  enum class Entry : std::uint32_t { Unwritten, OpensRoot, OpensChild, Finding, Notice, Result, Shown, Joined };
  struct Head;
  struct Record;

  void append(Entry entry, Section section, std::uint32_t index, std::string_view bytes);

  void map();

  int file_ = -1;
  Head* head_ = nullptr;
};

}  // namespace heddle
