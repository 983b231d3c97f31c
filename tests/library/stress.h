// Makes the simulator take paths at once that it otherwise takes only rarely.
#pragma once
#include "base/options.h"

// Takes a set of heddle::Stress bits, for as long as it lives.
struct Stressed {
  explicit Stressed(unsigned stress) { __heddle_sim_stress(stress); }
  Stressed(const Stressed&) = delete;
  Stressed& operator=(const Stressed&) = delete;
  ~Stressed() { __heddle_sim_stress(0); }
};
