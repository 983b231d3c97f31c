// Turns the host's return addresses into source lines, with libbacktrace.
#pragma once
#include "heddle/report.h"

namespace heddle {

void resolveHostLines(Finding& finding);

}  // namespace heddle
