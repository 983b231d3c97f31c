#include "runtime/device.h"

// Times otherwise start over only after 2^30 of them.
void restartTimesAtEveryChance() { heddle::Device::instance().restartTimesAt = 0; }
