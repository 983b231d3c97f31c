// Demangled names of functions, cut down for a person to read.
#pragma once
#include <string>

namespace heddle {

// Without its result and its parameters.
std::string functionName(std::string_view signature);
// Nor its scopes and its template's arguments.
std::string unqualifiedName(std::string_view signature);
// The signature if that is short. Otherwise it loses scopes, and then its last template arguments. A digest stands
// for what is left out, so that names which differ still do.
std::string shortSignature(std::string_view signature);

}  // namespace heddle
