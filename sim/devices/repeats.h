// Launches that need not run, because one just like them has.
//
// Under a fixed schedule, a launch is a function of its key and of the pages that it touches. It comes to a page only
// by what it has read so far, so if the recorded pages are all as they were, it touches no other. A launch that asks
// for anything else, such as the time, is not recorded. Pointers to shared and local memory differ from one launch to
// the next, so one that changes bytes must have left the same ones twice.
//
// Most launches never come again. So a key's first launch is only noted, unless its kernel is long and it changes
// nothing, and one whose pages keep differing is recorded less and less often.
#pragma once
#include <list>

#include "memory/page_record.h"
#include "wide/division.h"

namespace heddle {

struct RecordedLaunch {
  std::shared_ptr<PageRecord> pages = std::make_shared<PageRecord>();
  bool isConfirmed = false;
  bool ranScalar = false;
  std::optional<wide::Doubt> wideFailure;
  std::uint64_t steps = 0;
  std::uint64_t wideSteps = 0;
  std::uint64_t nanoseconds = 0;
  std::map<std::uint32_t, std::uint64_t> counts;  // by finding
  std::uint64_t caller = 0;                       // the digest of its stack, on which findings may depend
  std::vector<std::string> output;
};

class Repeats {
 public:
  // What a key's launch is to do. With neither, it just runs.
  struct Verdict {
    const Kernel* kernel = nullptr;
    RecordedLaunch* repeats = nullptr;
    RecordedLaunch* confirms = nullptr;
    bool records = false;
    bool isFirst = false;     // of its key
    std::uint64_t steps = 0;  // of the key's last launch
  };

  Verdict consider(const Fingerprint& key, const Kernel* kernel, const std::function<bool(RecordedLaunch&)>& holds);
  // A launch has run, and has taken so many steps. The record is null unless one was asked for, and could be made.
  void note(const Fingerprint& key, const Verdict& verdict, std::uint64_t steps, RecordedLaunch* record);

  // The same for a library's result, whose key covers all that it is made of. Null unless it has been kept.
  const std::vector<unsigned char>* resultOf(const Fingerprint& key) const;
  void noteResult(const Fingerprint& key, const std::vector<unsigned char>& result);

  // Records may take this many bytes.
  std::uint64_t allowance = 0;

 private:
  struct Known {
    std::uint64_t steps = 0;
    unsigned misses = 0;  // in a row
    unsigned toSkip = 0;
    std::list<RecordedLaunch> records;
  };

  // False if there is no room even with all else forgotten.
  bool makeRoom(std::uint64_t size);

  std::map<Fingerprint, Known> launches_;
  std::map<const Kernel*, std::uint64_t> lastSteps_;
  std::map<Fingerprint, std::vector<unsigned char>> results_;
  std::uint64_t size_ = 0;
};

}  // namespace heddle
