// Finds the landmarks of abi/outline.h, before the function is changed.
#pragma once
#include "abi/outline.h"
#include "instrument/body.h"

namespace heddle::lower {

std::vector<Landmark> findLandmarks(Body& body);

}  // namespace heddle::lower
