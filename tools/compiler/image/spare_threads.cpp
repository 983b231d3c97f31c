// The analyses go by register and ignore the order of statements, which can only leave more loads in.
#include "image/spare_threads.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FormatVariadic.h>

#include <bit>
#include <numeric>

#include "image/ways.h"

namespace heddle::ptx {
namespace {

using llvm::StringRef;

// A set of the bits of %tid.x.
using IndexBits = std::uint16_t;
constexpr IndexBits kAllIndexBits = 0x3ff;
constexpr IndexBits kLaneBits = 31;
// For each of a value's low bits, those on which it may depend. The last stands for all higher ones too.
using Dependence = std::array<IndexBits, 32>;

Dependence everywhere(IndexBits bits) {
  Dependence all;
  return all.fill(bits), all;
}
IndexBits anywhere(const Dependence& own) { return std::reduce(own.begin(), own.end(), IndexBits{0}, std::bit_or()); }

StringRef opcodeOf(const Statement& statement) { return StringRef(statement.name).split('.').first; }

bool isPlainLoad(const Statement& statement) {
  const StringRef name = statement.name;
  return name.starts_with("ld.global") && !name.contains(".volatile") && !name.contains(".acquire") &&
         !name.contains(".relaxed");
}

// Whether all that it does is to give its first operand a value, made of the same thread's other ones.
bool onlyComputes(const Statement& statement) {
  constexpr llvm::StringLiteral kOpcodes =
      " abs add and bfe bfi bfind brev clz copysign cos createpolicy cvt cvta div ex2 fma lg2 lop3 mad max min mov mul "
      "neg not or popc prmt rcp rem rsqrt selp set setp shf shl shr sin sqrt sub tanh testp xor ";
  return (kOpcodes.contains((" " + opcodeOf(statement) + " ").str()) && !StringRef(statement.name).contains(".cc")) ||
         statement.name.starts_with("ld.param");
}

// The same, but of the operands of any lane in its warp.
bool computesInWarp(const Statement& statement) {
  return llvm::is_contained<StringRef>({"shfl", "redux", "vote", "match"}, opcodeOf(statement));
}

template <class Visit>
void forEachWord(const Operand& operand, Visit visit) {
  if (!operand.word.empty()) visit(operand.word);
  for (const Operand& part : operand.parts) forEachWord(part, visit);
}

std::optional<std::uint64_t> numberIn(const Statement& statement, std::size_t operand) {
  std::uint64_t number = 0;
  const bool isNumber = operand < statement.operands.size() && statement.operands[operand].prefix == 0 &&
                        !StringRef(statement.operands[operand].word).getAsInteger(0, number);
  return isNumber ? std::optional(number) : std::nullopt;
}

// The bits in which a lane's index may differ from that of the lane which it takes a value from.
IndexBits lanesCrossedBy(const Statement& shuffle) {
  return shuffle.name.starts_with("shfl.sync.bfly") && numberIn(shuffle, 3) == kLaneBits
             ? numberIn(shuffle, 2).value_or(kLaneBits) & kLaneBits
             : kLaneBits;
}

// A loop's variables often start as copies of one zero, which would tie their uses together.
std::vector<Item> withConstantsCopied(std::vector<Item> body) {
  llvm::StringMap<std::string> constants;  // since the last statement that was no plain move
  for (Item& item : body) {
    auto* move = std::get_if<Statement>(&item.what);
    if (move == nullptr) continue;
    if (!move->guard.empty() || opcodeOf(*move) != "mov" || move->operands.size() != 2 ||
        llvm::any_of(move->operands,
                     [](const Operand& own) { return own.kind != Operand::Kind::Word || own.prefix != 0; })) {
      constants.clear();
      continue;
    }
    std::string& source = move->operands[1].word;
    if (const auto known = constants.find(source); known != constants.end()) source = known->second;
    constants.erase(move->operands[0].word);
    if (llvm::isDigit(source.front())) constants[move->operands[0].word] = source;
  }
  return body;
}

class SpareThreads {
 public:
  explicit SpareThreads(const std::vector<Item>& body) {
    llvm::StringMap<std::size_t> labels;  // the number of the next statement
    for (const Item& item : body) {
      const auto* statement = std::get_if<Statement>(&item.what);
      if (statement != nullptr && statement->name.ends_with(':'))
        labels[StringRef(statement->name).drop_back()] = statements_.size();
      if (statement == nullptr || statement->name.ends_with(':') || statement->name.size() == 1) continue;
      for (const Operand& operand : llvm::concat<const Operand>(statement->guard, statement->operands)) {
        forEachWord(operand, [&](StringRef word) {
          mentions_.try_emplace(word, statements_.size(), 0).first->second.second = statements_.size();
        });
      }
      statements_.push_back(statement);
      forEachResult(*statement, [&](Register& own) { own.definitions.push_back(statement); });
    }
    findBranches(labels);
    for (changed_ = true; std::exchange(changed_, false);) {
      for (const Statement* statement : statements_) findDependence(*statement);
    }
    for (changed_ = true; std::exchange(changed_, false);) {
      for (std::size_t at = statements_.size(); at-- != 0;) findUses(at);
    }
  }

