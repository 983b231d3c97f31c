// The race check: each access against the earlier ones to its bytes, by happens-before.
//
// Like FastTrack (Flanagan and Freund 2009), a cell keeps the last write and only as many reads as it must. Unlike it,
// the reads are a list of stamps and not a vector clock, and the shape of a launch lets two stand for thousands.
#pragma once
#include "check/shortcuts.h"

namespace heddle {

class RaceDetector {
 public:
  RaceDetector(Memory& memory, const Operations& operations, Histories& histories)
      : shadow_(memory.shadow),
        sites_(memory.sites),
        operations_(operations),
        histories_(histories),
        shortcuts_(memory, operations) {}

  // Checks and records an access to valid memory. The races hold until the next call. One pair of accesses is one
  // race, however many bytes they share.
  std::span<const Race> check(const CheckedAccess& checked, bool takesShortcuts);

 private:
  void compare(History& history, const CheckedAccess& checked);
  void record(History& history, const CheckedAccess& checked, bool unset);
  bool isInScope(Stamp earlier, const CheckedAccess& checked) const;
  bool hasLoad(const History& history) const;
  Relation relationOf(Stamp earlier, Use use, const CheckedAccess& checked) const;

  Shadow& shadow_;
  const SiteTable& sites_;
  const Operations& operations_;
  Histories& histories_;
  Shortcuts shortcuts_;
  std::vector<Race> races_;
  std::vector<Stamp> kept_;
};

}  // namespace heddle
