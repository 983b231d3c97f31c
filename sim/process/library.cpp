// include/heddle/heddle.h: runs in this process, with the device reset in place between them.
#include "process/library.h"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <cstring>
#include <ostream>

#include "api/api.h"
#include "base/digest.h"
#include "base/refusal.h"
#include "base/words.h"
#include "check/writers.h"
#include "process/drawn_sizes.h"
#include "process/session.h"
#include "search/search.h"

namespace heddle {
namespace {

// The test that is running. The library's functions are free ones, so it cannot be passed to them.
struct Test {
  std::string name;
  std::string arguments;
  Run* run = nullptr;  // while a body runs
  Report suspect;
  bool isForeign = false;     // its tokens name it alone
  bool keepsObjects = false;  // from one run to the next
  bool followsWriters = false;
  Domain domain;  // of its last search
  Inputs inputs;  // of the running body, or of a token that is being followed
  DrawnSizes sizes;
} test;

// It is set before main(), perhaps before this file's own variables are.
std::function<void(const Report&)>& observer() {
  static std::function<void(const Report&)> only;
  return only;
}

// As `observer` is, it is set before main().
std::uint64_t (*seedOfProperty)() = nullptr;

// A token holds varied inputs as their number, where it would hold a property's seed.
Identity identityWith(const Inputs& inputs) {
  const std::optional<Point> point = inputs.empty() ? std::nullopt : test.domain.pointOf(inputs);
  return {test.isForeign ? 0 : session().invocation().identity.program,
          static_cast<std::uint16_t>(mixText(0, test.name) | kFirstTestInput),
          point                       ? test.domain.numberOf(*point) + 1
          : seedOfProperty != nullptr ? seedOfProperty()
                                      : 0};
}

Identity testIdentity() { return identityWith({}); }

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

bool isStrict() { return session().invocation().options.strict; }

bool wantsTimelines() { return !session().invocation().options.outputs.html.empty(); }

Tally newTally() {
  Tally tally(testIdentity(), session().invocation().suppressions, isStrict());
  tally.identityWith = identityWith;
  return tally;
}

// The token that the program was given, if it is for this test.
const Token* tokenOfProgram() {
  const std::optional<Token>& token = session().invocation().testToken;
  return token && token->identity.input == testIdentity().input ? &*token : nullptr;
}

Report observed(Report report) {
  if (observer()) observer()(report);
  return report;
}

// A fresh device for as long as it lives. Allocations and handles from outside stay valid.
class DeviceScope {
 public:
  DeviceScope(Device& device, Run& run) : device_(device), outer_(*device.follow(run)) {
    recover(device);
    device.execution().nanoseconds = 0;
    test.run = &run;
    if (test.keepsObjects) return;
    device.allocations().openScope();
    device.modules().resetVariables();
    hostThread().device = 0;
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    test.run = nullptr;
    device_.drain();
    if (!test.keepsObjects && std::uncaught_exceptions() == 0) reportLeaks(device_, true);
    device_.noteResults();
    device_.follow(outer_);
    if (test.keepsObjects) {
      recover(device_);
      return;
    }
    device_.allocations().closeScope();
    device_.execution() = outerExecution_;
    device_.memory().origins.numbering = outerNumbering_;
    hostThread().lastError = outerError_;
    hostThread().device = outerDevice_;
    hostThread().contexts = outerContexts_;
  }

 private:
  Device& device_;
  RunContext& outer_;
  const Execution outerExecution_ = device_.execution();
  const Origins::Numbering outerNumbering_ = device_.memory().origins.numbering;
  const std::uint32_t outerDevice_ = hostThread().device;
  const std::vector<Address> outerContexts_ = hostThread().contexts;
  const cudaError_t outerError_ = hostThread().lastError;
};

class InPlaceRunner : public Runner {
 public:
  explicit InPlaceRunner(const Body& body) : body_(body) {
    if (test.run != nullptr) throw BadInput("heddle::run, explore and shrink cannot be nested");
    device_.drain();
    device_.allocations().forEachLive([&](const Allocation& allocation) {
      if ((allocation.variable != nullptr && !test.keepsObjects) || allocation.kind == MemoryKind::Reserved) return;
      const unsigned char* bytes = bytesAt(allocation.base);
      outside_.emplace_back(allocation.base, std::vector(bytes, bytes + allocation.size));
    });
  }

  void start(const Request& request) override { request_ = request; }

  RunResult finishOldest() override {
    for (const auto& [address, bytes] : outside_) {
      if (device_.allocations().holding(address) != nullptr) std::memcpy(bytesAt(address), bytes.data(), bytes.size());
    }
    const Inputs outer = request_.inputs.empty() ? test.inputs : std::exchange(test.inputs, request_.inputs);
    request_.followsWriters = test.followsWriters;
    request_.checks.probes = request_.checks.probes || test.sizes.wantsToLearn();
    if (request_.checks.probes) session().takeCountsOfTest();
    Run run(request_, device_);
    run.keepsOutput = true;
    session().watchOver(run);
    std::exception_ptr thrown;
    {
      const DeviceScope scope(device_, run);
      try {
        body_();
      } catch (const abi::__forced_unwind&) {
        throw;
      } catch (...) {
        thrown = std::current_exception();
      }
    }
    RunResult result = run.conclude();
    result.output = std::move(run.output);
    session().noteTestLaunches(result.launches);
    result.inputs = std::exchange(test.inputs, outer);
    if (request_.checks.probes) result.counts = session().takeCountsOfTest();
    if (test.sizes.wantsToLearn()) test.sizes.learn(result);
    // After a hang or a fault the results are wrong as a matter of course.
    for (Finding& finding : result.findings) {
      if (finding.kind != Kind::ExitStatus) continue;
      if (run.stopped) finding.causes = {static_cast<std::uint32_t>(result.findings.size())};
      result.exit = run.stopped ? 0 : 1;
    }
    if (!thrown) return result;
    // What the run has found may be why the body has thrown.
    Tally tally = newTally();
    if (!request_.path.searching) tally.add(std::move(result), request_.plan, 0, false);
    const Report report = observed(tally.finish());
    if (const Token* token = tokenOfProgram();
        token != nullptr && (!token->goal || report.find(*token->goal) != nullptr))
      session().noteTestReplayed(report);
    std::rethrow_exception(thrown);
  }

 private:
  Device& device_ = programsDevice();
  const Body& body_;
  Request request_;
  std::vector<std::pair<Address, std::vector<unsigned char>>> outside_;
};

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
  machine.variesSchedule = schedule.seed && machine.engine != kScalar;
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
  if (!search.vary.empty() && search.strategy == Strategy::Exhaustive)
    throw BadInput("an exhaustive search is for one input, and cannot vary it");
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

void observe(std::function<void(const Report&)> observer) { heddle::observer() = std::move(observer); }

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
