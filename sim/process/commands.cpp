#include "process/commands.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "base/command.h"
#include "base/descriptors.h"
#include "process/relatives.h"
#include "report/formats.h"
#include "search/wire.h"

namespace heddle {
namespace {

std::string identityOfStderr() {
  struct stat status{};
  fstat(STDERR_FILENO, &status);
  return fmt::format("{} {}", status.st_dev, status.st_ino);
}

constexpr const char* kBriefingName = "heddle-briefing";

// A process with an environment of its own is still one of the command's.
std::string briefingOfAncestor() {
  for (const pid_t ancestor : ancestors()) {
    const std::filesystem::path folder = fmt::format("/proc/{}", ancestor);
    std::string name;
    if (!(std::ifstream(folder / "comm") >> name) || name != kLauncher) continue;
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(folder / "fd", ignored)) {
      if (read_symlink(file.path(), ignored).string().find(kBriefingName) != std::string::npos) return file.path();
    }
  }
  return {};
}

}  // namespace

std::optional<Briefing> Briefing::find() {
  const char* named = std::getenv(kBriefingVariable);
  const std::string path = named != nullptr ? named : briefingOfAncestor();
  if (access(path.c_str(), R_OK) != 0) return std::nullopt;
  const auto parts = unpack<Words>(readFile(path));
  return Briefing{parts.at(0), {parts.begin() + 5, parts.end()}, parts.at(1), parts.at(2),
                  parts.at(3), unpack<Request>(parts.at(4))};
}

bool Briefing::sharesStderr() const { return errors == identityOfStderr(); }

int runCommand(const std::string& options, const Words& command, const Journal& journal, const Request& request) {
  // A command may close the descriptors that it inherits, so it opens these by their paths.
  const int file = scratchFile(kBriefingName);
  const Words parts{options, std::filesystem::current_path(), journal.path(), identityOfStderr(), pack(request)};
  checked(writeAll(file, pack(parts + command)) ? 0 : -1, "brief the command");
  setenv(kBriefingVariable, pathOf(file).c_str(), 1);
  putFirst("LD_LIBRARY_PATH", privateFile("libraries"));
  putFirst("PYTHONPATH", fmt::format("{0}/heddle/_site:{0}", privateFile("python").string()));
  // So that sets, and with them the order of launches, are the same in every run.
  setenv("PYTHONHASHSEED", "0", 0);
  adoptOrphans();
  const int status = runInForeground(command);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  awaitBackground();
  return status;
}

void passOutwards(const Report& report) {
  const std::optional<Briefing> outer = Briefing::find();
  if (!outer) return;
  Journal journal(outer->journal);
  RunResult own{.refusal = report.refusal, .ofTests = report.findings, .launches = 1};
  for (Finding& finding : own.ofTests) {
    finding.replay.clear();  // the token is not the command's
    if (outer->sharesStderr()) journal.noteShown(shownAs(finding));
  }
  journal.noteJoined();
  journal.close(journal.open(false), own);
}

}  // namespace heddle
