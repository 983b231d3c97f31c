#include "explore/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "report/refusal.h"

namespace heddle {
namespace {

std::optional<std::uint64_t> wholeNumber(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

template <class Target>
void addNumber(CLI::App& app, const std::string& name, Target& target, std::uint64_t least, std::uint64_t most,
               const std::string& help) {
  app.add_option_function<std::string>(
         name,
         [=, &target](const std::string& text) {
           const auto value = wholeNumber(text);
           if (!value || *value < least || *value > most)
             throw BadInput(fmt::format("{} takes a whole number from {} to {}, not '{}'", name, least, most, text));
           target = *value;
         },
         help)
      ->type_name("N");
}

template <class Target>
void addChoice(CLI::App& app, const std::string& name, Target& target, const std::vector<std::string>& words,
               const std::string& help) {
  app.add_option_function<std::string>(
         name,
         [=, &target](const std::string& text) {
           const auto word = std::ranges::find(words, text);
           if (word == words.end())
             throw BadInput(fmt::format("{} takes one of {}, not '{}'", name, fmt::join(words, ", "), text));
           target = static_cast<Target>(word - words.begin());
         },
         help)
      ->type_name(fmt::format("{}", fmt::join(words, "|")));
}

void addOutputs(CLI::App& app, Outputs& outputs, bool& strict) {
  app.add_option("--report", outputs.json, "Write the report as JSON")->type_name("FILE");
  app.add_option("--html", outputs.html, "Write the report as one self-contained page")->type_name("FILE");
  app.add_option("--sarif", outputs.sarif, "Write the report as SARIF 2.1.0")->type_name("FILE");
  app.add_option("--junit", outputs.junit, "Write the report as JUnit XML")->type_name("FILE");
  app.add_flag("--strict", strict, "Warnings fail too");
}

void addSearch(CLI::App& app, Options& options) {
  addNumber(app, "--schedules", options.schedules, 1, 1'000'000'000'000,
            "How many to run (200; 100000 for an exhaustive search)");
  addChoice(app, "--strategy", options.strategy, {"random", "pct", "exhaustive"}, "How to choose them (random)");
  addNumber(app, "--depth", options.depth, 1, 100, "For pct: the most orderings that a bug may need (3)");
  addNumber(app, "--preemptions", options.preemptions, 0, 1'000'000,
            "For exhaustive: the most in one schedule (no bound)");
  addNumber(app, "--jobs", options.jobs, 1, 1024, "Run this many at once (1)");
  app.add_option_function<std::string>(
         "--shard",
         [&](const std::string& text) {
           const std::size_t slash = text.find('/');
           const auto index = wholeNumber(text.substr(0, slash));
           const auto count = slash != std::string::npos ? wholeNumber(text.substr(slash + 1)) : std::nullopt;
           if (!index || !count || *count == 0 || *index > *count)
             throw BadInput(fmt::format("--shard takes I/N, with I no more than N, not '{}'", text));
           options.shard = *index % *count;
           options.shards = *count;
         },
         "Run one of N shares; count I from 0 or from 1")
      ->type_name("I/N");
  app.add_flag("--fail-fast", options.failFast, "Stop at the first schedule that fails");
  app.add_option_function<std::string>(
         "--time-limit",
         [&](const std::string& text) {
           const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), options.timeLimit);
           if (error != std::errc() || end != text.data() + text.size() ||
               !(options.timeLimit > 0 && options.timeLimit < 1e9)) {
             throw BadInput(fmt::format("--time-limit takes a positive number of seconds, not '{}'", text));
           }
         },
         "Stop after this long, and write the report")
      ->type_name("SECONDS");
}

// Returns the words that are no options.
std::vector<std::string> parse(CLI::App& app, const std::vector<std::string>& words, std::string& help) {
  try {
    app.allow_extras()->parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    help = app.help();
  } catch (const CLI::ParseError& error) {
    throw BadInput(error.what());
  }
  std::vector<std::string> rest = app.remaining();
  for (const std::string& word : rest) {
    if (word.starts_with('-'))
      throw BadInput(fmt::format("{} has no option '{}'; see {} --help", app.get_name(), word, app.get_name()));
  }
  return rest;
}

}  // namespace

Options parseOptions(Verb verb, const std::vector<std::string>& words) {
  constexpr std::array kNames{"heddle run", "heddle explore", "heddle shrink"};
  constexpr std::array kPurposes{"Runs one schedule", "Runs many schedules",
                                 "Finds the simplest schedule that still fails"};
  Options options;
  options.verb = verb;
  CLI::App app(
      fmt::format("{} of PROGRAM or FILE.cu. Its own arguments go after --.", kPurposes[static_cast<int>(verb)]),
      kNames[static_cast<int>(verb)]);
  app.option_defaults()->take_last();
  if (verb != Verb::Explore)
    app.add_option("--replay", options.replay, "Repeat the run that a report names")->type_name("TOKEN");
  if (verb != Verb::Shrink) {
    addNumber(app, "--seed", options.seed, 0, ~std::uint64_t{0}, "Interleave the warps, the same way for the same N");
    addChoice(app, "--warps", options.plan.lockstep, {"independent", "lockstep"},
              "Volta and later, or the older hardware (independent)");
    addNumber(app, "--sms", options.plan.multiprocessors, 1, 128, "The device's multiprocessors (8)");
    addNumber(app, "--memory", options.plan.memory, 1, 1 << 18, "The device's memory in MiB (8192)");
    addNumber(app, "--max-steps", options.plan.maxSteps, 1, std::uint64_t{1} << 60,
              "Steps without a thread exiting that count as a livelock (4000000000)");
  }
  if (verb == Verb::Run) {
    app.add_flag("--advise", options.advise, "Also list needless barriers and unshared shared memory");
    app.add_flag("--gdb", options.gdb, "Run under gdb, and stop at each error in the guilty thread");
  }
  if (verb == Verb::Explore) addSearch(app, options);
  app.add_option("--suppress", options.suppressions, "Accept the findings that this file lists")
      ->type_name("FILE")
      ->take_all()
      ->allow_extra_args(false);
  addOutputs(app, options.outputs, options.strict);

  const char* ambient = std::getenv(kOptionsVariable);
  std::vector<std::string> all = splitWords(ambient != nullptr ? ambient : "");
  const auto dashes = std::ranges::find(words, "--");
  all.insert(all.end(), words.begin(), dashes);
  if (dashes != words.end()) options.arguments.assign(dashes + 1, words.end());
  options.programs = parse(app, all, options.help);

  const auto given = [&](const char* name) { return verb != Verb::Shrink && app.count(name) != 0; };
  options.maxStepsGiven = given("--max-steps");
  if (verb != Verb::Explore && app.count("--replay") != 0 && options.replay.empty())
    throw BadInput("the replay token is empty");
  if (!options.replay.empty() && options.seed)
    throw BadInput("--replay fixes the schedule, so it cannot go with --seed");
  if (options.preemptions && options.strategy != Strategy::Exhaustive)
    throw BadInput("--preemptions needs --strategy exhaustive");
  if (verb == Verb::Shrink && options.replay.empty() && options.help.empty())
    throw BadInput("heddle shrink needs --replay TOKEN");
  options.warpsGiven = given("--warps");
  return options;
}

Outputs parseMergeOptions(const std::vector<std::string>& words, std::vector<std::string>& files, bool& strict,
                          std::string& help) {
  Outputs outputs;
  CLI::App app("Merges JSON reports, such as those of the shards of a search.", "heddle merge");
  addOutputs(app, outputs, strict);
  files = parse(app, words, help);
  return outputs;
}

}  // namespace heddle
