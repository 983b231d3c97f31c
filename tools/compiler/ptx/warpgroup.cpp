// PTX's instructions for warpgroups.
#include "abi/async_proxy.h"
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

// The types of factor, each with the options that follow scale-d among its operands.
struct Family {
  Type type;
  bool negates;
  bool transposes;
};
constexpr std::array<Family, 8> kFamilies{{{Type::F16, true, true},
                                           {Type::BF16, true, true},
                                           {Type::TF32, true, false},
                                           {Type::E4M3, true, false},
                                           {Type::E5M2, true, false},
                                           {Type::S8, false, false},
                                           {Type::U8, false, false},
                                           {Type::U32, false, false}}};

WgmmaForm productOf(Instruction& i) {
  const bool ofBits = i.has("b1") && i.has("and") && i.has("popc");
  WgmmaForm form{0,
                 ofBits ? Type::U32 : i.type(1),
                 ofBits ? Type::U32 : i.type(2),
                 i.type(0),
                 i.has("sp"),
                 i[1].kind == Operand::Kind::Vector,
                 i.has("satfinite")};
  form.columns = i.elements(0).size() * 8 / sizeOf(form.sum);
  const unsigned depth = (ofBits ? 256 : 32 / sizeOf(form.a)) * (form.sparse ? 2 : 1);
  if (!i.has(("m64n" + Twine(form.columns) + "k" + Twine(depth)).str()) || form.columns % 8 != 0 ||
      form.columns > 256 || (form.aInRegisters && i.elements(1).size() != 4))
    i.refuse();
  return form;
}

void multiplyAsync(Instruction& i) {
  const WgmmaForm form = productOf(i);
  const auto* family = std::ranges::find(kFamilies, form.a, &Family::type);
  if (family == kFamilies.end()) i.refuse();
  const auto put = [&](unsigned first, const std::vector<Operand>& registers) {
    for (const Operand& one : registers) call(i.b, Hook::sim_operand_put_, {i.b.getInt32(first++), i.read(one, 32)});
  };
  put(0, i.elements(0));
  if (form.aInRegisters) put(kFirstOfA, i.elements(1));
  unsigned next = 3;
  if (form.sparse) put(kSparsityRegister, {i[next++]});
  Value* options = i.b.getInt32(0);
  // Takes the next operand, of which this bit sets the option.
  const auto take = [&](WgmmaOption option, unsigned bit) {
    options = i.b.CreateOr(i.b.CreateShl(i.b.CreateAnd(i.b.CreateLShr(i.in(next++, 32), bit), 1), option), options);
  };
  if (form.sparse) take(kSelector, 0);
  take(kAddsToSums, 0);
  if (family->negates) take(kNegatesA, 31), take(kNegatesB, 31);
  if (family->transposes && !form.aInRegisters) take(kTransposesA, 0);
  if (family->transposes) take(kTransposesB, 0);
  if (next != i.count()) i.refuse();
  i.requireConverged();
  call(i.b, Hook::sim_wgmma_,
       {i.site(), i.b.getInt64(std::bit_cast<std::uint64_t>(form)), options,
        form.aInRegisters ? i.b.getInt64(0) : i.in(1, 64), i.in(2, 64)});
  unsigned index = 0;
  for (const Operand& sum : i.elements(0)) i.write(sum, call(i.b, Hook::sim_operand_get_, i.b.getInt32(index++)));
}

void wgmma(Instruction& i) {
  if (!i.has("sync") || !i.has("aligned")) i.refuse();
  switch (i.oneOf("mma_async fence commit_group wait_group")) {
    case 0: return multiplyAsync(i);
    case 1: call(i.b, Hook::sim_wgmma_fence_); return;
    case 2: call(i.b, Hook::sim_wgmma_commit_, i.site()); return;
    case 3: call(i.b, Hook::sim_wgmma_wait_, i.in(0, 32)); return;
    default: i.refuse();
  }
}

}  // namespace

const Table& warpgroupInstructions() {
  static const Table table{
      {"wgmma", wgmma},
      // Registers are not counted.
      {"setmaxnreg", [](Instruction& i) { i.oneOf("inc dec"), i.has("sync"), i.has("aligned"); }},
      {"tcgen05", [](Instruction& i) { throw Unsupported("Blackwell's tensor cores (" + i.name() + ")"); }}};
  return table;
}

}  // namespace heddle::ptx
