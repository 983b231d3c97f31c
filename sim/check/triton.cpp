#include "check/triton.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace heddle {
namespace {

std::string helpForTritonRace(const Finding& finding) {
  const Location& earlier = finding.locations.front();
  const Location& later = finding.locations.back();
  if (!earlier.block || !later.block || finding.related.empty() || !finding.variable.empty() ||
      std::ranges::any_of(finding.related,
                          [](const Location& own) { return own.label.find(" was launched") != std::string::npos; }))
    return finding.help;
  if (earlier.block != later.block)
    return "programs run in any order, and side by side: give each its own elements, or use tl.atomic_add() and its "
           "kin";
  if (earlier.label == "write" && later.label == "write" && earlier.line == later.line &&
      earlier.column == later.column)
    return "two elements of this store have the same address: mask all but one, or use tl.atomic_add() and its kin";
  return fmt::format(
      "a program's elements are spread over threads that do not wait for each other: put tl.debug_barrier() between "
      "the "
      "{} at line {} and the {} at line {}",
      earlier.label, earlier.line, later.label, later.line);
}

}  // namespace

void putInTritonsWords(Finding& finding) {
  if (finding.locations.empty()) return;
  std::error_code ignored;
  const std::string current = std::filesystem::current_path(ignored) / "";
  for (Location& location : finding.locations) {
    location.isOfProgram = true;
    if (location.file.starts_with(current)) location.file.erase(0, (location.directory = current).size());
  }
  for (Remedy& remedy : finding.remedies) {
    if (remedy.change.starts_with("__sync")) remedy.change = "tl.debug_barrier()";
  }
  std::erase_if(finding.notes, [](const std::string& note) { return note.starts_with("the two threads"); });
  if (finding.kind == Kind::DataRace) finding.help = helpForTritonRace(finding);
  if (finding.kind == Kind::OutOfBounds)
    finding.help = finding.message.find("32 bits") != std::string::npos
                       ? "compute the offset in 64 bits, as with tl.program_id(0).to(tl.int64)"
                       : "give the access a mask that leaves out what lies past the tensor, and check its strides";
  if (finding.kind == Kind::UninitializedRead && finding.help.starts_with("device memory"))
    finding.help = "what torch.empty() gives is undefined: use torch.zeros(), or write it first";
}

}  // namespace heddle
