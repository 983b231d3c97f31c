#include "internals.h"

#include "runtime/device.h"

void restartTimesAtEveryChance() { heddle::Device::instance().restartTimesAt = 0; }
void packShadowAtEveryChance(bool always) { heddle::Device::instance().shadow.collectsAlways = always; }
