// The shell's patterns, by which users name kernels, variables and files.
#pragma once
#include <string>

namespace heddle {

bool glob(const std::string& pattern, const std::string& text);
// A kernel goes by its whole signature, or by its name with or without namespaces and template arguments.
bool namesKernel(const std::string& pattern, const std::string& kernel);

}  // namespace heddle
