// PTX's instructions for the matrices that a warp holds between its lanes.
#include "abi/address_space.h"
#include "abi/async_proxy.h"
#include "ptx/instruction.h"
#include "ptx/tiles.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

using __heddle::Tile;

// In a matrix fragment, each group of four lanes holds a row.
struct Place {
  Instruction& i;
  Value* lane = i.lane();
  Value* group(unsigned plus) const { return i.b.CreateAdd(i.b.CreateLShr(lane, 2), i.b.getInt32(plus)); }
  Value* member(unsigned times, unsigned plus) const {
    return i.b.CreateAdd(i.b.CreateMul(i.b.CreateAnd(lane, 3), i.b.getInt32(times)), i.b.getInt32(plus));
  }
};

Value* fromLane(Instruction& i, Value* word, Value* lane) {
  Value* operands = i.b.CreateOr(i.b.CreateZExt(lane, i.b.getInt64Ty()), std::uint64_t{31} << 32);
  return i.b.CreateTrunc(i.warp(WarpOp::ShuffleIndex, nullptr, word, operands), i.b.getInt32Ty());
}

// Of an 8 by 8 matrix of halves, of which each lane holds two.
Value* transposed(Instruction& i, Value* pair) {
  const Place place{i};
  const auto half = [&](unsigned which) {
    Value* source = fromLane(i, pair, i.b.CreateAdd(place.member(8, 4 * which), i.b.CreateLShr(place.lane, 3)));
    return i.b.CreateAnd(i.b.CreateLShr(source, i.b.CreateShl(i.b.CreateAnd(place.lane, 4), 2)), 0xffff);
  };
  Value* low = half(0);
  return i.b.CreateOr(low, i.b.CreateShl(half(1), 16));
}

void requireWholeWarp(Instruction& i) {
  if (!i.has("m8n8") || !i.has("sync") || !i.has("aligned")) i.refuse();
  i.requireConverged();
}

// Each lane gives the address of one row.
void transferMatrices(Instruction& i) {
  requireWholeWarp(i);
  i.oneOf("x1 x2 x4");
  const bool loads = i.opcode == "ldmatrix";
  const Place place{i};
  Value* given = i.address(loads ? 1 : 0, i.space());
  Value* own = i.b.CreatePtrToInt(given, i.b.getInt32Ty());
  if (i.space() == Space::Global) {
    Value* isIgnored = i.b.CreateICmpUGE(place.lane, i.b.getInt32(8 * i.elements(loads ? 0 : 1).size()));
    i.require(i.b.CreateOr(isIgnored, i.isShared(given)), Rule::RowInShared, own);
  }
  unsigned firstRow = 0;
  for (const Operand& pair : i.elements(loads ? 0 : 1)) {
    Value* row = fromLane(i, own, place.group(std::exchange(firstRow, firstRow + 8)));
    i.requireMultiple(row, 16, Rule::RowAlignment);
    Value* address = call(i.b, Hook::shared_pointer_, i.b.CreateAdd(row, place.member(4, 0)));
    Value* value = loads ? i.b.CreateLoad(i.b.getInt32Ty(), address) : i.read(pair, 32);
    if (i.has("trans")) value = transposed(i, value);
    if (loads) {
      i.write(pair, value);
    } else {
      i.b.CreateStore(value, address);
    }
  }
}

// What each element of an operand is.
struct Element {
  unsigned bits;
  Type type;  // of the same kind, where it has no Type of its own

  unsigned perRegister() const { return std::max(1U, 32 / bits); }
};

