// A report in each of its forms. Users' text stays text in all of them.
#pragma once
#include <set>

#include "base/options.h"
#include "base/text.h"
#include "report/causes.h"

namespace heddle {

struct Presentation {
  bool colour = false;
  bool strict = false;
  std::string program;    // as a shell must be given it; empty if there is none to name
  std::string flags;      // that a replay needs besides its token, each with a leading space
  std::string arguments;  // likewise, with a leading " -- "

  std::string replayCommand(const std::string& token, std::string_view verb = "run") const;
  std::string replayCommand(const Finding& finding) const;
};

// Those two fields.
std::string flagsForReplay(const Options& options);
std::string argumentsForReplay(const std::vector<std::string>& arguments);

inline constexpr std::size_t kMostFindingsShown = 20;
// Equal for findings that are printed only once.
std::string shownAs(const Finding& finding);

// As `printable`, and safe in the text and the attributes of XML and HTML.
std::string escapeMarkup(std::string_view text);
std::string whoAndWhat(const Location& location);

std::string toText(const Finding& finding, const Presentation& presentation);
std::string toText(const Family& family, const Presentation& presentation);
// Those of the findings that have not been shown, and for which there is room. They then count as shown.
std::string textOfNew(const std::vector<Finding>& findings, const Presentation& presentation,
                      std::set<std::string>& shown);
std::string summaryText(const Report& report, const Presentation& presentation);
// It leaves out the findings that have been shown.
std::string toText(const Report& report, const Presentation& presentation, std::set<std::string> shown = {});
std::string toJson(const Report& report);
std::string toSarif(const Report& report, const Presentation& presentation);
std::string toJunit(const Report& report, const Presentation& presentation);
std::string toLcov(const Report& report, const Presentation& presentation);
std::string toHtml(const Report& report, const Presentation& presentation);

// Throws BadInput.
Report fromJson(const std::string& text);

}  // namespace heddle
