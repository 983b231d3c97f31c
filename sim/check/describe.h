// Puts sites, threads and values into the words of a finding.
#pragma once
#include "base/host_stack.h"
#include "base/log.h"
#include "base/words.h"
#include "exec/launch.h"
#include "order/operations.h"

namespace heddle {

// The innermost frame that is the user's own, or the innermost of all if none is.
const Frame* userFrame(const Frame* frame, const CallFrame* calls = nullptr);

Location locate(const Frame* frame, std::string label, const CallFrame* calls = nullptr);
Location locate(const Site& site, std::string label, const Thread& thread);
Location locate(const Recurrence& recurrence, std::string label, const LaunchSpec& spec);
Location locate(const HostStack& stack, std::string label);

// The accesses that decide whether this site is reached, and with which address; and the site as one of those.
Log::Accesses sourcesOf(const Site& site, const Launch& launch);
Log::Accesses asSource(const Site& site, const Launch& launch);

// A finding of the running launch, at one site.
Finding findingAt(const Launch& launch, const Site& site, std::string message, std::string label);
// The same, with a place that it cites first.
Finding findingAt(const Launch& launch, const Site& site, std::string message, std::string label, Location earlier);

// Adds such an error to the log, and returns its index. With `mayFollowRace`, a race of that site may explain it.
std::uint32_t reportAt(Log& log, const Launch& launch, Kind kind, const Site& site, const std::string& message,
                       const char* label, const char* help, bool mayFollowRace = false);
// What the block's threads do from now on may be the result of this finding.
void blameFrom(Block& block, std::uint32_t finding);

std::string describeValue(const Site& site, const void* bytes, std::uint32_t size,
                          std::optional<Type> declared = std::nullopt);
// Such as "<<<(4, 2), 256, 1024>>>".
std::string describeShape(const Operation& launch);
Location locateLaunch(const Operation& launch, bool namesKernel);
std::string describeAction(const Site& site);
// What ends an asynchronous access.
std::string describeWait(const Site& site);
std::string describeRanks(std::vector<std::uint32_t> ranks, std::string_view noun = "thread");

// The declaration may be null.
std::string describeLocal(const Site* declaration);

}  // namespace heddle
