#include "instrument/carrying.h"

using namespace llvm;

namespace heddle::lower {
namespace {

unsigned membersOf(const llvm::Type* type) {
  return type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
}

}  // namespace

StructType* unsetType(Builder& builder) { return StructType::get(builder.getInt64Ty(), builder.getInt32Ty()); }

Value* Carrier::field(unsigned index) {
  return builder_.CreateConstGEP2_32(unsetType(builder_), pieces_, next_, index);
}

void Carrier::send(const Mark& mark, llvm::Type* type) {
  sendBits(bitsOf(builder_, mark, type), originOf(builder_, mark));
}

void Carrier::sendBits(Value* bits, Value* origin) {
  if (bits->getType()->isAggregateType()) {
    for (unsigned i = 0; i < membersOf(bits->getType()) && next_ < kCarriedPieces; ++i)
      sendBits(builder_.CreateExtractValue(bits, i), origin);
    return;
  }
  Value* whole = integerOf(builder_, bits);
  for (unsigned shift = 0; shift < whole->getType()->getIntegerBitWidth() && next_ < kCarriedPieces;
       shift += 64, ++next_) {
    const Mark piece = narrowed(
        builder_,
        builder_.CreateZExtOrTrunc(shift != 0 ? builder_.CreateLShr(whole, shift) : whole, builder_.getInt64Ty()),
        origin);
    builder_.CreateStore(piece.bits, field(0));
    builder_.CreateStore(piece.origin, field(1));
  }
}

Mark Carrier::receive(llvm::Type* type) {
  Value* origin = nullptr;
  Value* bits = receiveBits(bitsTypeOf(builder_, type), origin);
  return {origin != nullptr ? origin : builder_.getInt32(0), bits};
}

Value* Carrier::receiveBits(llvm::Type* type, Value*& origin) {
  if (type->isAggregateType()) {
    Value* whole = Constant::getNullValue(type);
    for (unsigned i = 0; i < membersOf(type) && next_ < kCarriedPieces; ++i)
      whole = builder_.CreateInsertValue(whole, receiveBits(ExtractValueInst::getIndexedType(type, i), origin), i);
    return whole;
  }
  const unsigned width = type->getPrimitiveSizeInBits();
  Value* whole = builder_.getIntN(width, 0);
  for (unsigned shift = 0; shift < width && next_ < kCarriedPieces; shift += 64, ++next_) {
    Value* piece = builder_.CreateZExtOrTrunc(builder_.CreateLoad(builder_.getInt64Ty(), field(0)), whole->getType());
    whole = shift != 0 ? builder_.CreateOr(builder_.CreateShl(piece, shift), whole) : piece;
    origin = greaterOf(builder_, origin, builder_.CreateLoad(builder_.getInt32Ty(), field(1)));
  }
  return builder_.CreateBitCast(whole, type);
}

}  // namespace heddle::lower
