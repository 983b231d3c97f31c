// The C and C++ libraries are not compiled by heddle, so their accesses are guarded where they are called.
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr int kNone = -1;
constexpr int kResult = -2;  // known only when the call has returned

// The arguments that give a range: `count` elements of `size` bytes. With no count, it is a string of any length.
struct Touch {
  int pointer;
  unsigned flags;
  int count = kNone;
  int size = kNone;
};

const StringMap<std::vector<Touch>>& touchesByName() {
  constexpr unsigned kUses = kHostReads | kHostUses;
  constexpr unsigned kReadsString = kHostReads | kHostString;
  constexpr unsigned kWritesString = kHostWrites | kHostString;
  static const StringMap<std::vector<Touch>> table = [] {
    const std::vector<std::pair<StringRef, std::vector<Touch>>> rows{
        {"memcmp bcmp", {{0, kUses, 2}, {1, kUses, 2}}},
        {"memcpy memmove mempcpy __memcpy_chk __memmove_chk", {{1, kHostReads, 2}, {0, kHostWrites, 2}}},
        {"bcopy", {{0, kHostReads, 2}, {1, kHostWrites, 2}}},
        {"memset __memset_chk", {{0, kHostWrites, 2}}},
        {"bzero explicit_bzero", {{0, kHostWrites, 1}}},
        {"memchr memrchr", {{0, kHostReads, 2}}},
        {"memmem", {{0, kHostReads, 1}, {2, kHostReads, 3}}},
        {"qsort qsort_r", {{0, kHostWrites, 1, 2}}},
        {"bsearch", {{1, kHostReads, 2, 3}}},
        {"fread fread_unlocked", {{0, kHostWrites, kResult, 1}}},
        {"__fread_chk", {{0, kHostWrites, kResult, 2}}},
        {"fwrite fwrite_unlocked", {{0, kUses, 2, 1}}},
        {"read pread pread64 recv recvfrom __read_chk __pread_chk __pread64_chk __recv_chk",
         {{1, kHostWrites, kResult}}},
        {"write pwrite pwrite64 send sendto", {{1, kUses, 2}}},
        {"getrandom", {{0, kHostWrites, kResult}}},
        // std::istream::read, std::ostream::write, and what << of a string becomes.
        {"_ZNSi4readEPcl", {{1, kHostWrites, 2}}},
        {"_ZNSo5writeEPKcl _ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l",
         {{1, kUses, 2}}},
        {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", {{1, kReadsString}}},
        {"strlen strchr strrchr strdup puts fputs atoi atol atoll atof strtol strtoul strtoll strtoull strtof strtod "
         "sscanf "
         "__isoc99_sscanf __isoc23_sscanf __isoc23_strtol __isoc23_strtoul __isoc23_strtoll __isoc23_strtoull",
         {{0, kReadsString}}},
        {"strnlen strndup", {{0, kReadsString, 1}}},
        {"strcmp strcasecmp strcoll strstr strspn strcspn strpbrk", {{0, kReadsString}, {1, kReadsString}}},
        {"strncmp strncasecmp", {{0, kReadsString, 2}, {1, kReadsString, 2}}},
        {"strcpy stpcpy strcat __strcpy_chk __stpcpy_chk __strcat_chk", {{1, kReadsString}, {0, kWritesString}}},
        {"strncpy __strncpy_chk", {{1, kReadsString, 2}, {0, kHostWrites, 2}}},
        {"strncat __strncat_chk", {{1, kReadsString, 2}, {0, kWritesString}}},
        {"sprintf vsprintf __sprintf_chk __vsprintf_chk", {{0, kWritesString}}},
        {"fgets snprintf vsnprintf __snprintf_chk __vsnprintf_chk", {{0, kWritesString, 1}}}};
    StringMap<std::vector<Touch>> all;
    for (const auto& [names, touches] : rows) {
      for (const StringRef name : split(names, ' ')) all[name] = touches;
    }
    return all;
  }();
  return table;
}

// The strings that a literal format prints whole.
std::vector<Touch> printedBy(const CallBase& site) {
  std::vector<Touch> strings;
  StringRef format;
  int next = static_cast<int>(site.getFunctionType()->getNumParams());
  if (!site.getFunctionType()->isVarArg() || !site.getCalledOperand()->getName().contains("printf") || next == 0 ||
      !getConstantStringInfo(site.getArgOperand(next - 1), format) || format.contains('$'))
    return strings;
  while (!(format = format.split('%').second).empty()) {
    const StringRef directive = format.take_front(format.find_first_not_of("0123456789-+ #'.*hlLjzt") + 1);
    format = format.drop_front(directive.size());
    next += static_cast<int>(directive.count('*'));
    if (directive.ends_with("s") && directive.find_first_of(".l") == StringRef::npos)
      strings.push_back({next, kHostReads | kHostString});
    if (!directive.ends_with("%") && !directive.ends_with("m")) ++next;
  }
  return strings;
}

}  // namespace

Instruction* placeAfter(CallBase& site) {
  auto* invoke = dyn_cast<InvokeInst>(&site);
  return invoke != nullptr ? &*SplitEdge(invoke->getParent(), invoke->getNormalDest())->getFirstInsertionPt()
                           : site.getNextNode();
}

SmallVector<LibraryAccess> accessesOf(CallBase& site) {
  const Function* callee = site.getCalledFunction();
  if (callee == nullptr || !callee->isDeclarationForLinker()) return {};
  std::vector<Touch> touches = touchesByName().lookup(callee->getName());
  append_range(touches, printedBy(site));
  const auto operand = [&](int index) -> Value* {
    return index == kResult                                      ? &site
           : index >= 0 && std::cmp_less(index, site.arg_size()) ? site.getArgOperand(index)
                                                                 : nullptr;
  };
  const auto isNumber = [&](int index) {
    return index == kNone || (operand(index) != nullptr && operand(index)->getType()->isIntegerTy());
  };
  SmallVector<LibraryAccess> accesses;
  for (const auto& [pointer, flags, count, size] : touches) {
    // The program may have a function of its own by such a name.
    if (operand(pointer) == nullptr || !operand(pointer)->getType()->isPointerTy() || isa<Constant>(operand(pointer)) ||
        !isNumber(count) || !isNumber(size))
      continue;
    const bool isKnownLater = count == kResult || (flags & (kHostWrites | kHostString)) == (kHostWrites | kHostString);
    Builder builder(isKnownLater ? placeAfter(site) : &site);
    // Work that the call follows must have run before it, whatever it turns out to write.
    if (isKnownLater) accesses.push_back({operand(pointer), builder.getInt64(0), kHostWrites | kHostSeen, &site});
    Value* bytes =
        count != kNone ? builder.CreateSExtOrTrunc(operand(count), builder.getInt64Ty()) : builder.getInt64(INT64_MAX);
    if (count == kResult) bytes = builder.CreateBinaryIntrinsic(Intrinsic::smax, bytes, builder.getInt64(0));
    if (size != kNone) bytes = builder.CreateMul(bytes, builder.CreateZExtOrTrunc(operand(size), builder.getInt64Ty()));
    accesses.push_back({operand(pointer), bytes, flags, &*builder.GetInsertPoint()});
  }
  return accesses;
}

}  // namespace heddle::lower
