#include "process/invocation.h"

#include <fmt/format.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "base/command.h"
#include "base/digest.h"
#include "base/inputs.h"
#include "base/refusal.h"
#include "base/words.h"

namespace heddle {
namespace {

int addNotes(dl_phdr_info* object, std::size_t /*size*/, void* total) {
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE || segment.p_align < 4) continue;
    const Address begin = object->dlpi_addr + segment.p_vaddr;
    for (Address at = begin; at + sizeof(ElfW(Nhdr)) <= begin + segment.p_memsz;) {
      const auto& note = *pointerTo<const ElfW(Nhdr)>(at);
      const Address contents = roundUp(at + sizeof note + note.n_namesz, segment.p_align);
      std::uint64_t digest = 0;
      if (note.n_descsz == sizeof digest &&
          std::strncmp(pointerTo<const char>(at + sizeof note), kNoteOwner, note.n_namesz) == 0) {
        std::memcpy(&digest, pointerTo(contents), sizeof digest);
      }
      *static_cast<std::uint64_t*>(total) += digest;  // a sum, because the order of linking is no change
      at = roundUp(contents + note.n_descsz, segment.p_align);
    }
  }
  return 0;
}

// From the notes that the compiler left in the program and in the libraries loaded with it.
std::uint32_t digestOfProgram() {
  std::uint64_t total = 0;
  dl_iterate_phdr(addNotes, &total);
  return static_cast<std::uint32_t>(scramble(total));
}

}  // namespace

void leave(int status) {
  for (;;) syscall(SYS_exit_group, status);
}

std::uint16_t Invocation::digestOfInput(const Words& command) const {
  std::uint64_t input =
      isLauncher || briefing ? mixText(0, std::filesystem::path(command.at(0)).filename().string()) : 0;
  for (std::size_t i = 1; i < command.size(); ++i) input = mixText(input, command[i]);
  return input % kFirstTestInput;
}

void Invocation::fillIn(const Inputs& inputs) const {
  for (char*& argument : inputs.empty() ? std::span<char*>() : ownArguments_)
    argument = strdup(withInputs({argument}, inputs).front().c_str());
}

void Invocation::identify(const Words& command) {
  presentation.arguments = argumentsForReplay({command.begin() + (command.empty() ? 0 : 1), command.end()});
  identity = {digestOfProgram(), digestOfInput(command)};
  presentation.program = quoteWord(command.empty() ? "" : command.front());
}

void Invocation::read(int count, char** arguments) {
  isLauncher = count > 1 && std::string_view(arguments[0]).ends_with(kLauncher);
  command_.assign(arguments + (isLauncher ? 1 : 0), arguments + count);
  ownArguments_ = std::span(arguments, count).last(command_.empty() ? 0 : command_.size() - 1);
  identify(command_);
  if (std::getenv(kCommandVariable) == nullptr) briefing = Briefing::find();
  // A program that heddle cc built can be replayed by itself.
  if (briefing && identity.program == 0) identify(briefing->command);
  try {
    readOptions();
  } catch (const BadInput&) {
    if (!briefing) files = {options.outputs, options.inputs()};
    throw;
  }
  if (!briefing) files = {options.outputs, options.inputs()};
  files.writeRefusal(kNotFinished);
  presentation.colour = stderrWantsColour();
  presentation.flags = flagsForReplay(options);
  presentation.strict = options.strict;
  suppressions = Suppressions(options, isLauncher || briefing);
  if (!options.replay.empty() && !briefing) readToken();
}

void Invocation::readOptions() {
  const char* command = std::getenv(kCommandVariable);
  given = briefing ? briefing->options : command != nullptr ? command : "";
  const std::vector<std::string> words = splitWords(given);
  unsetenv(kCommandVariable);
  if (const char* binding = std::getenv(kBindingVariable); binding != nullptr && binding == kBindingValue)
    unsetenv(kBindingVariable);
  byCommand = words.size() >= 2;
  if (briefing) options.directory = briefing->directory;
  if (byCommand) {
    options.verb = static_cast<Verb>(words[0][0] - '0');
    parseOptions(options, {words.begin() + 2, words.end()});
    if (!briefing || identity.program == 0) presentation.program = quoteWord(words[1]);
  } else {
    parseOptions(options, {});
    if (!options.operands.empty())
      throw BadInput(fmt::format("{} holds '{}', which is no option", kOptionsVariable, options.operands.front()));
    if (options.gdb) throw BadInput("--gdb works only on the command line of heddle run");
  }
}

void Invocation::readToken() {
  Token given = decodeToken(options.replay);
  const auto requireSame = [&](const char* flag, auto Machine::* field) {
    if (options.has(flag) && options.machine.*field != given.plan.machine.*field)
      throw BadInput(fmt::format("{} disagrees with the replay token, which fixes it", flag));
  };
  requireSame("--warps", &Machine::lockstep);
  requireSame("--engine", &Machine::engine);
  requireSame("--devices", &Machine::devices);
  requireSame("--memory-model", &Machine::weak);
  // A test's token is checked when that test runs.
  const bool forTest = given.identity.input >= kFirstTestInput;
  // So is it shrunk, and the program itself only runs.
  shrinksTest = forTest && std::exchange(options.verb, kRun) == kShrink;
  requireIdentity(given, {identity.program, forTest ? given.identity.input : identity.input});
  (forTest ? testToken : token) = std::move(given);
}

Request Invocation::request() const {
  if (briefing) return briefing->request;
  Plan plan = token          ? token->plan
              : options.seed ? Plan{options.machine, kRandom, {*options.seed}}
                             : Plan{options.machine};
  if (options.verb == kRun && !token) {
    const bool needsThreads = options.advise || options.gdb || options.stress != 0;
    if (!options.has("--engine") && !needsThreads) plan.machine.engine = kWide;
    shareSeedWithWarps(plan.machine, options.seed);
  }
  const bool wasAdvised = token && (token->goal == Kind::NeedlessBarrier || token->goal == Kind::UnsharedMemory ||
                                    token->goal == Kind::NarrowOffset);
  return {.plan = plan,
          .checks = {.advise = options.advise || wasAdvised, .timelines = !options.outputs.html.empty()},
          .counts = !options.outputs.lcov.empty()};
}

Tally Invocation::newTally() {
  Tally tally(identity, suppressions, options.strict);
  if (token) tally.sought = token->goal;
  if (!options.varied.empty()) tally.arguments.assign(command_.begin() + 1, command_.end());
  tally.identityWith = [this](const Inputs& inputs) {
    return Identity{identity.program, digestOfInput(Words{command_.front()} +
                                                    withInputs({command_.begin() + 1, command_.end()}, inputs))};
  };
  return tally;
}

Share Invocation::share() const {
  // A token holds the program, its input and the machine.
  std::string search = fmt::format("{} {} {} {} {} {} {}", encode({{options.machine}, identity}),
                                   options.has("--memory-model"), options.strategy, options.seed.value_or(0),
                                   options.schedules.value_or(0), options.depth, options.preemptions.value_or(~0U));
  for (const std::string& varied : options.varied) search += ' ' + varied;
  return {fmt::format("{:016x}", mixText(0, search)), options.shard.count, {options.shard.index}};
}

}  // namespace heddle
