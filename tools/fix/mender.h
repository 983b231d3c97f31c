// Looks for the smallest patch under which a search finds nothing.
//
// It takes one step at a time: the first candidate for a finding that leaves fewer of them. Once none is left, it drops
// each edit that the others make needless. A finding that no candidate ends is set aside, and the rest go on.
#pragma once
#include <functional>
#include <optional>

#include "fix/project.h"

namespace heddle::fix {

class Mender {
 public:
  // Builds the program from these texts, and searches it until it fails. Null if it does not compile.
  using Trial = std::function<std::optional<Report>(const Texts& texts)>;

  // From then on, no trial fails for this finding.
  using SetAside = std::function<void(const Finding&)>;

  Mender(Trial trial, SetAside setAside, const Report& original, Project& project, bool strict)
      : trial_(std::move(trial)),
        setAside_(std::move(setAside)),
        original_(original),
        project_(project),
        strict_(strict) {}

  // Null if nothing works.
  std::optional<Patch> find();
  unsigned trials() const { return trials_; }

 private:
  // What a patch leaves.
  struct Remainder {
    std::vector<Finding> findings;  // the causes among them
    std::array<std::uint64_t, 4> weight{};
  };

  Remainder remainderOf(const Report& report) const;
  // Null if the patch does harm.
  std::optional<Remainder> judge(const Patch& patch);
  bool step(Patch& patch, Remainder& left);

  Trial trial_;
  SetAside setAside_;
  const Report& original_;
  Project& project_;
  const bool strict_;
  unsigned trials_ = 0;
};

}  // namespace heddle::fix
