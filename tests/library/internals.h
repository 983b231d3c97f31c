// Makes the simulator take paths at once that it otherwise takes only in very large runs.
#pragma once

void restartTimesAtEveryChance();
void packShadowAtEveryChance(bool always);
