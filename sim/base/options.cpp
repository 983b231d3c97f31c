#include "base/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "base/refusal.h"
#include "base/words.h"

namespace heddle {
namespace {

template <class T>
std::optional<T> numberIn(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// A kind of syntax has a placeholder for the help, says what it takes, and reads a value if it can.
struct Number {
  std::uint64_t least;
  std::uint64_t most;

  static std::string placeholder() { return "N"; }
  std::string takes() const { return fmt::format("a whole number from {} to {}", least, most); }
  bool accepts(std::uint64_t value) const { return value >= least && value <= most; }
  std::optional<std::uint64_t> read(const std::string& text) const {
    const auto value = numberIn<std::uint64_t>(text);
    return value && accepts(*value) ? value : std::nullopt;
  }
};

struct OneOf {
  std::vector<const char*> words;

  std::string placeholder() const { return words.size() > 4 ? "NAME" : fmt::format("{}", fmt::join(words, "|")); }
  std::string takes() const { return fmt::format("one of {}", fmt::join(words, ", ")); }
  bool accepts(std::uint64_t value) const { return value < words.size(); }
  std::optional<std::uint64_t> read(const std::string& text) const {
    const std::uint64_t index = std::find(words.begin(), words.end(), text) - words.begin();
    return accepts(index) ? std::optional(index) : std::nullopt;
  }
};

struct Text {
  const char* name;

  std::string placeholder() const { return name; }
  static std::string takes() { return {}; }
  static std::optional<std::string> read(const std::string& text) { return text; }
};

struct Seconds {
  static std::string placeholder() { return "SECONDS"; }
  static std::string takes() { return "a positive number of seconds"; }
  static std::optional<double> read(const std::string& text) {
    const auto value = numberIn<double>(text);
    return value && *value > 0 && *value < 1e9 ? value : std::nullopt;
  }
};

struct Fraction {
  static std::string placeholder() { return "I/N"; }
  static std::string takes() { return "I/N, with I no more than N"; }
  static std::optional<Shard> read(const std::string& text) {
    const std::size_t slash = text.find('/');
    const auto index = numberIn<std::uint64_t>(text.substr(0, slash));
    const auto count = slash != std::string::npos ? numberIn<std::uint64_t>(text.substr(slash + 1)) : std::nullopt;
    if (!index || !count || *count == 0 || *index > *count) return std::nullopt;
    return Shard{*index % *count, *count};
  }
};

struct Switch {
  static bool accepts(std::uint64_t value) { return value <= 1; }
};
struct Repeated {
  const char* name;
};

// Goes on past a bad value, so that the outputs are known even then.
class Parser {
 public:
  Parser(Verb verb, const char* purpose, const char* name) : verb_(verb), app_(purpose, name) {
    app_.option_defaults()->take_last();
    app_.allow_extras();
  }

  template <class Field, class Syntax>
  void add(Field& field, const char* flag, unsigned verbs, const char* help, Syntax syntax) {
    if ((verbs & verb_) == 0) return;
    if constexpr (std::is_same_v<Syntax, Switch>) {
      app_.add_flag(flag, field, help);
    } else if constexpr (std::is_same_v<Syntax, Repeated>) {
      app_.add_option(flag, field, help)->type_name(syntax.name)->take_all()->allow_extra_args(false);
    } else {
      const auto read = [=, this, &field](const std::string& text) {
        if (const auto value = syntax.read(text)) {
          field = static_cast<Field>(*value);
        } else {
          complain(fmt::format("{} takes {}, not '{}'", flag, syntax.takes(), text));
        }
      };
      app_.add_option_function<std::string>(flag, read, help)->type_name(syntax.placeholder())->trigger_on_parse();
    }
  }

  void parse(const std::vector<std::string>& words, Options& options) {
    try {
      app_.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::CallForHelp&) {
      options.help = app_.help();
    } catch (const CLI::ParseError& error) {
      complain(error.what());
    }
    for (const CLI::Option* option : app_.parse_order()) options.given.push_back(option->get_name());
    options.operands = app_.remaining();
    for (const std::string& word : options.operands) {
      if (word.starts_with('-'))
        complain(fmt::format("{0} has no option '{1}'; see {0} --help", app_.get_name(), word));
    }
    if (!complaint_.empty()) throw BadInput(complaint_);
  }

 private:
  void complain(const std::string& text) {
    if (complaint_.empty()) complaint_ = text;
  }

  Verb verb_;
  CLI::App app_;
  std::string complaint_;
};

void requireConsistent(const Options& options) {
  if (options.has("--replay") && options.replay.empty()) throw BadInput("the replay token is empty");
  if (!options.replay.empty() && options.seed)
    throw BadInput("--replay fixes the schedule, so it cannot go with --seed");
  if (options.machine.engine != kScalar && options.advise) throw BadInput("the wide engine cannot go with --advise");
  if (options.gdb && options.timeLimit > 0) throw BadInput("--time-limit cannot go with --gdb");
  if (options.preemptions && options.strategy != "exhaustive")
    throw BadInput("--preemptions needs --strategy exhaustive");
  if (options.verb == kShrink && options.replay.empty()) throw BadInput("heddle shrink needs --replay TOKEN");
}

}  // namespace

bool Machine::isValid() const {
#define HEDDLE_ACCEPTS(type, field, first, flag, verbs, help, ...) \
  &&__VA_ARGS__.accepts(static_cast<std::uint64_t>(field))
  return true HEDDLE_MACHINE_OPTIONS(HEDDLE_ACCEPTS);
}

bool Options::has(std::string_view flag) const { return std::ranges::find(given, flag) != given.end(); }

void parseOptions(Options& options, const std::vector<std::string>& words, bool withAmbient) {
  constexpr std::array kNames{"heddle run", "heddle explore", "heddle shrink", "heddle merge", "heddle fix"};
  constexpr std::array kPurposes{
      "Runs one schedule of a COMMAND or a FILE.cu. Its own arguments go after --.",
      "Runs many schedules of a COMMAND or a FILE.cu. Its own arguments go after --.",
      "Finds the simplest schedule of a COMMAND or a FILE.cu that still fails. Its own arguments go after --.",
      "Merges JSON reports, such as those of the shards of a search.",
      "Prints the smallest patch of FILE.cu that it can verify. The program's own arguments go after --."};
  const int index = std::countr_zero(static_cast<unsigned>(options.verb));
  Parser parser(options.verb, kPurposes[index], kNames[index]);
#define HEDDLE_ADD(type, field, first, ...) parser.add(fields.field, __VA_ARGS__);
  [&](Options& fields) { HEDDLE_OTHER_OPTIONS(HEDDLE_ADD) }(options);
  [&](Machine& fields) { HEDDLE_MACHINE_OPTIONS(HEDDLE_ADD) }(options.machine);
  [&](Outputs& fields) { HEDDLE_OUTPUT_OPTIONS(HEDDLE_ADD) }(options.outputs);

  const char* ambient = withAmbient && options.verb != kMerge ? std::getenv(kOptionsVariable) : nullptr;
  std::vector<std::string> all = splitWords(ambient != nullptr ? ambient : "");
  const auto dashes = std::ranges::find(words, "--");
  all.insert(all.end(), words.begin(), dashes);
  if (dashes != words.end()) options.arguments.assign(dashes + 1, words.end());
  parser.parse(all, options);
  if (options.help.empty()) requireConsistent(options);
}

}  // namespace heddle