// An mma instruction: D = A * B + C.
class Product {
 public:
  explicit Product(Instruction& instruction) : i(instruction), b(i.b), place_{i} {
    static const std::map<StringRef, Element> narrow{
        {"s4", {4, Type::S8}}, {"u4", {4, Type::U8}}, {"b1", {32, Type::U32}}};
    unsigned typed = 0;
    for (StringRef part : split(i.name(), '.')) {
      if (narrow.contains(part) && i.has(part.str())) {
        elements_.push_back(narrow.at(part));
      } else if (part == "row" || part == "col") {
        byRows_.push_back(i.has(part.str()) && part == "row");
      } else if (part.contains("n8k") && i.has(part.str())) {
        part.drop_front().split('n').first.getAsInteger(10, rows_);
        part.split('k').second.getAsInteger(10, depth_);
      } else if (typed < i.typeCount() && !part.empty() && isDigit(part.back())) {
        elements_.push_back({8 * sizeOf(i.type(typed)), i.type(typed)});
        ++typed;
      }
    }
    if (!i.has("sync") || !i.has("aligned") || elements_.size() != 4 || byRows_.size() != 2) i.refuse();
    // Single bits are taken a word at a time.
    const int counting = i.has("popc") ? i.oneOf("and xor") : -1;
    if (counting >= 0) depth_ /= 32;
    sparse_ = i.oneOf("sp sp::ordered_metadata") >= 0;
    i.has("rn");
    inQuads_ = rows_ == 8 && depth_ == 4 && elements_[1].type == Type::F16;
    how_ = counting == 0   ? Multiplying::AndBits
           : counting == 1 ? Multiplying::XorBits
           : inQuads_      ? Multiplying::InQuads
                           : Multiplying::Numbers;
    const auto holds = [&](unsigned operand, unsigned count) {
      return i.elements(operand).size() * elements_[operand].perRegister() * (inQuads_ ? 8 : 32) == count;
    };
    if ((rows_ != 8 && rows_ != 16) || depth_ > 128 || !(inQuads_ || (byRows_[0] && !byRows_[1])) ||
        (sparse_ && (rows_ != 16 || elements_[1].bits > 32)) || !holds(0, rows_ * 8) ||
        !holds(1, rows_ * depth_ / (sparse_ ? 2 : 1)) || !holds(2, depth_ * 8) || !holds(3, rows_ * 8))
      i.refuse();
  }

  void translate() {
    for (const Tile tile : {Tile::A, Tile::B, Tile::C}) put(tile);
    if (sparse_) putIndices();
    const auto byte = [](unsigned value) { return static_cast<unsigned char>(value); };
    const __heddle::TileProduct product{byte(inQuads_ ? 32 : rows_),
                                        byte(inQuads_ ? 32 : 8),
                                        byte(sparse_ ? depth_ / 2 : depth_),
                                        sparse_,
                                        elements_[1].type,
                                        elements_[2].type,
                                        i.type(),
                                        how_};
    i.requireConverged();
    i.warp(WarpOp::MultiplyTiles, nullptr, nullptr, b.getInt64(std::bit_cast<std::uint64_t>(product)));
    unsigned n = 0;
    for (const Operand& target : i.elements(0)) {
      Value* packed = b.getInt64(0);
      for (unsigned part = 0; part < elements_[0].perRegister(); ++part, ++n) {
        const auto [row, column] = positionOf(Tile::C, elements_[0], n);
        Value* bits = takeSum(i, row, column);
        packed = b.CreateOr(packed, b.CreateShl(b.CreateZExt(bits, packed->getType()), std::uint64_t{16} * part));
      }
      i.write(target, packed);
    }
  }

 private:
  using Position = std::pair<Value*, Value*>;  // a row of A or C, or a column of B; and the place along it

  Position positionOf(Tile tile, const Element& element, unsigned n) const {
    if (inQuads_) return positionInQuads(tile, element, n);
    if (tile == Tile::C) return {place_.group(8 * (n / 2)), place_.member(2, n % 2)};
    const unsigned per = element.perRegister();
    const unsigned halves = tile == Tile::A ? rows_ / 8 : 1;
    return {place_.group(8 * (n / per % halves)), place_.member(per, n / per / halves * 4 * per + n % per)};
  }

  // Volta's instruction is four products, each by the lanes 4q to 4q + 3 and those 16 above. They are laid along the
  // diagonal of one.
  Position positionInQuads(Tile tile, const Element& element, unsigned n) const {
    const auto plus = [&](Value* value, unsigned more) { return b.CreateAdd(value, b.getInt32(more)); };
    const auto laneBits = [&](unsigned mask) { return b.CreateAnd(place_.lane, mask); };
    Value* first = b.CreateShl(laneBits(12), 1);
    Value* half = b.CreateOr(first, b.CreateLShr(laneBits(16), 2));
    if (tile == Tile::C && element.type == Type::F32)
      return {plus(b.CreateOr(half, laneBits(1)), n & 2), plus(b.CreateOr(first, laneBits(2)), n & 5)};
    if (tile == Tile::C) return {b.CreateOr(half, laneBits(3)), plus(first, n)};
    if (tile == Tile::A ? byRows_[0] : !byRows_[1]) return {b.CreateOr(half, laneBits(3)), b.getInt32(n)};
    return {plus(half, n), laneBits(3)};
  }

