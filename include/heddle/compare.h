// Holds a kernel to a reference, over generated inputs and schedules.
#pragma once
#include <cmath>
#include <iomanip>
#include <sstream>

#include "rapidcheck.h"

namespace heddle {

// Two floats agree if they differ by no more than `absolute` plus `relative` times the reference's. Integers must be
// equal.
struct Tolerance {
  double relative = 1e-4;
  double absolute = 1e-4;
};

namespace adapter {

template <class T, class Wanted>
bool agrees(T got, Wanted wanted, const Tolerance& tolerance) {
  if constexpr (std::is_integral_v<T>) {
    return got == static_cast<T>(wanted);
  } else {
    const auto own = static_cast<double>(got);
    const auto other = static_cast<double>(wanted);
    return own == other || (std::isnan(own) && std::isnan(other)) ||
           (std::isfinite(other) && std::abs(own - other) <= tolerance.absolute + tolerance.relative * std::abs(other));
  }
}

template <class T, class Wanted>
void checkResult(const Buffer<T>& result, const std::vector<Wanted>& wanted, const Tolerance& tolerance) {
  const std::vector<T> got = result.read();
  std::ostringstream message;
  if (got.size() != wanted.size()) {
    message << "the result has " << got.size() << " elements, and the reference's " << wanted.size();
    return fail(message.str());
  }
  using Shown = std::conditional_t<std::is_integral_v<T>, decltype(T() + 0), double>;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (agrees(got[i], wanted[i], tolerance)) continue;
    message << std::setprecision(9) << "element " << i << " of the result is " << static_cast<Shown>(got[i])
            << ", and the reference gives " << static_cast<Shown>(wanted[i]);
    return failAt(result.get() + i, message.str());
  }
}

}  // namespace adapter

// `kernel` takes a case, launches, and returns a Buffer with its result. `reference` takes the case and returns a
// std::vector. The report is clean, or is that of the smallest case that fails. A wrong result is an exit-status
// finding, at the line and the thread that last wrote its first wrong element.
template <class Case, class Kernel, class Reference>
Report compare(const rc::Gen<Case>& cases, const Kernel& kernel, const Reference& reference, Tolerance tolerance = {}) {
  Report smallest;
  std::uint64_t runs = 0;
  const rc::detail::TestResult result = rc::detail::checkTestable([&] {
    const Case given = *cases;
    const Schedule schedule = *schedules();
    const auto wanted = reference(given);
    const Body body = [&] { adapter::checkResult(kernel(given), wanted, tolerance); };
    ++runs;
    if (run(schedule, body).clean()) return;
    adapter::followWriters(true);
    smallest = run(schedule, body);
    adapter::followWriters(false);
    for (Finding& finding : smallest.findings)
      finding.notes.push_back("the smallest case that fails is " + rc::toString(given) + ", under " +
                              rc::toString(schedule));
    RC_FAIL("a finding");
  });
  adapter::followWriters(false);
  smallest.schedules = runs;
  // The generator has given up, or one of the functions has thrown.
  if (!result.is<rc::detail::SuccessResult>() && smallest.clean()) {
    std::ostringstream text;
    printResultMessage(result, text);
    smallest.refusal = text.str();
  }
  return smallest;
}

}  // namespace heddle
