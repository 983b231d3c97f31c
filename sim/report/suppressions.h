// Findings that the user has accepted, in the source or in a file. docs/reports.md gives the format.
#pragma once
#include "heddle/report.h"

namespace heddle {

class Suppressions {
 public:
  // Throws BadInput, naming the line.
  void read(const std::string& path, const std::string& directory = "");
  // Also marks the entries that match as used.
  bool accept(const Finding& finding);
  bool wouldAccept(const Finding& finding) const;
  bool namesLines() const;
  std::vector<Suppression> entries() const;

 private:
  struct Rule {
    Suppression entry;
    std::optional<Kind> kind;  // none for *
    std::string kernel;
    std::string variable;
    std::vector<std::pair<std::string, unsigned>> files;  // a line of 0 is any

    bool matches(const Finding& finding) const;
    void add(const std::string& word);
  };
  std::vector<Rule> rules_;
};

}  // namespace heddle
