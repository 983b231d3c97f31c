#include "base/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "base/inputs.h"
#include "base/programs.h"
#include "base/project_file.h"
#include "base/refusal.h"
#include "base/words.h"

namespace heddle {
namespace {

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

constexpr std::array<std::string_view, 5> kVerbNames{"run", "explore", "shrink", "merge", "fix"};

template <class Visitor>
void visitRows(Options& options, Visitor& visitor) {
#define HEDDLE_ADD(type, field, first, ...) visitor.add(fields.field, __VA_ARGS__);
  [&](Options& fields) { HEDDLE_OTHER_OPTIONS(HEDDLE_ADD) }(options);
  [&](Machine& fields) { HEDDLE_MACHINE_OPTIONS(HEDDLE_ADD) }(options.machine);
  [&](Outputs& fields) { HEDDLE_OUTPUT_OPTIONS(HEDDLE_ADD) }(options.outputs);
}

// Goes on past a bad value, so that the outputs are known even then.
class Parser {
 public:
  Parser(Verb verb, const char* purpose, const std::string& name) : verb_(verb), app_(purpose, name) {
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

// Gives the options what heddle.toml says, where the command has not spoken. Each setting is checked, even if it is
// for another verb.
class ProjectReader {
 public:
  ProjectReader(Options& options, const std::filesystem::path& path)
      : options_(options), ofCommand_(options.given), folder_(absolute(path).parent_path()) {
    for (const Setting& setting : readProjectFile(path)) {
      setting_ = &setting;
      isKnown_ = false;
      visitRows(options, *this);
      if (!isKnown_)
        complain(fmt::format("is no option{}", setting.table.empty() ? "" : " of `heddle " + setting.table + "`"));
    }
  }

  template <class Field, class Syntax>
  void add(Field& field, std::string_view flag, unsigned verbs, const char* /*help*/, Syntax syntax) {
    if (!setting_->table.empty()) verbs &= 1U << (std::ranges::find(kVerbNames, setting_->table) - kVerbNames.begin());
    if (verbs == 0 || flag.substr(flag.find_first_not_of('-')) != setting_->key) return;
    if (flag == "--replay" || flag == "--gdb" || flag == "--project") complain("is only for the command line");
    isKnown_ = true;
    const bool applies = (verbs & options_.verb) != 0 && !isFixedByToken(flag) && !isForSourcesAlone(flag);
    if constexpr (std::is_same_v<Syntax, Repeated>) {
      for (const std::string& value : applies ? setting_->values : Words()) {
        field.push_back(whole(value, syntax.name));
        options_.ofProject.push_back(field.back());
      }
    } else {
      const auto value = static_cast<Field>(read(syntax));
      if (!applies || std::ranges::count(ofCommand_, flag) != 0) return;
      field = value;
      options_.given.emplace_back(flag);
    }
  }

 private:
  [[noreturn]] void complain(const std::string& text) const {
    throw BadInput(fmt::format("{}: '{}' {}", setting_->place, setting_->key, text));
  }

  std::string whole(const std::string& value, std::string_view placeholder) const {
    const bool isPath = !value.empty() && (placeholder.starts_with("FILE") || placeholder == "DIR");
    return isPath ? (folder_ / value).lexically_normal().string() : value;
  }

  template <class Syntax>
  auto read(Syntax syntax) const {
    if (setting_->values.size() != 1) complain("takes one value, and not a list");
    const std::string& text = setting_->values.front();
    if constexpr (std::is_same_v<Syntax, Switch>) {
      if (text != "true" && text != "false") complain(fmt::format("takes true or false, not '{}'", text));
      return text == "true";
    } else if constexpr (std::is_same_v<Syntax, Text>) {
      return whole(text, syntax.name);
    } else {
      const auto value = syntax.read(text);
      if (!value) complain(fmt::format("takes {}, not '{}'", syntax.takes(), text));
      return *value;
    }
  }

  bool isFixedByToken(std::string_view flag) const {
#define HEDDLE_FLAG(type, field, first, flag, ...) flag,
    constexpr std::array kOfTokens{HEDDLE_MACHINE_OPTIONS(HEDDLE_FLAG) "--seed"};
    return !options_.replay.empty() && std::ranges::count(kOfTokens, flag) != 0;
  }

  bool isForSourcesAlone(std::string_view flag) const {
    return (flag == "-I" || flag == "-D" || flag == "--nvcc-flags") &&
           (options_.operands.empty() || !isSource(options_.operands.front()));
  }

  Options& options_;
  const Words ofCommand_;
  const std::filesystem::path folder_;
  const Setting* setting_ = nullptr;
  bool isKnown_ = false;
};

// A program that runs by itself has no operand.
std::filesystem::path projectFileOf(const Options& options) {
  const std::filesystem::path current = options.directory.empty() ? "." : options.directory;
  if (options.has("--project")) return options.project.empty() ? "" : current / options.project;
  std::error_code ignored;
  const auto program =
      canonical(current / (options.operands.empty() ? "/proc/self/exe" : options.operands[0]), ignored);
  constexpr std::string_view kName = "heddle.toml";
  auto folder = is_regular_file(program, ignored) ? folderWith(program.parent_path(), kName) : "";
  if (folder.empty()) folder = folderWith(current, kName);
  return folder.empty() ? folder : folder / kName;
}

void requireConsistent(const Options& options) {
  if (options.has("--replay") && options.replay.empty()) throw BadInput("the replay token is empty");
  if (!options.replay.empty() && options.seed)
    throw BadInput("--replay fixes the schedule, so it cannot go with --seed");
  if (options.machine.engine != kScalar && options.advise) throw BadInput("the wide engine cannot go with --advise");
  if (options.gdb && options.timeLimit > 0) throw BadInput("--time-limit cannot go with --gdb");
  if (options.preemptions && options.strategy != "exhaustive")
    throw BadInput("--preemptions needs --strategy exhaustive");
  options.requireStrategyFitsInputs();
  if (!options.earlier.empty() && options.varied.empty()) throw BadInput("--same-inputs needs --vary");
  if (options.verb == kShrink && options.replay.empty()) throw BadInput("heddle shrink needs --replay TOKEN");
}

}  // namespace

bool Machine::isValid() const {
#define HEDDLE_ACCEPTS(type, field, first, flag, verbs, help, ...) \
  &&__VA_ARGS__.accepts(static_cast<std::uint64_t>(field))
  return true HEDDLE_MACHINE_OPTIONS(HEDDLE_ACCEPTS);
}

bool Options::has(std::string_view flag) const { return std::ranges::find(given, flag) != given.end(); }

void Options::requireStrategyFitsInputs() const {
  if (!Domain(varied).empty() && strategy == "exhaustive")
    throw BadInput("an exhaustive search is for one input, and cannot vary it");
}

Words Options::inputs() const { return suppressions + Words{baseline, project, earlier}; }

void parseOptions(Options& options, const std::vector<std::string>& words, bool withAmbient) {
  constexpr std::array kPurposes{
      "Runs one schedule of a COMMAND or a FILE.cu. Its own arguments go after --.",
      "Runs many schedules of a COMMAND or a FILE.cu. Its own arguments go after --.",
      "Finds the simplest schedule of a COMMAND or a FILE.cu that still fails. Its own arguments go after --.",
      "Merges JSON reports, such as those of the shards of a search.",
      "Prints the smallest patch of a PROGRAM or a FILE.cu that it can verify. Its own arguments go after --."};
  const int index = std::countr_zero(static_cast<unsigned>(options.verb));
  Parser parser(options.verb, kPurposes[index], fmt::format("heddle {}", kVerbNames[index]));
  visitRows(options, parser);
  withAmbient = withAmbient && options.verb != kMerge;

  const char* ambient = withAmbient ? std::getenv(kOptionsVariable) : nullptr;
  std::vector<std::string> all = splitWords(ambient != nullptr ? ambient : "");
  const auto dashes = std::ranges::find(words, "--");
  all.insert(all.end(), words.begin(), dashes);
  if (dashes != words.end()) options.arguments.assign(dashes + 1, words.end());
  parser.parse(all, options);
  if (!options.help.empty()) return;
  if (const auto project = withAmbient ? projectFileOf(options) : ""; !project.empty()) {
    const ProjectReader reader(options, project);
    options.project = project;
  }
  requireConsistent(options);
}

}  // namespace heddle