  void put(Tile tile) {
    const unsigned operand = 1 + static_cast<unsigned>(tile);
    const Element& element = elements_[operand];
    const unsigned per = element.perRegister();
    const std::vector<Operand> registers = i.elements(operand);
    for (unsigned n = 0; n < registers.size() * per; ++n) {
      Value* bits = b.CreateTrunc(b.CreateLShr(i.read(registers[n / per], 64), element.bits * (n % per)),
                                  b.getIntNTy(element.bits));
      auto [row, column] = positionOf(tile, element, n);
      if (tile == Tile::B) std::swap(row, column);
      putElement(i, tile, row, column, bits, element.type);
    }
  }

  // A sparse A holds two of every four units of a row, and two bits of metadata say which each is. A unit is two bytes
  // or one, and the selector says which lanes of each group hold the metadata.
  void putIndices() {
    const Element& element = elements_[1];
    const unsigned per = element.perRegister();
    const unsigned unit = element.bits >= 16 ? 16 : 8;
    const unsigned together = unit / 8;  // registers of A that one word describes
    const unsigned registers = i.elements(1).size();
    const auto times = [&](Value* value, unsigned factor, unsigned divisor) {
      return b.CreateUDiv(b.CreateMul(value, b.getInt32(factor)), b.getInt32(divisor));
    };
    for (unsigned r = 0; r < registers; ++r) {
      Value* holder = b.CreateAdd(times(i.in(5, 32), registers, together), b.getInt32(r / together));
      Value* word = fromLane(i, i.in(4, 32), b.CreateOr(b.CreateAnd(place_.lane, 28), holder));
      word = b.CreateLShr(word, 16 * (r % together));
      for (unsigned part = 0; part < per; ++part) {
        const auto [row, column] = positionOf(Tile::A, element, r * per + part);
        Value* kept = times(column, element.bits, unit);
        Value* index = b.CreateAnd(b.CreateLShr(word, b.CreateShl(b.CreateAnd(kept, 128 / unit - 1), 1)), 3);
        Value* both = b.CreateAnd(b.CreateLShr(word, b.CreateShl(b.CreateAnd(kept, 128 / unit - 2), 1)), 15);
        const unsigned allowed = element.bits == 32 ? kSparsePairsOfWords
                                 : i.has("sp")      ? kSparsePairs
                                                    : kOrderedSparsePairs;
        i.require(b.CreateTrunc(b.CreateLShr(b.getInt32(allowed), both), b.getInt1Ty()), Rule::SparseIndices, both);
        Value* dense = times(b.CreateOr(b.CreateShl(b.CreateLShr(kept, 1), 2), index), unit, element.bits);
        dense = b.CreateAdd(dense, b.getInt32(element.bits == 4 ? part % 2 : 0));
        putElement(i, Tile::Index, row, column, dense, Type::U32);
      }
    }
  }

  Instruction& i;
  Builder& b;
  const Place place_;
  std::vector<Element> elements_;  // of D, A, B and C
  std::vector<bool> byRows_;       // A and B
  unsigned rows_ = 0;
  unsigned depth_ = 0;
  bool sparse_ = false;
  bool inQuads_ = false;
  Multiplying how_ = Multiplying::Numbers;
};

}  // namespace

const Table& matrixInstructions() {
  static const Table table{{"ldmatrix", transferMatrices},
                           {"stmatrix", transferMatrices},
                           {"mma", [](Instruction& i) { Product(i).translate(); }},
                           {"movmatrix", [](Instruction& i) {
                              requireWholeWarp(i);
                              i.out(i.has("trans") ? transposed(i, i.in(1, 32)) : i.in(1, 32));
                            }}};
  return table;
}

}  // namespace heddle::ptx
