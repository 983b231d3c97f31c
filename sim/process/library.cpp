// include/heddle/heddle.h: runs in this process, with the device reset in place between them.
#include "process/library.h"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <cstring>
#include <ostream>

#include "api/api.h"
#include "base/digest.h"
#include "base/refusal.h"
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
  bool isForeign = false;
} test;

// It is set before main(), perhaps before this file's own variables are.
std::function<void(const Report&)>& observer() {
  static std::function<void(const Report&)> only;
  return only;
}

// As `observer` is, it is set before main().
std::uint64_t (*seedOfProperty)() = nullptr;

Identity testIdentity() {
  return {test.isForeign ? 0 : session().invocation().identity.program,
          static_cast<std::uint16_t>(mixText(0, test.name) | kFirstTestInput),
          seedOfProperty != nullptr ? seedOfProperty() : 0};
}

bool isStrict() { return session().invocation().options.strict; }

bool wantsTimelines() { return !session().invocation().options.outputs.html.empty(); }

Tally newTally() { return {testIdentity(), session().invocation().suppressions, isStrict()}; }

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
    if (test.isForeign) return;
    device.allocations().openScope();
    device.modules().resetVariables();
    hostThread().device = 0;
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    test.run = nullptr;
    device_.drain();
    if (!test.isForeign && std::uncaught_exceptions() == 0) reportLeaks(device_, true);
    device_.follow(outer_);
    if (test.isForeign) {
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
      if ((allocation.variable != nullptr && !test.isForeign) || allocation.kind == MemoryKind::Reserved) return;
      const unsigned char* bytes = bytesAt(allocation.base);
      outside_.emplace_back(allocation.base, std::vector(bytes, bytes + allocation.size));
    });
  }

  void start(const Request& request) override { request_ = request; }

  RunResult finishOldest() override {
    for (const auto& [address, bytes] : outside_) {
      if (device_.allocations().holding(address) != nullptr) std::memcpy(bytesAt(address), bytes.data(), bytes.size());
    }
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
  Report report = runOnce(token.plan, body);
  judgeReplay(token, report, isStrict());
  return report;
}

Token tokenForThisTest(const std::string& text) {
  Token token = decodeToken(text);
  requireIdentity(token, testIdentity());
  return token;
}

// Replays the program's token, or shrinks it.
std::optional<Report> followToken(const Body& body) {
  const Token* token = tokenOfProgram();
  if (token == nullptr) return std::nullopt;
  Report report = replay(*token, body);
  if (session().invocation().shrinksTest && fails(report, isStrict()) && report.refusal.empty()) {
    InPlaceRunner runner(body);
    Tally tally = newTally();
    report = shrink(*token, runner, tally, wantsTimelines());
  }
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
  InPlaceRunner runner(body);
  Tally tally = newTally();
  options.outputs.html = session().invocation().options.outputs.html;
  return observed(explore(Exploration{options, runner, tally, {}}));
}

Report shrink(const std::string& token, const Body& body) {
  InPlaceRunner runner(body);
  Tally tally = newTally();
  return shrink(tokenForThisTest(token), runner, tally, false);
}

void fail(const std::string& message, const std::string& file, unsigned line) {
  if (test.run == nullptr) throw BadInput("heddle::fail belongs inside the body of heddle::run or heddle::explore");
  test.run->log.add({Kind::ExitStatus, Severity::Error, {mixText(line, file.empty() ? message : file)}}, [&] {
    Finding finding{.message = message};
    if (!file.empty()) finding.locations.push_back({{.file = file, .line = line}, "checked here"});
    return finding;
  });
}

void beginForeignTest(const std::string& name) { test = {.name = name, .isForeign = true}; }

Report searchAsAsked(const Options& options, const Body& body) {
  if (options.verb == kShrink) return shrink(options.replay, body);
  if (!options.replay.empty()) return replay(tokenForThisTest(options.replay), body);
  if (options.verb == kRun)
    return runOnce(options.seed ? Plan{options.machine, kRandom, {*options.seed}} : Plan{options.machine}, body);
  if (options.strategy != kExhaustive) samplingStrategy(options.strategy);
  InPlaceRunner runner(body);
  Tally tally = newTally();
  return explore(Exploration{options, runner, tally, {}});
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

}  // namespace adapter
}  // namespace heddle
