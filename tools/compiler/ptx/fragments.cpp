// PTX's wmma, which nvcc makes of mma.h.
#include "detail/fragments.h"

#include "ptx/instruction.h"
#include "ptx/tiles.h"

namespace heddle::ptx {
namespace {

using namespace llvm;

// The registers of one operand.
class Fragment {
 public:
  Fragment(Instruction& instruction, __heddle::Tile use, Type type, unsigned operand)
      : i(instruction), type_(type), layout_{use, 0, 0, 0, sizeOf(type)}, registers_(i.elements(operand)) {
    constexpr std::array<std::array<unsigned, 3>, 5> kShapes{
        {{16, 16, 16}, {8, 32, 16}, {32, 8, 16}, {16, 16, 8}, {8, 8, 4}}};
    const int shape = i.oneOf("m16n16k16 m8n32k16 m32n8k16 m16n16k8 m8n8k4");
    if (shape < 0) throw Unsupported("fragments of less than a byte");
    std::tie(layout_.m, layout_.n, layout_.k) = std::tuple_cat(kShapes[shape]);
    // Factors of halves always fill eight registers, with repeats.
    if (registers_.size() != (type == Type::F16 && use != __heddle::Tile::C ? 8 : layout_.distinct() / perRegister()))
      i.refuse();
  }

  const __heddle::FragmentLayout& layout() const { return layout_; }
  Type type() const { return type_; }
  llvm::Type* element() const { return i.b.getIntNTy(8 * layout_.size); }

  // `visit` takes a row, a column and the element's bits.
  void read(const std::function<void(Value*, Value*, Value*)>& visit) const {
    for (unsigned n = 0; n < layout_.distinct(); ++n) {
      const auto [row, column] = positionOf(n);
      visit(row, column,
            i.b.CreateTrunc(i.b.CreateLShr(i.read(registers_[n / perRegister()], 64), shiftOf(n)), element()));
    }
  }

  // `at` gives the bits for a row and a column.
  void write(const std::function<Value*(Value*, Value*)>& at) const {
    std::vector<Value*> packed(layout_.distinct() / perRegister(), i.b.getInt64(0));
    for (unsigned n = 0; n < layout_.distinct(); ++n) {
      Value*& own = packed[n / perRegister()];
      own = i.b.CreateOr(own, i.b.CreateShl(i.b.CreateZExt(std::apply(at, positionOf(n)), own->getType()), shiftOf(n)));
    }
    for (const auto [index, target] : enumerate(registers_)) i.write(target, packed[index % packed.size()]);
  }

 private:
  unsigned perRegister() const { return std::max(1U, 4 / layout_.size); }
  std::uint64_t shiftOf(unsigned n) const { return std::uint64_t{8} * layout_.size * (n % perRegister()); }

  std::pair<Value*, Value*> positionOf(unsigned n) const {
    Value* line = i.b.CreateAdd(i.b.CreateLShr(lane_, 2), i.b.getInt32(layout_.line(n)));
    Value* place = i.b.CreateAdd(i.b.CreateMul(i.b.CreateAnd(lane_, 3), i.b.getInt32(layout_.run())),
                                 i.b.getInt32(layout_.place(n)));
    return layout_.linesAreColumns() ? std::pair(place, line) : std::pair(line, place);
  }

  Instruction& i;
  Type type_;
  __heddle::FragmentLayout layout_;
  std::vector<Operand> registers_;
  Value* lane_ = i.lane();
};

// The warp acts as one, so its lanes are ordered around it.
void transferFragment(Instruction& i, bool loads) {
  if (i.typeCount() == 0) throw Unsupported("fragments of less than a byte");
  const Fragment whole(i, static_cast<__heddle::Tile>(std::min(2, i.oneOf("a b c d"))), i.type(), loads ? 0 : 1);
  const __heddle::FragmentLayout& layout = whole.layout();
  const bool byRows = i.oneOf("row col") == 0;
  Value* first = i.place(loads ? 1 : 0);
  Value* stride = i.count() > 2 ? i.in(2, 32) : i.b.getInt32(byRows ? layout.columns() : layout.rows());
  Value* pitch = i.b.CreateMul(i.b.CreateZExt(stride, i.b.getInt64Ty()), i.b.getInt64(layout.size));
  Value* address = lower::bitsOf(i.b, first);
  i.require(i.b.CreateNot(i.isLocal(first)), Rule::FragmentInMemory, i.b.getInt32(0));
  i.requireConverged(true, i.b.CreateAdd(address, i.b.CreateShl(pitch, 40)));
  i.warp(WarpOp::Sync, nullptr, nullptr);
  const unsigned alignment = layout.alignment(byRows);
  i.require(i.b.CreateIsNull(i.b.CreateAnd(i.b.CreateOr(address, pitch), alignment - 1)), Rule::FragmentAlignment,
            i.b.getInt32(alignment));
  const auto at = [&](Value* row, Value* column) {
    return i.b.CreateGEP(whole.element(), first,
                         i.b.CreateAdd(i.b.CreateMul(byRows ? row : column, stride), byRows ? column : row));
  };
  if (loads) {
    whole.write([&](Value* row, Value* column) { return i.b.CreateLoad(whole.element(), at(row, column)); });
  } else {
    whole.read([&](Value* row, Value* column, Value* bits) { i.b.CreateStore(bits, at(row, column)); });
  }
  i.warp(WarpOp::Sync, nullptr, nullptr);
}

void multiplyFragments(Instruction& i) {
  using enum __heddle::Tile;
  if (i.oneOf("m8n8k32 m8n8k128") >= 0) throw Unsupported("fragments of less than a byte");
  i.has("row"), i.has("col"), i.has("rn");
  const bool ofHalves = i.typeCount() == 2;
  const Fragment sums(i, C, i.type(), 0);
  const std::array operands{Fragment(i, A, ofHalves ? Type::F16 : i.type(1), 1),
                            Fragment(i, B, ofHalves ? Type::F16 : i.type(2), 2),
                            Fragment(i, C, i.type(i.typeCount() - 1), 3)};
  for (const Fragment& operand : operands) {
    operand.read([&](Value* row, Value* column, Value* bits) {
      putElement(i, operand.layout().use, row, column, bits, operand.type());
    });
  }
  const auto byte = [](unsigned value) { return static_cast<unsigned char>(value); };
  const __heddle::TileProduct product{byte(sums.layout().m),
                                      byte(sums.layout().n),
                                      byte(sums.layout().k),
                                      false,
                                      operands[0].type(),
                                      operands[1].type(),
                                      i.type(),
                                      Multiplying::Fragments};
  i.requireConverged();
  i.warp(WarpOp::MultiplyTiles, nullptr, nullptr, i.b.getInt64(std::bit_cast<std::uint64_t>(product)));
  sums.write([&](Value* row, Value* column) { return i.b.CreateTrunc(takeSum(i, row, column), sums.element()); });
}

}  // namespace

const Table& fragmentInstructions() {
  static const Table table{{"wmma", [](Instruction& i) {
                              i.has("sync"), i.has("aligned");
                              i.has("mma") ? multiplyFragments(i) : transferFragment(i, i.oneOf("load store") == 0);
                            }}};
  return table;
}

}  // namespace heddle::ptx
