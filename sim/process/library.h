// The test library, as another language's tests use it. Their objects live for as long as that language says, so a run
// frees nothing, and their tokens name the test alone.
#pragma once
#include "base/options.h"
#include "heddle/heddle.h"

namespace heddle {

void beginForeignTest(const std::string& name);
// What the test's searches vary, as --vary says it, and so what their tokens' inputs mean. Throws BadInput.
void varyInTest(const std::vector<std::string>& texts);
// Runs, explores or shrinks, as the options' verb says. Throws BadInput.
Report searchAsAsked(const Options& options, const Body& body);

}  // namespace heddle