  // The threads that have any of these bits need not make it.
  IndexBits spareIn(const Statement& load) { return idleIn(load) & ~dependenceOfOperands(load); }

 private:
  struct Register {
    std::vector<const Statement*> definitions;
    Dependence dependence{};
    IndexBits idle = kAllIndexBits;
  };

  template <class Visit>
  void forEachResult(const Statement& statement, Visit visit) {
    const StringRef opcode = opcodeOf(statement);
    if (!statement.operands.empty() && statement.operands[0].kind != Operand::Kind::Address && opcode != "bra" &&
        opcode != "bar")
      forEachWord(statement.operands[0], [&](StringRef word) { visit(registers_[word]); });
  }

  void findBranches(const llvm::StringMap<std::size_t>& labels) {
    std::vector<Successors> successors;
    for (const Statement* statement : statements_) {
      const std::size_t following = successors.size() + 1;
      const bool jumps = opcodeOf(*statement) == "bra" && statement->operands.size() == 1;
      const bool leaves = statement->name == "ret" || statement->name == "exit";
      Successors& next = successors.emplace_back();
      if (jumps || leaves) next.push_back(jumps ? labels.lookup(statement->operands[0].word) : statements_.size());
      if (next.empty() || !statement->guard.empty()) next.push_back(following);
    }
    chosen_ = statementsChosenByBranches(successors);
  }

  Dependence dependenceOf(StringRef word) const {
    if (const auto own = registers_.find(word); own != registers_.end()) return own->second.dependence;
    Dependence found{};
    for (unsigned bit = 0; word == "%tid.x" && bit < 10; ++bit) found[bit] = 1U << bit;
    const bool isKnown =
        !word.starts_with('%') || word == "%tid.x" || word.contains("ctaid") || word.contains("cluster");
    return isKnown ? found : everywhere(kAllIndexBits);
  }

  IndexBits dependenceOfOperands(const Statement& statement) const {
    IndexBits all = 0;
    for (const Operand& operand : llvm::concat<const Operand>(
             statement.guard, llvm::drop_begin(statement.operands, statement.operands.empty() ? 0 : 1)))
      forEachWord(operand, [&](StringRef word) { all |= anywhere(dependenceOf(word)); });
    return all;
  }

  // Nothing, unless it only picks and moves the bits of words, which are as `ofWord` says.
  static std::optional<Dependence> followBits(const Statement& statement,
                                              llvm::function_ref<Dependence(StringRef)> ofWord) {
    if (statement.operands.size() < 2 || !statement.guard.empty() || !statement.name.ends_with("32") ||
        llvm::any_of(statement.operands, [](const Operand& own) { return own.kind != Operand::Kind::Word; }))
      return std::nullopt;
    const StringRef opcode = opcodeOf(statement);
    const Dependence given = ofWord(statement.operands[1].word);
    const std::optional<std::uint64_t> number = numberIn(statement, 2);
    if (opcode == "mov" || (number && statement.name.starts_with("shfl.sync.idx"))) return given;
    const bool isBitwise = (opcode == "or" || opcode == "xor") && statement.operands.size() == 3;
    const std::optional<std::uint64_t> length = statement.name == "bfe.u32" ? numberIn(statement, 3) : 32;
    if (!isBitwise && (!number || !length || (opcode != "and" && *number > 31))) return std::nullopt;
    const Dependence other = isBitwise ? ofWord(statement.operands[2].word) : Dependence{};
    Dependence made{};
    for (unsigned bit = 0; bit < made.size(); ++bit) {
      if (isBitwise) {
        made[bit] = given[bit] | other[bit];
      } else if (opcode == "and") {
        made[bit] = (*number >> bit & 1) != 0 ? given[bit] : 0;
      } else if (opcode == "shl") {
        made[bit] = bit >= *number ? given[bit - *number] : 0;
      } else if (opcode == "shr" || statement.name == "bfe.u32") {
        made[bit] = bit < *length ? given[std::min<std::size_t>(31, bit + *number)] : 0;
      } else {
        return std::nullopt;
      }
    }
    return made;
  }

