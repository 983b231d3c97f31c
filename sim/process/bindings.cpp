// The functions that the launcher and the Python package call. A text that one returns lasts until the next call.
#include <fmt/format.h>

#include "base/refusal.h"
#include "base/script_stack.h"
#include "base/words.h"
#include "process/library.h"
#include "process/session.h"

using namespace heddle;

namespace {

Report& lastReport() {
  static auto& only = *new Report;
  return only;
}

const char* kept(std::string text) {
  static auto& last = *new std::string;
  return (last = std::move(text)).c_str();
}

// What ends a search from within its body.
struct Abandoned {};

}  // namespace

extern "C" {

int heddle_run_command(int count, char** arguments) { return session().runCommand({arguments, arguments + count}); }

void heddle_lend_to_tests(int errors) {
  session().lendToTests();
  session().refuseTo(errors);
}
void heddle_follow_interpreter(const Interpreter* interpreter) { followInterpreter(interpreter); }

std::uintptr_t heddle_add_line(const char* file, const char* directory, const char* function, unsigned line) {
  return addScriptLine({file, directory, function, line});
}

void heddle_begin_test(const char* name) { beginForeignTest(name); }
void heddle_fail(const char* message, const char* file, unsigned line) { fail(message, file, line); }
void heddle_fail_at(const void* element, const char* message) { failAt(element, message); }
void heddle_follow_writers(bool follows) { adapter::followWriters(follows); }
// Null if no search that is running varies it.
const char* heddle_varied(const char* name) try { return kept(variedWord(name)); } catch (const BadInput&) {
  return nullptr;
}

// These two leave a report, and give it as JSON. The body returns 0 to go on. Bad input gives a refusal.
const char* heddle_take_findings() { return kept(toJson(lastReport() = session().takeFindings(false))); }
const char* heddle_search(int verb, const char* words, const char* varied, int (*body)()) {
  try {
    const Options& ofCommand = session().invocation().options;
    Options options{.verb = static_cast<Verb>(verb), .machine = ofCommand.machine};
    options.varied = splitWords(varied);
    parseOptions(options, splitWords(words), false);
    varyInTest(options.varied);
    lastReport() = searchAsAsked(options, [&] {
      if (body() != 0) throw Abandoned();
    });
  } catch (const BadInput& error) {
    lastReport() = {.refusal = error.what()};
  } catch (const Abandoned&) {
    lastReport() = {};
  }
  return kept(toJson(lastReport()));
}

// Of the last report: a finding, with those that stand under it. A test's token needs a command that only the caller
// knows.
const char* heddle_describe(const char* id, bool withReplay) {
  Report report = lastReport();
  for (Finding& finding : report.findings) finding.replay.resize(withReplay ? finding.replay.size() : 0);
  const auto own = std::ranges::find(report.findings, id, &Finding::id);
  return kept(own != report.findings.end() ? adapter::describe(*own, report) : "");
}
bool heddle_is_strict() { return session().invocation().options.strict; }
// The last report has failed a test, and goes into the program's own.
void heddle_record() { adapter::record(lastReport()); }
}
