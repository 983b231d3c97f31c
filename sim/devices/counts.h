// Reads the counters of the device's lines and branches.
#pragma once
#include "abi/outline.h"
#include "heddle/report.h"

namespace heddle {

// By each file's whole path. The counters start again from 0.
std::map<std::string, FileCounts> takeCounts(const std::vector<const Outline*>& outlines);

}  // namespace heddle
