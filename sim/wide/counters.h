// What a worker counts for --coverage and for probes. The kernel's own arrays get it only if the attempt is kept.
#pragma once
#include <vector>

#include "abi/probes.h"
#include "abi/wide.h"

namespace heddle::wide {

class Counters {
 public:
  void beginAttempt(const WideSource& source, const WideVariant& variant) {
    byImport_.assign(variant.counts || variant.probes ? source.importCount : 0, {});
  }
  void clear() { byImport_.clear(); }

  Bits& line(SiteWord array, std::uint64_t index) { return grownTo(byImport_[array.index].lines, index); }
  Peaks& peaks(SiteWord array, std::uint64_t index) { return grownTo(byImport_[array.index].peaks, index); }

  void addTo(const WideSource& source) const {
    for (std::size_t import = 0; import < byImport_.size(); ++import) {
      void* array = const_cast<void*>(source.imports[import]);
      const auto& [lines, peaks] = byImport_[import];
      for (std::size_t i = 0; i < lines.size(); ++i) static_cast<Bits*>(array)[i] += lines[i];
      for (std::size_t i = 0; i < peaks.size(); ++i) static_cast<Peaks*>(array)[i].add(peaks[i]);
    }
  }

 private:
  // An import is an array of the one or the other.
  struct Array {
    std::vector<Bits> lines;
    std::vector<Peaks> peaks;
  };
  template <class T>
  static T& grownTo(std::vector<T>& all, std::uint64_t index) {
    if (all.size() <= index) all.resize(index + 1);
    return all[index];
  }

  std::vector<Array> byImport_;
};

}  // namespace heddle::wide
