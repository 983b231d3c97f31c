// What the heddle command tells the processes that it starts: libheddle inside a program, and the compiler's passes.
#pragma once
#include <string_view>

namespace heddle {

// The verb, the program as the user named it, and the options, as shell words.
inline constexpr const char* kCommandVariable = "HEDDLE_COMMAND";
// The program that stands in for a command which heddle did not build, and starts it.
inline constexpr const char* kLauncher = "heddle-launcher";
// The file in which the launcher tells that command's processes what to do.
inline constexpr const char* kBriefingVariable = "HEDDLE_BRIEFING";
// Set by pytest's plugin, which may come before libheddle: its process, and the descriptor of its real stderr.
inline constexpr const char* kTestsVariable = "HEDDLE_TESTS";
// Has the loader bind every library's symbols at the start, so that the runs of a search do not each bind them again.
inline constexpr const char* kBindingVariable = "LD_BIND_NOW";
inline constexpr std::string_view kBindingValue = "heddle";

// The name of an object's module table, for both passes.
inline constexpr const char* kModuleVariable = "HEDDLE_MODULE";
// As shell words: the file in which clang lists the headers, the prefix of heddle's own, and the flags that count as
// code.
inline constexpr const char* kSourcesVariable = "HEDDLE_SOURCES";
// The section in which the front end's plugin puts the host functions that device code calls.
inline constexpr const char* kHostOnlySection = ".heddle.host";
// Assembly for the host's pass to add to its object; see front/recipe.h.
inline constexpr const char* kRecipeVariable = "HEDDLE_RECIPE";

}  // namespace heddle
