#include <fmt/format.h>

#include <regex>
#include <set>

#include "front/compile.h"

namespace heddle {

std::string stubsFor(const std::string& messages) {
  static const std::regex missing(
      "undefined (?:symbol: |reference: |reference to `)"
      "((?:cu(?:blas|dnn|fft|rand|solver|sparse|tensor|pti|[A-Z])|nccl|npp|nv(?:rtc|jpeg|ml|JitLink))\\w*)['\n]");
  std::set<std::string> names;
  for (std::sregex_iterator match(messages.begin(), messages.end(), missing); match != std::sregex_iterator(); ++match)
    names.insert((*match)[1]);
  std::string text = names.empty() ? "" : "void __heddle_sim_refuse_call(const char*);\n";
  for (const std::string& name : names)
    text += fmt::format("void {0}(void) {{ __heddle_sim_refuse_call(\"{0}\"); }}\n", name);
  return text;
}

}  // namespace heddle
