// Back edges and calls: each takes a step, and tells the simulator where the thread is.
#pragma once
#include "instrument/body.h"

namespace heddle::lower {

// Each pass of a loop can give a digest of the state that decides what the loop does next.
void instrumentLoops(Body& body);
// For a call of a function of the program.
void frameCall(Body& body, llvm::CallInst& site);
void announceEntry(Body& body);
// Replaces a call that only the compiler knows, if this is one.
void resolveCall(Body& body, llvm::CallInst& site);

}  // namespace heddle::lower
