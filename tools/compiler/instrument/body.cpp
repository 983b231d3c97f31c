#include "instrument/body.h"

using namespace llvm;

namespace heddle::lower {
namespace {

Constant* allOnes(llvm::Type* type) {
  if (!type->isAggregateType()) return Constant::getAllOnesValue(type);
  if (type->isArrayTy())
    return ConstantArray::get(cast<ArrayType>(type),
                              std::vector(type->getArrayNumElements(), allOnes(type->getArrayElementType())));
  return ConstantStruct::get(cast<StructType>(type), to_vector(map_range(type->subtypes(), allOnes)));
}

Value* anyOf(Builder& builder, Value* bits) {
  llvm::Type* type = bits->getType();
  if (!type->isAggregateType()) return builder.CreateIsNotNull(integerOf(builder, bits));
  Value* any = builder.getFalse();
  for (unsigned i = 0; i < (type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements()); ++i)
    any = builder.CreateOr(anyOf(builder, builder.CreateExtractValue(bits, i)), any);
  return any;
}

}  // namespace

llvm::Type* bitsTypeOf(Builder& builder, llvm::Type* type) {
  if (type->isArrayTy())
    return ArrayType::get(bitsTypeOf(builder, type->getArrayElementType()), type->getArrayNumElements());
  if (type->isStructTy()) {
    return StructType::get(
        builder.getContext(),
        to_vector(map_range(type->subtypes(), [&](llvm::Type* member) { return bitsTypeOf(builder, member); })));
  }
  return type->getWithNewType(
      builder.getIntNTy(builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type->getScalarType())));
}

Value* bitsOf(Builder& builder, const Mark& mark, llvm::Type* type) {
  if (mark.bits != nullptr) return mark.bits;
  Constant* none = Constant::getNullValue(bitsTypeOf(builder, type));
  return mark.origin != nullptr
             ? builder.CreateSelect(builder.CreateIsNull(mark.origin), none, allOnes(none->getType()))
             : none;
}

Value* originOf(Builder& builder, const Mark& mark) {
  return mark.origin != nullptr ? mark.origin : builder.getInt32(0);
}

Mark narrowed(Builder& builder, Value* bits, Value* origin) {
  return {builder.CreateSelect(anyOf(builder, bits), origin, builder.getInt32(0)), bits};
}

Value* greaterOf(Builder& builder, Value* a, Value* b) {
  if (a == nullptr || b == nullptr || a == b) return a != nullptr ? a : b;
  return builder.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
}

Constant* Body::siteAt(const Instruction& at, Site fields, GlobalVariable* variable) {
  if (fields.position == 0) fields.position = positions.of(&at);
  for (const DILocation* location = at.getDebugLoc(); location != nullptr; location = location->getInlinedAt()) {
    if (acceptedIn(*location) != 0) features() |= kHasAcceptedSites;
  }
  fields.sourceBit = influence.bitOf(at);
  fields.sources = influence.sourcesOf(at);
  return unit.tables.site(at.getDebugLoc(), fields, variable, outline);
}

Constant* Body::declaration(const DILocation* at, const std::string& name, std::uint16_t flags) {
  return unit.tables.site(at, {.name = name.c_str(), .action = Action::Declare, .flags = flags});
}

}  // namespace heddle::lower
