// The functions of include/heddle/heddle.h.
#include "process/library.h"

#include <fmt/ranges.h>

#include <ostream>

#include "base/digest.h"
#include "base/refusal.h"
#include "base/words.h"
#include "check/writers.h"
#include "process/in_place_runner.h"
#include "process/running_test.h"
#include "process/session.h"
#include "search/search.h"

namespace heddle {
namespace {

// The inputs of a token, for as long as it lives.
class InputsOfToken {
 public:
  explicit InputsOfToken(const Token& token) {
    const std::uint64_t number = token.identity.seed - 1;
    if (!test.domain.empty() && number < test.domain.volume())
      test.inputs = test.domain.inputsAt(test.domain.pointNumbered(number));
  }
  InputsOfToken(const InputsOfToken&) = delete;
  InputsOfToken& operator=(const InputsOfToken&) = delete;
  ~InputsOfToken() { test.inputs.clear(); }
};

bool wantsTimelines() { return !session().invocation().options.outputs.html.empty(); }

// For a Search or a Schedule.
Machine machineFor(const auto& wanted) {
  const Machine& given = session().invocation().options.machine;
  const std::vector<const char*> names = gpuNames();
  const auto named = std::ranges::find_if(names, [&](const char* name) { return wanted.gpu == name; });
  if (!wanted.gpu.empty() && named == names.end())
    throw BadInput(fmt::format("the GPU must be one of {}, not '{}'", fmt::join(names, ", "), wanted.gpu));
  const Machine machine{.lockstep = wanted.warps == Warps::Lockstep,
                        .devices = wanted.devices,
                        .weak = wanted.memoryModel == MemoryModel::Weak,
                        .card = wanted.gpu.empty() ? given.card : static_cast<std::uint32_t>(named - names.begin()),
                        .leaks = wanted.leaks || given.leaks};
  if (!machine.isValid()) throw BadInput("there must be from 1 to 32 devices");
  return machine;
}

Report runOnce(const Plan& plan, const Body& body) {
  Tally tally = newTally();
  tally.add(InPlaceRunner(body).run({.plan = plan, .checks = {.timelines = wantsTimelines()}}), plan, 0, true);
  return tally.finish();
}

Report replay(const Token& token, const Body& body) {
  const InputsOfToken inputs(token);
  Report report = runOnce(token.plan, body);
  judgeReplay(token, report, isStrict());
  return report;
}

Token tokenForThisTest(const std::string& text) {
  Token token = decodeToken(text);
  requireIdentity(token, testIdentity());
  return token;
}

Report shrinkInPlace(const Token& token, const Body& body, bool timelines) {
  const InputsOfToken inputs(token);
  InPlaceRunner runner(body);
  Tally tally = newTally();
  return shrink(token, runner, tally, timelines);
}

Report exploreInPlace(const Options& options, const Body& body) {
  InPlaceRunner runner(body);
  Tally tally = newTally();
  Report report = explore(Exploration{options, runner, tally, {}});
  report.unreached.clear();  // most are other tests'
  return report;
}

void addFailure(std::uint64_t place, const std::function<Finding()>& describe) {
  if (test.run == nullptr) throw BadInput("heddle::fail belongs inside the body of heddle::run or heddle::explore");
  test.run->log.add({Kind::ExitStatus, Severity::Error, {place}}, describe);
}

// Replays the program's token, or shrinks it.
std::optional<Report> followToken(const Body& body) {
  const Token* token = tokenOfProgram();
  if (token == nullptr) return std::nullopt;
  Report report = replay(*token, body);
  if (session().invocation().shrinksTest && fails(report, isStrict()) && report.refusal.empty())
    report = shrinkInPlace(*token, body, wantsTimelines());
  session().noteTestReplayed(report);
  return report;
}

}  // namespace

Report run(const Schedule& schedule, const Body& body) {
  if (!schedule.replay.empty()) return observed(replay(tokenForThisTest(schedule.replay), body));
  Machine machine = machineFor(schedule);
  machine.engine = static_cast<std::uint32_t>(schedule.engine);
  shareSeedWithWarps(machine, schedule.seed);
  const Plan plan = schedule.seed ? Plan{machine, kRandom, {*schedule.seed}} : Plan{machine};
  // With its seed, a property must come to its input by the same runs. It tries others too, for which a token promises
  // nothing.
  const Token* token = tokenOfProgram();
  if (token != nullptr && (token->identity.seed == 0 || token->plan == plan || token->plan.strategy == kScript)) {
    Report replayed = followToken(body).value();
    return replayed.refusal.clear(), observed(std::move(replayed));
  }
  return observed(runOnce(plan, body));
}

Report explore(const Search& search, const Body& body) {
  if (search.depth == 0 || search.multiprocessors > 128)
    throw BadInput("a search needs a depth of at least 1, and at most 128 multiprocessors");
  Options options{.verb = kExplore,
                  .machine = machineFor(search),
                  .seed = search.seed,
                  .varied = search.vary,
                  .deterministic = search.deterministic,
                  .strategy = std::array{"random", "pct", "exhaustive"}.at(static_cast<unsigned>(search.strategy)),
                  .depth = search.depth,
                  .preemptions = search.preemptions,
                  .failFast = search.failFast};
  if (search.memoryModel != MemoryModel::Usual) options.given.emplace_back("--memory-model");
  if (search.schedules != 0) options.schedules = search.schedules;
  if (search.multiprocessors != 0) options.machine.multiprocessors = search.multiprocessors;
  if (search.maxSteps != 0) {
    options.machine.maxSteps = std::min(search.maxSteps, std::uint64_t{1} << 60);
    options.given.emplace_back("--max-steps");
  }
  options.outputs.html = session().invocation().options.outputs.html;
  varyInTest(search.vary);
  options.requireStrategyFitsInputs();
  return observed(exploreInPlace(options, body));
}

Report shrink(const std::string& token, const Body& body) {
  return shrinkInPlace(tokenForThisTest(token), body, false);
}

void fail(const std::string& message, const std::string& file, unsigned line) {
  addFailure(mixText(line, file.empty() ? message : file), [&] {
    Finding finding{.message = message};
    if (!file.empty()) finding.locations.push_back({{.file = file, .line = line}, "checked here"});
    return finding;
  });
}

void failAt(const void* element, const std::string& message) {
  addFailure(0, [&] {
    Finding finding{.message = message};
    if (const Writers* writers = test.run->writers()) writers->cite(addressOf(element), finding);
    return finding;
  });
}

std::string variedWord(const std::string& name) {
  const auto named = std::ranges::find(test.inputs, name, &Inputs::value_type::first);
  if (named == test.inputs.end()) throw BadInput(fmt::format("no search that is running varies '{}'", name));
  return named->second;
}

std::int64_t varied(const std::string& name) {
  if (const std::optional<std::int64_t> value = numberIn<std::int64_t>(variedWord(name))) return *value;
  throw BadInput(
      fmt::format("'{}' is '{}', which is no whole number; heddle::variedWord gives it", name, variedWord(name)));
}

void varyInTest(const std::vector<std::string>& texts) {
  test.domain = Domain(texts);
  if (!test.domain.volume()) throw BadInput("a test can vary fewer than 2^63 inputs in all");
}

void beginForeignTest(const std::string& name) { test = {.name = name, .isForeign = true}; }

Report searchAsAsked(const Options& options, const Body& body) {
  test.keepsObjects = true;
  if (options.verb == kShrink) return shrink(options.replay, body);
  if (!options.replay.empty()) return replay(tokenForThisTest(options.replay), body);
  if (options.verb == kRun)
    return runOnce(options.seed ? Plan{options.machine, kRandom, {*options.seed}} : Plan{options.machine}, body);
  if (options.strategy != kExhaustive) samplingStrategy(options.strategy);
  return exploreInPlace(options, body);
}

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  if (!schedule.replay.empty()) return out << "replay " << schedule.replay;
  out << (schedule.seed ? "seed " + std::to_string(*schedule.seed) : "the fast schedule");
  if (schedule.memoryModel == MemoryModel::Weak) out << ", under weak memory";
  return out << (schedule.warps == Warps::Lockstep ? ", in lockstep" : "");
}

