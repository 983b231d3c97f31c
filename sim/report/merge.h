// Adds reports up. The order in which they are added does not matter.
#pragma once
#include <map>

#include "base/findings.h"

namespace heddle {

class Merger {
 public:
  void add(Report other);
  // A run that did not finish becomes the refusal, unless a finding fails the report anyway.
  Report finish(bool strict) const;
  // The bytes of the distinct outcomes.
  std::size_t outputKept() const { return outputKept_; }

  Report report;

 private:
  std::map<std::string, std::size_t> findings_;
  std::map<std::string, std::size_t> accepted_;
  std::multimap<std::uint64_t, std::size_t> outcomes_;  // by digest
  std::size_t outputKept_ = 0;
};

// Adds up whole reports, and accounts for the shards of their searches. Throws BadInput if two hold the same shard.
Report mergeReports(std::vector<Report> reports, bool strict);

// Drops the names that the sorted list lacks.
void keepCommon(std::vector<std::string>& names, const std::vector<std::string>& sorted);

}  // namespace heddle
