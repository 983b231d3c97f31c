// What every layer needs to know about findings.
#pragma once
#include "heddle/report.h"

namespace heddle {

#define HEDDLE_COUNT(...) +1
inline constexpr unsigned kKindCount = 0 HEDDLE_KINDS(HEDDLE_COUNT);
#undef HEDDLE_COUNT
static_assert(kKindCount <= 32, "Location::accepts has a bit for each kind");

std::optional<Kind> kindNamed(std::string_view text);
std::string_view meaningOf(Kind kind);
std::string_view guidanceFor(Kind kind);
constexpr bool isHang(Kind kind) { return kind == Kind::Livelock || kind == Kind::Deadlock; }
// Equal for findings of one kind at the same lines.
std::string identityOf(const Finding& finding);
// A short digest of that.
std::string idOf(const Finding& finding);
// Such as "line 12", with the file's name unless that is the finding's only file.
std::string lineText(const SourceLine& place, const Finding& finding);
// Such as "put a __syncthreads() before line 12".
std::string adviceFor(const Remedy& remedy, const Finding& finding);
void addCounts(std::map<std::string, FileCounts>& sum, const std::map<std::string, FileCounts>& more);
bool fails(const Finding& finding, bool strict);
bool fails(const Report& report, bool strict);

}  // namespace heddle