namespace adapter {

void install() { session().lendToTests(); }

void beginTest(const std::string& name, const std::string& rerunArguments) {
  test.name = name;
  test.arguments = rerunArguments;
}

Report endTest() {
  test = {};
  return session().takeFindings();
}

bool isFailure(const Finding& finding) { return fails(finding, isStrict()); }

Report exploreOrReplay(const Search& search, const Body& body) {
  varyInTest(search.vary);
  std::optional<Report> replayed = followToken(body);
  return replayed ? std::move(*replayed) : explore(search, body);
}

std::string describe(const Finding& finding) { return describe(finding, {}); }

std::string describe(const Finding& finding, const Report& report) {
  Presentation presentation = session().invocation().presentation;
  presentation.colour = false;
  if (!test.arguments.empty()) presentation.arguments = argumentsForReplay({test.arguments});
  for (const Family& family : familiesOf(report.findings)) {
    if (family.head.id == finding.id) return toText(family, presentation);
  }
  return toText(finding, presentation);
}

void record(const Report& report) {
  std::vector<Finding> findings = report.findings;
  for (Finding& finding : findings) {
    finding.arguments = test.arguments;
    finding.isSought = false;
  }
  session().noteTestFindings(std::move(findings));
}

void observe(std::function<void(const Report&)> observer) { observerOfRuns() = std::move(observer); }

std::uint64_t shareSeeds(std::uint64_t (*current)()) {
  seedOfProperty = current;
  const std::optional<Token>& token = session().invocation().testToken;
  return token ? token->identity.seed : 0;
}

void suspect(const Report& report) {
  if (fails(report, isStrict())) test.suspect = report;
}

void recordSuspect() { record(std::exchange(test.suspect, {})); }

void followWriters(bool follows) { test.followsWriters = follows; }

std::int64_t drawSize(const Size& size, std::uint64_t draw) { return test.sizes.draw(size, draw); }

std::vector<std::pair<std::int64_t, std::uint64_t>> smallerSizes(const Size& size, std::int64_t value,
                                                                 std::uint64_t lastStride) {
  return test.sizes.smaller(size, value, lastStride);
}

}  // namespace adapter
}  // namespace heddle