  void findDependence(const Statement& statement) {
    const IndexBits ofOperands = dependenceOfOperands(statement);
    if (opcodeOf(statement) == "bra" && (ofOperands & ~ofBranches_) != 0) ofBranches_ |= ofOperands, changed_ = true;
    const Dependence made =
        followBits(statement, [&](StringRef word) { return dependenceOf(word); })
            .value_or(everywhere(
                onlyComputes(statement) || isPlainLoad(statement) || lanesCrossedBy(statement) != kLaneBits ? ofOperands
                : computesInWarp(statement) ? ofOperands | kLaneBits
                                            : kAllIndexBits));
    forEachResult(statement, [&](Register& own) {
      for (auto [known, more] : llvm::zip(own.dependence, made)) {
        // Which of several definitions a thread has met depends on its branches.
        const IndexBits all = known | more | (own.definitions.size() > 1 ? ofBranches_ : 0);
        changed_ = std::exchange(known, all) != all || changed_;
      }
    });
  }

  // What holds whichever statement has given the register its value. Nothing does for any other word.
  template <class Visit>
  bool forEachDefinition(StringRef word, unsigned depth, Visit visit) const {
    const auto own = registers_.find(word);
    if (depth == kDeepest || own == registers_.end() || own->second.definitions.size() > 3) return false;
    for (const Statement* definition : own->second.definitions) visit(*definition);
    return true;
  }

  // For each of a value's bits, those of the index that are sure to set it.
  Dependence settersOf(StringRef word, unsigned depth) const {
    if (word == "%tid.x") return dependenceOf(word);
    Dependence common = everywhere(kAllIndexBits);
    const bool isKnown = forEachDefinition(word, depth, [&](const Statement& own) {
      const Dependence made =
          followBits(own, [&](StringRef given) { return settersOf(given, depth + 1); }).value_or(Dependence{});
      const IndexBits kept = opcodeOf(own) == "xor" ? 0 : opcodeOf(own) == "shfl" ? ~kLaneBits : kAllIndexBits;
      for (auto [all, one] : llvm::zip(common, made)) all &= one & kept;
    });
    return isKnown ? common : Dependence{};
  }

  // The predicate holds only in threads that lack all these.
  IndexBits excludedBy(const Operand& predicate, unsigned depth = 0) const {
    IndexBits common = predicate.prefix == 0 ? kAllIndexBits : 0;
    const bool isKnown = forEachDefinition(predicate.word, depth, [&](const Statement& own) {
      if (own.operands.size() != 3 || !own.guard.empty() || own.operands[0].kind != Operand::Kind::Word)
        return void(common = 0);
      if (own.name == "and.pred")
        return void(common &= excludedBy(own.operands[1], depth + 1) | excludedBy(own.operands[2], depth + 1));
      // The value is below this.
      const std::uint64_t bound = own.name == "setp.lt.u32" ? numberIn(own, 2).value_or(0)
                                  : own.name.starts_with("setp.eq") && numberIn(own, 2) == 0U ? 1
                                                                                              : 0;
      Dependence setters = settersOf(own.operands[1].word, 0);
      std::fill_n(setters.begin(), std::min<int>(std::bit_width(bound - 1), setters.size()), 0);
      common &= anywhere(setters);
    });
    return isKnown ? common : 0;
  }

  IndexBits idleIn(const Statement& statement) {
    IndexBits idle = kAllIndexBits;
    forEachResult(statement, [&](const Register& own) { idle &= own.idle; });
    return idle;
  }

