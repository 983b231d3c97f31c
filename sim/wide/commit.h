// What an attempt leaves of a page, once its workers have stopped. Pages are independent of each other.
#pragma once
#include "order/operations.h"
#include "wide/regions.h"

namespace heddle::wide {

// Whether the accesses of two workers may race.
bool workersConflict(const OpenPage& open);
void markWrittenAsSet(const OpenPage& open);
// Leaves the same traces for any number of workers. The launch's blocks have a chunk of time each, from `first` on.
// A read of bytes that the launch also writes needs none, unless `keepsReads`: to a block that stores the same value,
// only the read is an error.
void leaveTraces(const OpenPage& open, Time first, const Operation& launch, const Operations& operations,
                 bool keepsReads);

}  // namespace heddle::wide
