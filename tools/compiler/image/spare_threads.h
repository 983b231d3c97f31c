// Where a tensor has fewer elements than its program has threads, Triton has several threads load each element, and one
// of them store it. The others' loads race with that store, but nothing comes of their values.
//
// So a load is left out in the threads that have a bit of their index which is both of these:
// - idle: all that the value goes into is done only by threads that lack the bit;
// - irrelevant: neither the address nor the guard depends on it. The thread without the bit then makes the same load,
//   so bounds, unset bytes and races with others are still checked.
#pragma once
#include "syntax/module.h"

namespace heddle::ptx {

void spareRedundantLoads(std::vector<Item>& body);

}  // namespace heddle::ptx
