// What an attempt leaves of a page, once its workers have stopped. Pages are independent of each other.
#pragma once
#include "order/operations.h"
#include "wide/job.h"
#include "wide/regions.h"

namespace heddle::wide {

// How two workers have used a page in ways that conflict. A bet has left no marks that could tell the bytes.
enum class Clash : std::uint8_t { None, OfBets, OfBytes };

Clash clashOfWorkers(const OpenPage& open);
void markWrittenAsSet(const OpenPage& open);
// The same traces for any number of workers. To whoever stores the same value as the launch, only its read is an error.
// So a read of bytes that it also writes needs none only after the write, or if the write's site tells of it. With
// `keepsReads`, for the launch's own blocks, all stay.
void findTraces(const OpenPage& open, const Job& job, bool keepsReads, LeftTraces& left);
// The same where an access log has made them.
void takeLoggedTraces(const OpenPage& open, LeftTraces& left);
void addTraces(Page& page, const LeftTraces& left, Time first, const Operation& launch, const Operations& operations);

}  // namespace heddle::wide
