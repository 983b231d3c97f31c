// PTX's fetch from a texture object.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

void fetch(Instruction& i) {
  using enum __heddle::Fetch;
  const int shape = i.oneOf("1d 2d 3d a1d a2d");
  const std::vector<Operand> source = i.elements(1);
  const bool isWhole = i.type(1) == Type::S32;
  if (shape < 0 || !i.has("v4") || source.size() != 2 || sizeOf(i.type()) != 4 || (isWhole && shape != 0)) i.refuse();
  const std::vector<Operand> given = source[1].parts.empty() ? std::vector{source[1]} : source[1].parts;
  const unsigned layered = shape > 2 ? 1 : 0;
  const unsigned axes = 1 + shape % 3;
  i.has("base");
  const bool hasLevel = i.has("level");
  if (given.size() < layered + axes || i.count() != (hasLevel ? 3 : 2) || i[0].parts.size() != 4) i.refuse();

  const auto coordinate = [&](const Operand& operand, bool whole) {
    return whole ? i.b.CreateSIToFP(i.read(operand, 32), i.b.getDoubleTy()) : i.widen(i.read(operand, 32), Type::F32);
  };
  Value* zero = ConstantFP::getZero(i.b.getDoubleTy());
  std::array<Value*, 3> at{zero, zero, zero};
  for (unsigned axis = 0; axis < axes; ++axis) at[axis] = coordinate(given[layered + axis], isWhole);
  if (layered != 0) at[axes] = coordinate(given[0], true);
  const __heddle::Fetch kind = isWhole ? Linear : std::array{Plain1D, Plain2D, Plain3D, Layered1D, Layered2D}[shape];
  call(i.b, Hook::sim_texture_,
       {i.site(), i.read(source[0], 64), i.tag(kind), at[0], at[1], at[2], hasLevel ? coordinate(i[2], false) : zero});
  for (const auto [component, target] : enumerate(i[0].parts))
    i.write(target, call(i.b, Hook::sim_texel_, i.b.getInt32(component)));
}

}  // namespace

const Table& textureInstructions() {
  static const Table table{{"tex", fetch}};
  return table;
}

}  // namespace heddle::ptx
