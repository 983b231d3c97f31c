// Reads the counters of the device's lines and branches, and its probes.
#pragma once
#include "abi/outline.h"
#include "check/observations.h"
#include "exec/launch_spec.h"

namespace heddle {

// By each file's whole path. The counters start again from 0.
std::map<std::string, FileCounts> takeCounts(const std::vector<const Outline*>& outlines);
// So do the probes.
void takeReadings(const std::vector<const Outline*>& outlines, Readings& readings);
// Holds a launch's shape against a warp's size, one block, and the device's limits.
void probeShape(const LaunchSpec& spec, Readings& readings);

}  // namespace heddle
