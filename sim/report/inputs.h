// What a report says of the inputs that a search has varied.
#pragma once
#include "heddle/report.h"

namespace heddle {

// For each name, such as "at n = 384, 768 and 1152; not at 383 or 385". The other names have their smallest values.
std::vector<std::string> extentOf(const Finding& finding, const std::vector<Inputs>& ran);
// Which have run, and which of the device's lines none has reached.
std::string inputsText(const Report& report);

}  // namespace heddle
