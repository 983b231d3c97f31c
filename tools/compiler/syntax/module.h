// A whole PTX module, as it is written.
#pragma once
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <variant>

#include "syntax/forms.h"
#include "syntax/parse.h"

namespace heddle::ptx {

// A module that passes one of these is Unsupported.
inline constexpr std::size_t kMostStatements = 4'000'000;
inline constexpr std::size_t kDeepestScope = 256;
inline constexpr std::uint64_t kMostVariableBytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t kMostInitialisedBytes = 64 << 20;

enum class StateSpace : std::uint8_t { Register, Parameter, Local, Shared, Constant, Global };
enum class Linkage : std::uint8_t { Internal, Visible, Weak, External };

// An address within a variable's first value.
struct InitialPointer {
  std::uint64_t offset;
  std::string symbol;
  std::int64_t addend;
};

struct Declaration {
  StateSpace space = StateSpace::Register;
  Linkage linkage = Linkage::Internal;
  std::string name;
  std::string type;          // of an element, without its dot
  unsigned elementSize = 0;  // 0 for a predicate
  std::uint64_t count = 1;   // 0 for an array of unknown size
  std::uint64_t alignment = 0;
  std::uint64_t range = 0;  // it declares so many registers, numbered from 0
  bool isArray = false;
  bool isManaged = false;
  std::string initial;  // the first bytes; the rest are zeros
  std::vector<InitialPointer> pointers;

  std::uint64_t size() const { return count * elementSize; }
};

struct Signature {
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
};

// A file's number, a line and a column.
using Position = std::array<unsigned, 3>;

// What .loc says of the statements that follow.
struct Place {
  Position position{};
  std::string function;  // the label of its name, if it was inlined
  Position inlinedAt{};
};

// These belong to the label before them.
struct Prototype : Signature {};
struct BranchTargets {
  std::vector<std::string> labels;
};

struct Item {
  std::variant<Statement, Declaration, Place, Prototype, BranchTargets> what;
  unsigned line;    // in the module's text
  bool isCompiled;  // a compiler wrote it, and not in an asm statement
};

struct Routine : Signature {
  std::string name;
  Linkage linkage = Linkage::Internal;
  bool isKernel = false;
  unsigned line = 0;
  std::map<std::string, std::vector<std::uint64_t>> directives;  // such as .maxntid
  std::optional<std::vector<Item>> body;                         // its braces match, and the outermost are left out
};

struct ModuleText {
  Target target;
  std::vector<Declaration> variables;
  std::vector<Routine> routines;
  std::map<unsigned, std::string> files;
  std::map<std::string, std::string> strings;  // of the debugging section, by label
};

// Throws Invalid, with the line in its message, or Unsupported.
ModuleText readModule(std::string_view text);

}  // namespace heddle::ptx
