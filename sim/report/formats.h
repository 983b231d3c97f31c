// A report in each of its forms. Users' text stays text in all of them.
#pragma once
#include "heddle/report.h"

namespace heddle {

// Where a report goes, besides stderr.
struct Outputs {
  std::string json;
  std::string html;
  std::string sarif;
  std::string junit;
};

struct Presentation {
  bool colour = false;
  bool strict = false;
  std::string program;    // as a shell must be given it; empty if there is none to name
  std::string arguments;  // likewise, with a leading " -- "

  std::string replayCommand(const std::string& token, std::string_view verb = "run") const;
};

inline constexpr std::size_t kMostFindingsShown = 20;

// Valid UTF-8, with control characters other than tabs and newlines spelled out.
std::string printable(std::string_view text);
// As `printable`, and safe in the text and the attributes of XML and HTML.
std::string escapeMarkup(std::string_view text);
std::string whoAndWhat(const Location& location);

std::string toText(const Finding& finding, const Presentation& presentation);
std::string summaryText(const Report& report, const Presentation& presentation);
std::string toText(const Report& report, const Presentation& presentation);
std::string toJson(const Report& report);
std::string toSarif(const Report& report, const Presentation& presentation);
std::string toJunit(const Report& report, const Presentation& presentation);
std::string toHtml(const Report& report, const Presentation& presentation);

// These throw BadInput.
Report fromJson(const std::string& text);
// Makes the paths absolute, and checks that they can be written, before any time is spent.
void prepareOutputs(Outputs& outputs);
void writeOutputs(const Report& report, const Outputs& outputs, const Presentation& presentation);

bool stderrWantsColour();
void printToStderr(std::string_view text);

}  // namespace heddle
