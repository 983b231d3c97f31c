// Which table has an instruction.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {

std::array<const Table*, 10> allTables() {
  return {&memoryInstructions(),    &collectiveInstructions(), &matrixInstructions(),     &fragmentInstructions(),
          &warpgroupInstructions(), &tensorMapInstructions(),  &comparisonInstructions(), &textureInstructions(),
          &integerInstructions(),   &floatInstructions()};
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
