// The way out when heddle cannot do its job.
#pragma once
#include <stdexcept>
#include <string>

namespace heddle {

inline constexpr int kExitFindings = 66;
inline constexpr int kExitRefused = 125;

// Bad input. The message is one sentence that names the cause.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void printRefusal(std::string_view reason);
// For the simulator, which may be on a kernel's stack and cannot throw: writes the report so far and exits.
[[noreturn]] void refuse(const std::string& reason);
[[noreturn]] inline void refuseCall(const std::string& function) {
  refuse("cannot simulate " + function + "(), which the program calls");
}

}  // namespace heddle
