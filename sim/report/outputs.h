// The files that a report is written to.
#pragma once
#include "base/options.h"
#include "report/formats.h"

namespace heddle {

class ReportFiles {
 public:
  ReportFiles() = default;
  // Throws BadInput if one cannot be written, or would replace a source, a program or one of the inputs.
  ReportFiles(Outputs outputs, const std::vector<std::string>& inputs);

  // Leaves a report that is no pass in each regular file, to stand if nothing better is written. Throws BadInput.
  void writeRefusal(const std::string& reason) const;
  // As that, and prints the reason. Returns 125.
  int deliverRefusal(const std::string& reason) const;
  // Prints the text, writes the files, and returns 66, 125, or 0 if the verdict is neither.
  int deliver(const Report& report, const Presentation& presentation, std::string_view text) const;

 private:
  void write(const Report& report, const Presentation& presentation, bool onlyRegular) const;

  Outputs paths_;  // absolute
};

inline constexpr const char* kNotFinished = "heddle was stopped before it could finish";

}  // namespace heddle
