// Gives a function the probes of abi/probes.h.
#pragma once
#include "instrument/body.h"
#include "instrument/outline.h"

namespace heddle::lower {

class Probes {
 public:
  // Before the function is changed.
  explicit Probes(Body& body);
  // After it has been.
  void insert(OutlineParts& outline);

 private:
  struct Offset {
    llvm::WeakTrackingVH extension;
    llvm::WeakTrackingVH pointer;
    Probe row;
  };

  void findOffsets();

  Body& body_;
  std::vector<llvm::WeakVH> instructions_;
  std::vector<Offset> offsets_;
};

}  // namespace heddle::lower
