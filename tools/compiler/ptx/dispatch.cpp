// Which table has an instruction, and which architectures.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

// The oldest architecture that has this instruction.
unsigned architectureOf(const std::string& name) {
  // The start of an instruction, a modifier that it must also have, and the architecture.
  static constexpr std::tuple<const char*, const char*, unsigned> kRows[] = {{"elect", "", 90},
                                                                             {"stmatrix", "", 90},
                                                                             {"wgmma", "", 90},
                                                                             {"cp.async.bulk", "", 90},
                                                                             {"griddepcontrol", "", 90},
                                                                             {"", "cluster", 90},
                                                                             {"setmaxnreg", "", 90},
                                                                             {"tensormap", "", 90},
                                                                             {"mma", ".e4m3", 89},
                                                                             {"mma", ".e5m2", 89},
                                                                             {"cvt", ".e4m3", 89},
                                                                             {"cvt", ".e5m2", 89},
                                                                             {"cp.async", "", 80},
                                                                             {"mbarrier", "", 80},
                                                                             {"redux", "", 80},
                                                                             {"", ".bf16", 80},
                                                                             {"", ".tf32", 80},
                                                                             {"mma", ".m16n8k16", 80},
                                                                             {"mma", ".m16n8k32", 80},
                                                                             {"mma", ".f64", 80},
                                                                             {"mma.sp", "", 80},
                                                                             {"mma", ".m16n8k64", 80},
                                                                             {"mma", ".m8n8k32", 75},
                                                                             {"ldmatrix", "", 75},
                                                                             {"movmatrix", "", 75},
                                                                             {"tanh", "", 75},
                                                                             {"mma", ".m16n8k8", 75},
                                                                             {"mma", ".m8n8k16", 75},
                                                                             {"mma", "", 70},
                                                                             {"match", "", 70},
                                                                             {"nanosleep", "", 70},
                                                                             {"dp4a", "", 61},
                                                                             {"dp2a", "", 61}};
  for (const auto& [start, modifier, architecture] : kRows) {
    if (name.starts_with(start) && name.find(modifier) != std::string::npos) return architecture;
  }
  return 0;
}

}  // namespace

std::array<const Table*, 9> allTables() {
  return {&memoryInstructions(),    &collectiveInstructions(), &matrixInstructions(),
          &warpgroupInstructions(), &tensorMapInstructions(),  &comparisonInstructions(),
          &textureInstructions(),   &integerInstructions(),    &floatInstructions()};
}

void requireArchitecture(Builder& builder, const std::string& name, unsigned architecture) {
  if (const unsigned needed = architectureOf(name); needed > architecture) {
    lower::insertRefusal(builder, name + " needs -arch=sm_" + Twine(needed) + " or later")
        ->addFnAttr(Attribute::get(builder.getContext(), lower::kIllegal));
  }
}

void dispatch(Instruction& instruction) {
  const bool real = instruction.typeCount() != 0 && isFloat(instruction.type());
  const Table* other = real || instruction.opcode == "cvt" ? &integerInstructions() : &floatInstructions();
  for (const Table* table : allTables()) {
    const auto entry = table->find(instruction.opcode);
    if (entry == table->end() || table == other) continue;
    entry->second(instruction);
    return instruction.requireAllUnderstood();
  }
  instruction.refuse();
}

}  // namespace heddle::ptx
