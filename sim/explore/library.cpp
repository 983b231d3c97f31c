// include/heddle/heddle.h: runs in this process, with the device reset in place between them.
#include <cstring>
#include <ostream>

#include "abi/digest.h"
#include "explore/session.h"
#include "heddle/heddle.h"
#include "report/refusal.h"
#include "runtime/device.h"

namespace heddle {
namespace {

std::string testName;
std::string testArguments;
Run* activeRun = nullptr;

Identity testIdentity() {
  return {Session::instance().identity.program, static_cast<std::uint16_t>(mixText(0, testName) | kFirstTestInput)};
}

class InPlaceRunner : public Runner {
 public:
  explicit InPlaceRunner(const Body& body) : body_(body) {
    if (activeRun != nullptr) throw BadInput("heddle::run, explore and shrink cannot be nested");
    device_.drain();
    device_.allocations.forEachLive([&](const Allocation& allocation) {
      if (allocation.origin == Origin::Variable) return;
      const unsigned char* bytes = bytesAt(allocation.base);
      outside_.emplace_back(allocation.base, std::vector(bytes, bytes + allocation.size));
    });
  }

  void start(const Request& request) override { request_ = request; }

  std::optional<RunResult> finishOldest() override {
    for (const auto& [address, bytes] : outside_) {
      if (device_.allocations.holding(address) != nullptr) std::memcpy(bytesAt(address), bytes.data(), bytes.size());
    }
    Run run(request_, device_.atlas);
    run.keepsOutput = true;
    Session::instance().watchOver(run, std::nullopt);
    {
      const DeviceScope scope(run);
      const std::unique_ptr<Run*, void (*)(Run**)> active(&(activeRun = &run), [](Run** slot) { *slot = nullptr; });
      body_();
    }
    RunResult result = run.conclude();
    result.output = std::move(run.output);
    // After a hang or a fault the results are wrong as a matter of course.
    if (run.stopped)
      std::erase_if(result.findings, [](const Finding& finding) { return finding.kind == Kind::ExitStatus; });
    result.exit = Report{.findings = result.findings}.find(Kind::ExitStatus) != nullptr ? 1 : 0;
    return result;
  }

 private:
  Device& device_ = Device::instance();
  const Body& body_;
  Request request_;
  std::vector<std::pair<Address, std::vector<unsigned char>>> outside_;
};

Tally newTally() { return {testIdentity(), Session::instance().suppressions, Session::instance().options.strict}; }

Report runOnce(const Plan& plan, const Body& body) {
  Tally tally = newTally();
  tally.add(InPlaceRunner(body).run({.plan = plan}).value_or(RunResult{}), plan, 0, true);
  return tally.finish();
}

Token tokenForThisTest(const std::string& text) {
  Token token = decodeToken(text);
  requireIdentity(token, testIdentity());
  return token;
}

}  // namespace

Report run(const Schedule& schedule, const Body& body) {
  if (!schedule.replay.empty()) return runOnce(tokenForThisTest(schedule.replay).plan, body);
  return runOnce({.lockstep = schedule.warps == Warps::Lockstep,
                  .kind = schedule.seed ? Plan::Kind::Random : Plan::Kind::Fast,
                  .seed = schedule.seed.value_or(0)},
                 body);
}

Report explore(const Search& search, const Body& body) {
  if (search.depth == 0 || search.multiprocessors > 128)
    throw BadInput("a search needs a depth of at least 1, and at most 128 multiprocessors");
  Options options{.verb = Verb::Explore,
                  .seed = search.seed,
                  .strategy = search.strategy,
                  .depth = search.depth,
                  .preemptions = search.preemptions,
                  .failFast = search.failFast,
                  .maxStepsGiven = search.maxSteps != 0};
  options.plan.lockstep = search.warps == Warps::Lockstep;
  if (search.schedules != 0) options.schedules = search.schedules;
  if (search.multiprocessors != 0) options.plan.multiprocessors = search.multiprocessors;
  if (search.maxSteps != 0) options.plan.maxSteps = search.maxSteps;
  InPlaceRunner runner(body);
  Tally tally = newTally();
  return explore(Exploration{options, runner, tally, {}});
}

Report shrink(const std::string& token, const Body& body) {
  InPlaceRunner runner(body);
  Tally tally = newTally();
  return shrink(tokenForThisTest(token), runner, tally, false);
}

void fail(const std::string& message, const std::string& file, unsigned line) {
  if (activeRun == nullptr) throw BadInput("heddle::fail belongs inside the body of heddle::run or heddle::explore");
  activeRun->log.add({Kind::ExitStatus, Severity::Error, {mixText(line, file.empty() ? message : file)}}, [&] {
    Finding finding{.message = message};
    if (!file.empty()) finding.locations.push_back({{.file = file, .line = line}, "checked here"});
    return finding;
  });
}

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  if (!schedule.replay.empty()) return out << "replay " << schedule.replay;
  out << (schedule.seed ? "seed " + std::to_string(*schedule.seed) : "the fast schedule");
  return out << (schedule.warps == Warps::Lockstep ? ", in lockstep" : "");
}

namespace adapter {

void install() { Session::instance().lendToTests(); }

void beginTest(const std::string& name, const std::string& rerunArguments) {
  testName = name;
  testArguments = rerunArguments;
}

Report endTest() {
  testName.clear();
  testArguments.clear();
  return Session::instance().takeFindings();
}

bool isFailure(const Finding& finding) { return fails({.findings = {finding}}, Session::instance().options.strict); }

Report exploreOrReplay(const Search& search, const Body& body) {
  Session& session = Session::instance();
  if (!session.testToken || session.testToken->identity != testIdentity()) return explore(search, body);
  session.testTokenUsed = true;
  return runOnce(session.testToken->plan, body);
}

std::string describe(const Finding& finding) {
  Presentation presentation = Session::instance().presentation;
  presentation.colour = false;
  if (!testArguments.empty()) presentation.arguments = " -- " + quoteWord(testArguments);
  return toText(finding, presentation);
}

}  // namespace adapter
}  // namespace heddle
