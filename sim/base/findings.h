// What every layer needs to know about findings.
#pragma once
#include "heddle/report.h"

namespace heddle {

#define HEDDLE_COUNT(enumerator, name, meaning) +1
inline constexpr unsigned kKindCount = 0 HEDDLE_KINDS(HEDDLE_COUNT);
#undef HEDDLE_COUNT
static_assert(kKindCount <= 32, "Location::accepts has a bit for each kind");

std::optional<Kind> kindNamed(std::string_view text);
std::string_view meaningOf(Kind kind);
constexpr bool isHang(Kind kind) { return kind == Kind::Livelock || kind == Kind::Deadlock; }
// Equal for findings of one kind at the same lines.
std::string identityOf(const Finding& finding);
bool fails(const Finding& finding, bool strict);
bool fails(const Report& report, bool strict);

}  // namespace heddle
