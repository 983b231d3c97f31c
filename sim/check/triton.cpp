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
  if (finding.message.starts_with("data that was released"))
    return "give the atomic that waits sem=\"acquire\", and put a tl.debug_barrier() before the one that releases";
  if (finding.message.starts_with("unordered stores of the same"))
    return "this is harmless while the values agree; to be safe, give each element to one program, and mask the rest";
  if (earlier.block != later.block)
    return "programs run in any order, and side by side: give each its own elements, or use tl.atomic_add() and its "
           "kin";
  if (earlier.label == "write" && later.label == "write" && earlier.line == later.line &&
      earlier.column == later.column)
    return "two elements of this store have the same address: mask all but one, or use tl.atomic_add() and its kin";
  return fmt::format(
      "a program's elements are spread over warps that do not wait for each other: put a tl.debug_barrier() between "
      "lines {} and {}",
      std::min(earlier.line, later.line), std::max(earlier.line, later.line));
}

}  // namespace

void putInTritonsWords(Finding& finding, unsigned blocksOfProgram) {
  if (finding.locations.empty()) return;
  std::error_code ignored;
  const std::string current = std::filesystem::current_path(ignored) / "";
  for (Location& location : finding.locations) {
    location.isOfProgram = true;
    if (location.block) location.block->front() /= blocksOfProgram;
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
