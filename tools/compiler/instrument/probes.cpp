#include "instrument/probes.h"

#include "analysis/bases.h"
#include "base/digest.h"
#include "instrument/overflows.h"
#include "ir/probed.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// Of each sort in one function. The first few say the most of its sizes, and each takes time to compile.
constexpr std::size_t kMostProbed = 160;
constexpr std::size_t kMostOffsets = 32;

}  // namespace

Probes::Probes(Body& body) : body_(body) {
  for (Instruction* instruction : body.positions.order()) {
    if (instructions_.size() < kMostProbed && isWorthProbing(*instruction)) instructions_.emplace_back(instruction);
  }
  findOffsets();
}

void Probes::findOffsets() {
  const Overflows overflows(body_);
  Tables& tables = body_.unit.tables;
  DenseSet<const Value*> seen;
  for (Instruction* access : body_.positions.order()) {
    auto* pointer = dyn_cast_or_null<Instruction>(addressOperand(*access));
    if (pointer == nullptr || offsets_.size() >= kMostOffsets) continue;
    for (CastInst* extension : overflows.growingOffsetsIn(pointer)) {
      auto* operation = cast<Instruction>(extension->getOperand(0));
      const DILocation* at = operation->getDebugLoc() ? operation->getDebugLoc() : extension->getDebugLoc();
      const Bases bases(pointer);
      if (at == nullptr || tables.isLibrarys(*at) || bases.all.empty() ||
          !all_of(bases.all, IsaPred<Argument, LoadInst, ExtractValueInst>) ||
          !body_.dominators.dominates(extension, pointer) || !seen.insert(operation).second)
        continue;
      const auto flags = (isa<ZExtInst>(extension) ? Probe::kUnsigned : 0) |
                         (any_of(operation->users(), IsaPred<ICmpInst>) ? Probe::kComparedIn32Bits : 0);
      offsets_.push_back({extension,
                          pointer,
                          {0, ProbeKind::Offset, static_cast<std::uint16_t>(flags), tables.fileOf(*at), at->getLine(),
                           acceptedIn(*at)}});
    }
  }
}

void Probes::insert(OutlineParts& outline) {
  struct Placed {
    Instruction* before;
    Probed probed;
  };
  std::vector<Placed> all;
  for (Value* kept : instructions_) {
    auto* instruction = cast_or_null<Instruction>(kept);
    for (const Probed& probed : instruction != nullptr ? probedBy(*instruction) : SmallVector<Probed, 1>()) {
      all.push_back({instruction, probed});
      outline.probes.push_back({.kind = probed.kind});
    }
  }
  for (const auto& [extension, kept, row] : offsets_) {
    auto* pointer = dyn_cast_or_null<Instruction>(kept);
    if (extension == nullptr || pointer == nullptr) continue;
    all.push_back({isa<PHINode>(pointer) ? &*pointer->getParent()->getFirstInsertionPt() : pointer->getNextNode(),
                   {ProbeKind::Offset, extension, pointer}});
    outline.probes.push_back(row);
  }

  Tables& tables = body_.unit.tables;
  llvm::Type* word = llvm::Type::getInt64Ty(body_.function.getContext());
  outline.peaks =
      all.empty() ? tables.null() : tables.record(Constant::getNullValue(ArrayType::get(word, 2 * all.size())), false);
  const std::uint64_t name = mixText(0, body_.function.getName());
  for (const auto [index, placed] : enumerate(all)) {
    outline.probes[index].id = mix(name, index);
    Instruction* last = placed.before->getPrevNode();
    Builder builder(placed.before);
    const auto whole = [&](Value* value) { return builder.CreateSExt(bitsOf(builder, value), word); };
    const ProbeWord named{static_cast<std::uint16_t>(index), placed.probed.kind};
    call(builder, Hook::fast_probe_,
         {outline.peaks, builder.getInt32(std::bit_cast<std::uint32_t>(named)), whole(placed.probed.a),
          whole(placed.probed.b)});
    for (Instruction* added = placed.before->getPrevNode(); added != last; added = added->getPrevNode())
      markForProbe(*added);
  }
}

}  // namespace heddle::lower
