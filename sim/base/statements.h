// Where the statements of a source file stand, as clang has found them. Lines and columns count from 1.
//
// tools/compiler/clang/statements.cpp lists them, one row to a line of text:
// - F path: the rows below are of this file.
// - S first last next: the lines of a statement that begins its line, and that before which one could follow it, or 0.
// - C line last: a closing brace that begins its line, and the first line of its block's last statement, or 0.
// - J line column: a return, a break, a continue or a goto.
// - M line at column path: a statement of a macro that the line uses, outside any `if`, and where it is written.
#pragma once
#include <map>
#include <set>

#include "heddle/report.h"

namespace heddle {

struct FileStatements {
  struct Statement {
    unsigned first = 0;
    unsigned last = 0;
    unsigned next = 0;
  };

  // The innermost that the line is part of. It is all zeros if there is none.
  Statement around(unsigned line) const { return line < byLine.size() ? byLine[line] : Statement(); }

  std::vector<Statement> byLine;
  std::map<unsigned, unsigned> closings;
  std::set<std::pair<unsigned, unsigned>> jumps;
  std::map<unsigned, std::vector<SourceLine>> inMacros;
};

class Statements {
 public:
  void add(const std::string& listed);
  // Nothing is known of a file that has not been listed.
  const FileStatements& of(const SourceLine& place) const;

 private:
  std::map<std::string, FileStatements> files_;
};

}  // namespace heddle