  void use(const Operand& operand, IndexBits idle) {
    forEachWord(operand, [&](StringRef word) {
      const auto own = registers_.find(word);
      if (own != registers_.end() && (own->second.idle & ~idle) != 0) own->second.idle &= idle, changed_ = true;
    });
  }

  static bool hasEffect(const Statement& statement) {
    return !onlyComputes(statement) && !isPlainLoad(statement) && !computesInWarp(statement);
  }

  // In threads with any of these bits, it does not matter whether the statement is reached.
  IndexBits needlessIn(const Statement& statement) {
    return hasEffect(statement)        ? 0
           : computesInWarp(statement) ? idleIn(statement) & ~kLaneBits
           : isPlainLoad(statement)    ? spareIn(statement)
                                       : idleIn(statement);
  }

  // The same, for all that a branch decides on.
  IndexBits needlessInChosen(std::size_t branch) {
    const std::set<std::size_t>& chosen = chosen_[branch];
    IndexBits idle = chosen.empty() ? 0 : kAllIndexBits;
    for (const std::size_t at : chosen) {
      const Statement& own = *statements_[at];
      if (idle == 0 || opcodeOf(own) == "bra") continue;
      if (onlyComputes(own) && !own.operands.empty() && own.operands[0].kind == Operand::Kind::Word) {
        const auto [first, last] = mentions_.lookup(own.operands[0].word);
        if (first == at &&
            llvm::all_of(llvm::seq(first, last + 1), [&](std::size_t use) { return chosen.contains(use); }))
          continue;
      }
      idle &= needlessIn(own) | (own.guard.empty() ? 0 : excludedBy(own.guard[0]));
    }
    return idle;
  }

  void findUses(std::size_t at) {
    const Statement& statement = *statements_[at];
    IndexBits idle = computesInWarp(statement) && statement.guard.empty()
                         ? idleIn(statement) & ~lanesCrossedBy(statement)
                     : opcodeOf(statement) == "bra" && statement.operands.size() == 1 ? needlessInChosen(at)
                                                                                      : needlessIn(statement);
    for (const Operand& guard : statement.guard) use(guard, idle), idle |= excludedBy(guard);
    const bool isConjunction = statement.name == "and.pred" && statement.operands.size() == 3;
    for (std::size_t i = hasEffect(statement) ? 0 : 1; i < statement.operands.size(); ++i)
      use(statement.operands[i], idle | (isConjunction ? excludedBy(statement.operands[3 - i]) : 0));
  }

  static constexpr unsigned kDeepest = 6;
  std::vector<const Statement*> statements_;
  std::vector<std::set<std::size_t>> chosen_;                      // by each branch
  llvm::StringMap<std::pair<std::size_t, std::size_t>> mentions_;  // the first and the last statement with each word
  llvm::StringMap<Register> registers_;
  IndexBits ofBranches_ = 0;
  bool changed_ = false;
};

}  // namespace

void spareRedundantLoads(std::vector<Item>& body) {
  const std::vector<Item> analysed = withConstantsCopied(body);
  SpareThreads threads(analysed);
  std::vector<Item> changed{{Declaration{.name = "%heddle_index", .type = "b32", .elementSize = 4}, 0, true},
                            {Declaration{.name = "%heddle_loads", .type = "pred"}, 0, true}};
  for (const Item& item : body) {
    const auto* load = std::get_if<Statement>(&item.what);
    const IndexBits spare =
        load != nullptr && isPlainLoad(*load) && !load->operands.empty() ? threads.spareIn(*load) : 0;
    if (spare != 0) {
      const std::string text = llvm::formatv(
          "mov.u32 %heddle_index, %tid.x; and.b32 %heddle_index, %heddle_index, {0}; setp.eq{1}.u32 %heddle_loads, "
          "%heddle_index, 0;",
          spare, load->guard.empty() ? "" : ".and");
      for (Statement& test : Parser(text).parse()) changed.push_back({std::move(test), item.line, true});
      llvm::append_range(std::get<Statement>(changed.back().what).operands, load->guard);
    }
    changed.push_back(item);
    if (spare != 0) std::get<Statement>(changed.back().what).guard = {{.word = "%heddle_loads"}};
  }
  body = std::move(changed);
}

}  // namespace heddle::ptx
