// Adds reports up. The order in which they are added does not matter.
#pragma once
#include <map>

#include "heddle/report.h"

namespace heddle {

// Equal for findings of one kind at the same lines.
std::string identityOf(const Finding& finding);
inline bool isHang(const Finding& finding) { return finding.kind == Kind::Livelock || finding.kind == Kind::Deadlock; }
bool fails(const Report& report, bool strict);
std::optional<Kind> kindNamed(std::string_view text);

class Merger {
 public:
  void add(Report other);
  Report finish();

  Report report;

 private:
  std::map<std::string, std::size_t> findings_;
  std::map<std::string, std::size_t> accepted_;
  std::map<std::pair<std::string, int>, std::size_t> outcomes_;
};

}  // namespace heddle
