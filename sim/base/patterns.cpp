#include "base/patterns.h"

#include <fnmatch.h>

namespace heddle {
namespace {

// Its signature, from its name on. Only the first unnamed namespace goes, since stored patterns may name the others.
std::string bareKernelName(const std::string& kernel) {
  std::string bare = kernel.starts_with("void ") ? kernel.substr(5) : kernel;
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (const std::size_t at = bare.find(kAnonymous); at != std::string::npos) bare.erase(at, kAnonymous.size());
  return bare;
}

}  // namespace

bool glob(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool namesKernel(const std::string& pattern, const std::string& kernel) {
  const std::string bare = bareKernelName(kernel);
  const auto named = [&](const std::string& text) { return glob(pattern, text) || glob("*::" + pattern, text); };
  return glob(pattern, kernel) || named(bare.substr(0, bare.find('('))) ||
         named(bare.substr(0, bare.find_first_of("<(")));
}

}  // namespace heddle
