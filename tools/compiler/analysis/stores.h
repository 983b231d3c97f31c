// What tells whether two unordered stores of one value are harmless.
#pragma once
#include "analysis/escapes.h"
#include "analysis/positions.h"

namespace heddle::lower {

// Finds the stores whose values surely come from different data in different threads or blocks: a load feeds them whose
// address moves in step with a thread's or a block's index, while their own address does not. Where that is not sure,
// the values may be equal by construction, as when several threads load one element of a tile.
class OwnData {
 public:
  OwnData(const Positions& positions, const llvm::LoopInfo& loops, const Escapes& escapes);

  // As in a Site.
  std::uint8_t of(const llvm::StoreInst& store) const;

 private:
  // The first three are sets of Registers.
  struct Facts {
    std::uint8_t linear = 0;  // it has a term that is a multiple of this index
    std::uint8_t bent = 0;    // it depends on the index in some other way
    std::uint8_t own = 0;
    bool isCollective = false;  // other threads' values have gone into it
    std::uint64_t objects = 0;  // a bit for each that its own data is loaded from; several may share one

    bool join(const Facts& other);
  };

  Facts factsOf(llvm::Instruction& instruction);
  std::uint64_t bitOf(const llvm::Value* object);

  const llvm::LoopInfo& loops_;
  const Escapes& escapes_;
  llvm::DenseMap<const llvm::Value*, Facts> values_;
  llvm::DenseMap<const llvm::Value*, Facts> stored_;  // by local or shared variable
  llvm::DenseMap<const llvm::Value*, unsigned> objects_;
  std::uint64_t compared_ = 0;  // the objects whose data is tested for equality, and so may be known to be equal
};

// Whether its thread has read the same bytes, with nothing between that could order other threads.
bool followsRead(const llvm::StoreInst& store);

}  // namespace heddle::lower
