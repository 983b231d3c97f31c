// An allocation's pages, by number. Each exists from when it is first needed.
#pragma once
#include <optional>
#include <vector>

#include "memory/pages.h"

namespace heddle {

class PageTable {
 public:
  // Once there is a slot, threads may come to different ones side by side. The allocation has `count` pages.
  std::optional<Page>& slotOf(std::uint32_t number, std::uint32_t count) {
    if (runs_.empty()) runs_.resize((count + kRun - 1) / kRun);
    Run& run = runs_[number / kRun];
    if (run.empty()) run.resize(std::min(kRun, count - number / kRun * kRun));
    return run[number % kRun];
  }
  void makeSlots(std::uint32_t first, std::uint32_t end, std::uint32_t count) {
    for (std::uint32_t number = roundDown(first, kRun); number < end; number += kRun) slotOf(number, count);
  }
  void clear() { runs_ = std::vector<Run>(); }

  template <class Visit>
  void forEach(Visit visit) {
    for (std::uint32_t i = 0; i < runs_.size(); ++i) {
      for (std::uint32_t j = 0; j < runs_[i].size(); ++j) {
        if (std::optional<Page>& page = runs_[i][j]) visit(i * kRun + j, *page);
      }
    }
  }

 private:
  static constexpr std::uint32_t kRun = 512;
  using Run = std::vector<std::optional<Page>>;
  std::vector<Run> runs_;
};

}  // namespace heddle
