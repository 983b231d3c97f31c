#include "explore/token.h"

#include <fmt/format.h>
#include <link.h>

#include <cstring>
#include <span>

#include "abi/digest.h"
#include "report/refusal.h"

namespace heddle {
namespace {

constexpr std::string_view kPrefix = "h1-";
constexpr std::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr std::size_t kCheckLength = 5;

[[noreturn]] void damaged() { throw BadInput("the replay token is damaged: copy the whole of it from the report"); }

// A number is a run of letters, each with four bits of it, lowest first, and a fifth that says whether more follow.
class Writer {
 public:
  template <class T>
  void operator()(const T& field) {
    auto value = static_cast<std::uint64_t>(field);
    for (; value > 15; value >>= 4) text += kAlphabet[16 | (value & 15)];
    text += kAlphabet[value];
  }
  template <class Container, class Visit>
  void each(Container& items, Visit visit) {
    (*this)(items.size());
    for (auto item : items) visit(item);
  }

  std::string text;
};

class Reader {
 public:
  template <class T>
  void operator()(T& field) {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 4) {
      const std::size_t digit = text.empty() || shift >= 64 ? std::string_view::npos : kAlphabet.find(text.front());
      if (digit == std::string_view::npos) damaged();
      text.remove_prefix(1);
      value |= (digit & 15) << shift;
      if (digit < 16) break;
    }
    field = static_cast<T>(value);
  }
  template <class Container, class Visit>
  void each(Container& items, Visit visit) {
    std::size_t count = 0;
    for ((*this)(count); count != 0; --count) {
      auto item = blank(items);
      visit(item);
      items.insert(items.end(), item);
    }
  }

  std::string_view text;

 private:
  template <class Key, class Value>
  static std::pair<Key, Value> blank(const std::map<Key, Value>&) {
    return {};
  }
  static Switch blank(const std::vector<Switch>&) { return {}; }
};

// The format, for both directions.
template <class Io>
void transfer(Io& io, Token& token) {
  Plan& plan = token.plan;
  const Plan usual;
  unsigned goal = token.goal ? static_cast<unsigned>(*token.goal) + 1 : 0;
  unsigned unusual = (plan.lockstep ? 1 : 0) | (plan.multiprocessors != usual.multiprocessors ? 2 : 0) |
                     (plan.maxSteps != usual.maxSteps ? 4 : 0) | (plan.memory != usual.memory ? 8 : 0);
  io(token.identity.program);
  io(token.identity.input);
  io(goal);
  io(unusual);
  io(plan.kind);
  if (goal != 0) token.goal = static_cast<Kind>(goal - 1);
  plan.lockstep = (unusual & 1) != 0;
  if ((unusual & 2) != 0) io(plan.multiprocessors);
  if ((unusual & 4) != 0) io(plan.maxSteps);
  if ((unusual & 8) != 0) io(plan.memory);
  const auto thread = [&](ThreadId& id) {
    ++id.block;  // so that the start of a launch is short
    io(id.launch);
    io(id.block);
    io(id.rank);
    --id.block;
  };
  if (plan.kind == Plan::Kind::Random || plan.kind == Plan::Kind::Pct || plan.kind == Plan::Kind::Shuffled)
    io(plan.seed);
  if (plan.kind == Plan::Kind::Pct) {
    io(plan.length);
    io(plan.depth);
  }
  if (plan.kind == Plan::Kind::Path) io.each(plan.path, [&](auto& entry) { io(entry.first), thread(entry.second); });
  if (plan.kind == Plan::Kind::Script) {
    io.each(plan.switches, [&](Switch& entry) { thread(entry.from), io(entry.stop), thread(entry.to); });
    io.each(plan.choices, [&](auto& entry) { io(entry.first), io(entry.second); });
  }
}

std::string checkOf(std::string_view body) {
  std::string check;
  for (std::uint64_t digest = mixText(0, body); check.size() < kCheckLength; digest >>= 5)
    check += kAlphabet[digest & 31];
  return check;
}

int addNotes(dl_phdr_info* object, std::size_t /*size*/, void* total) {
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const auto padded = [&](Address size) { return (size + segment.p_align - 1) / segment.p_align * segment.p_align; };
    const Address begin = object->dlpi_addr + segment.p_vaddr;
    for (Address at = begin;
         segment.p_type == PT_NOTE && segment.p_align >= 4 && at + sizeof(ElfW(Nhdr)) <= begin + segment.p_memsz;) {
      const auto& note = *pointerTo<const ElfW(Nhdr)>(at);
      const Address contents = padded(at + sizeof note + note.n_namesz);
      std::uint64_t digest = 0;
      if (note.n_descsz == sizeof digest &&
          std::strncmp(pointerTo<const char>(at + sizeof note), kNoteOwner, note.n_namesz) == 0) {
        std::memcpy(&digest, pointerTo(contents), sizeof digest);
      }
      *static_cast<std::uint64_t*>(total) += digest;  // a sum, because the order of linking is no change
      at = padded(contents + note.n_descsz);
    }
  }
  return 0;
}

}  // namespace

std::string encode(const Token& token) {
  Token copy = token;
  Writer writer;
  transfer(writer, copy);
  return std::string(kPrefix) + writer.text + checkOf(writer.text);
}

Token decodeToken(std::string_view text) {
  if (!text.starts_with(kPrefix)) {
    const std::size_t dash = text.find_first_not_of("0123456789", 1);
    if (!text.starts_with('h') || dash < 2 || dash == std::string_view::npos || text[dash] != '-') damaged();
    throw BadInput(
        fmt::format("the replay token has version {}, and this heddle reads only version 1", text.substr(1, dash - 1)));
  }
  text.remove_prefix(kPrefix.size());
  if (text.size() <= kCheckLength) damaged();
  Reader reader{text.substr(0, text.size() - kCheckLength)};
  if (checkOf(reader.text) != text.substr(reader.text.size())) damaged();
  Token token;
  transfer(reader, token);
  const Plan& plan = token.plan;
  if (!reader.text.empty() || plan.kind > Plan::Kind::Shuffled || token.goal > Kind::UnsharedMemory ||
      plan.multiprocessors == 0 || plan.maxSteps == 0)
    damaged();
  return token;
}

void requireIdentity(const Token& token, const Identity& identity) {
  if (token.identity.program != identity.program) {
    throw BadInput(
        "the replay token is for another program, or for this one before it changed: explore again for a new token");
  }
  if (token.identity.input != identity.input)
    throw BadInput("the replay token is for this program with other arguments, or for another test");
}

std::uint32_t digestOfProgram() {
  std::uint64_t total = 0;
  dl_iterate_phdr(addNotes, &total);
  return static_cast<std::uint32_t>(scramble(total));
}

}  // namespace heddle
