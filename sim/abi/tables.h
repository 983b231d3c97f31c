// The static tables that the compiler leaves beside a module's kernels. tools/compiler writes these layouts.
#pragma once
#include <array>
#include <cstdint>

#include "detail/operations.h"

namespace heddle {

using __heddle::Address;
using __heddle::AtomicOp;
using __heddle::BarrierVote;
using __heddle::Bits;
using __heddle::Decision;
using __heddle::Module;
using __heddle::Order;
using __heddle::Origin;
using __heddle::Rounding;
using __heddle::Rule;
using __heddle::Scope;
using __heddle::Space;
using __heddle::Type;
using __heddle::WarpOp;

// Raised whenever a layout or a hook in sim/abi changes, so that stale objects are refused.
inline constexpr std::uint32_t kAbiVersion = 11;

constexpr bool acquires(Order order) { return order == Order::Acquire || order >= Order::AcquireRelease; }
constexpr bool releases(Order order) { return order >= Order::Release; }

// One level of a site's inlining chain.
struct Frame {
  const char* file;
  const char* directory;
  const char* function;
  const Frame* caller;
  std::uint32_t line;
  std::uint32_t column;
  std::uint32_t inLibrary;  // heddle's, clang's or CCCL's headers, or a wrapper of PTX: never cited as the user's line
  std::uint32_t accepts;    // the kinds of finding that a comment accepts on this line, a bit for each
};

enum class Storage : std::uint32_t { Global, Constant, ReadOnly, Managed, Shared, DynamicShared };

struct Layout;
struct Outline;
struct Variable;

// A pointer to another variable, inside a variable's first value.
struct Relocation {
  std::uint64_t offset;
  const Variable* target;
  std::int64_t addend;
};

struct Variable {
  Address address;     // set by the runtime; for shared variables, an offset from the block's base
  std::uint64_t size;  // set at each launch for dynamic shared memory
  const char* symbol;
  const char* name;
  const void* image;  // null when it starts as zeros
  const Relocation* relocations;
  const std::uint64_t* strides;  // bytes per index of each array dimension, outermost first, then 0
  const Frame* declaration;
  std::uint32_t relocationCount;
  std::uint32_t alignment;
  Storage storage;
  const Layout* layout;  // may be null
};

enum class Action : std::uint8_t { Read, Write, Atomic, Declare, Loop, Other };

// The number by which stamps and origins name a site. Those whose action is Declare or below have one.
enum class SiteId : std::uint64_t {};

enum SiteFlag : std::uint16_t {
  kVolatile = 1,
  kPolled = 2,          // a loop's exit depends on this read
  kResultUnused = 4,    // an atomic whose old value nobody looks at
  kReadOnly = 8,        // a load through the read-only path, which no store of its launch can be ordered with
  kHiddenState = 16,    // a loop with state that its digest cannot see
  kPlainBarrier = 32,   // a __syncthreads() that the user's own line calls
  kSealed = 64,         // a read after which its thread orders nothing before the next block barrier
  kWriteThrough = 128,  // a plain store that other blocks may poll, as they may a volatile one
  kContinues = 256,     // a later part of a vector that a library relies on the hardware to move in one piece
  kGridConstant = 512,  // it declares such a parameter
  kAwaited = 16384,     // a plain read of one address, which a loop with no barrier repeats until it changes
  kGlobalOnly = 32768,  // its instruction reaches no shared or local memory
  // The rest are of the accesses that the simulator makes on behalf of an instruction.
  kAsynchronous = 1024,  // it lasts until it is waited for
  kProxied = 2048,       // it sees an ordinary write only through a proxy fence
  kGrouped = 4096,       // it is waited for with its bulk group, and not at an mbarrier
  kLanded = 8192,        // the write of a cp.async
};

// A site of this name declares what Triton's masked load gives, where it has no `other`.
inline constexpr const char* kNameOfMasked = "%masked";

}  // namespace heddle

// A place in device code where something visible happens.
struct __heddle::Site {
  heddle::SiteId id;  // set by the runtime
  const heddle::Frame* frame;
  const char* name;                  // of the local variable that it declares, or of what accesses asynchronously
  const heddle::Variable* variable;  // the shared variable that the address is derived from, if the compiler knows
  std::uint32_t position;            // rises along the function, with each loop's back edge after its body
  std::uint8_t size;
  std::uint8_t alignment;
  heddle::Action action;
  std::uint16_t flags;
  AtomicOp op;
  Type type;
  Order order;
  Scope scope;
  std::uint8_t sourceBit;  // of an access; several of a function's may share one
  std::uint64_t sources;   // the bits of the accesses that may decide whether it is reached, and with which address
  const heddle::Outline* outline;  // of its function; may be null
  // If its pointer is always derived from one in the kernel's parameters: that parameter's number from 1, and where in
  // it.
  std::uint16_t parameter;
  std::uint16_t inParameter;
  bool baseIsGiven;  // its pointer is derived from one parameter or another, which the kernel cannot have moved
  // Of a store. A bit for each Register, ThreadX to BlockZ, by which threads choose data of their own to make its
  // value.
  std::uint8_t ownData;
  bool followsRead;  // likewise: its thread has just read the same bytes

  // Or ends its life.
  constexpr bool initialisesBarrier() const { return isAtomic() && op == AtomicOp::BarrierInit; }
  constexpr bool isAtomic() const { return action == heddle::Action::Atomic; }
  constexpr bool reads() const { return action == heddle::Action::Read || (isAtomic() && op != AtomicOp::Store); }
  // A read-modify-write, which continues a release sequence.
  constexpr bool updates() const {
    return isAtomic() && op != AtomicOp::Load && op != AtomicOp::Store && op != AtomicOp::BarrierInit;
  }
  // Whether it can carry synchronisation.
  constexpr bool isStrong() const { return isAtomic() || (flags & (heddle::kVolatile | heddle::kWriteThrough)) != 0; }
  // A thread that drops an atomic's result cannot know whose release came before it.
  constexpr bool canAcquire() const {
    return isStrong() && reads() && ((flags & heddle::kResultUnused) == 0 || order != Order::Relaxed);
  }
};

namespace heddle {

using __heddle::Site;

// What a kernel may do, counting every function that it may call.
enum Feature : std::uint32_t {
  kUsesWarpOps = 1,
  kOrdersWarps = 2,     // __syncwarp
  kOrdersAnything = 4,  // fences, ordered atomics, named or grid barriers
  kPolls = 8,
  kCalls = 16,         // calls that were not inlined
  kCallsUnknown = 32,  // through a pointer, or into another module
  kUsesAsyncCopies = 64,
  kHasAcceptedSites = 128,
  kLoadsReadOnly = 256,
  kHasBlockAtomics = 512,  // of block or cluster scope, on memory that other blocks may use too
  kUsesClusters = 1024,    // their barrier
  kUsesAsyncProxy = 2048,
  kUsesWarpgroups = 4096,
  kHasGlobalAtomics = 8192,
  kUsesHeap = 1 << 14,
  kPrints = 1 << 15,
  // By the size of an element.
  kHasShortAtomics = 1 << 16,
  kHasWordAtomics = 1 << 17,
  kHasLongAtomics = 1 << 18,
  kOfTriton = 1 << 19,          // its threads and its shared memory are the compiler's business
  kHasLibraryCopies = 1 << 20,  // in bulk, which the library has chosen by itself
};

struct Parameter {
  std::uint32_t offset;
  std::uint32_t size;
  std::uint32_t offsetOnGpu;  // where they lie closer together
};

// What a kernel's attributes say of its clusters. A 0 says nothing.
struct ClusterRules {
  std::array<std::uint32_t, 3> shape;
  std::uint32_t needsShape;
  std::uint32_t mostBlocks;
};

struct WideSource;

// A large kernel's code for one thread, as LLVM bitcode. heddle-lower finishes it when a launch first needs it.
struct DeferredCode {
  const char* bitcode;
  const void* const* imports;  // all that it names, by number
  std::uint64_t digest;
  std::uint64_t size;
};
inline constexpr const char* kDeferredEntry = "__heddle_deferred_entry";

struct Kernel {
  const char* symbol;
  const char* name;
  void (*entry)();  // null if it is deferred
  const Parameter* parameters;
  Variable* const* shared;  // ends with null
  std::uint64_t frameSize;
  std::uint64_t localSize;  // the most bytes of local variables that are alive at once, in it or in one callee
  std::uint32_t parameterCount;
  std::uint32_t features;
  std::uint32_t maxThreads;    // from __launch_bounds__; 0 if there is none
  std::uint32_t architecture;  // 90 for sm_90
  ClusterRules clusters;
  const WideSource* wide;         // may be null
  const Layout* parameterLayout;  // a struct; may be null
  const Frame* definition;
  std::array<std::uint32_t, 3> requiredBlock;  // from .reqntid; zeros if there is none
  // Of the architectures that its build names: the oldest, and that with the least shared memory. Both 0 if it names
  // none.
  std::uint32_t oldestArchitecture;
  std::uint32_t smallestArchitecture;
  const DeferredCode* deferred;
  const Outline* outline;

  bool isLibrarys() const { return definition != nullptr && definition->inLibrary != 0; }
};

// The bytes of a struct that no member covers.
struct Padding {
  struct Run {
    std::uint32_t offset;
    std::uint32_t size;
  };
  const Run* runs;  // in rising order
  std::uint32_t runCount;
  std::uint32_t structSize;
};

}  // namespace heddle

struct __heddle::Module {
  std::uint32_t abiVersion;
  std::uint32_t openFeatures;  // of the functions that pointers or other modules can reach
  std::uint32_t kernelCount;
  std::uint32_t siteCount;
  std::uint64_t largestFrame;  // of the functions that were not inlined
  const heddle::Kernel* kernels;
  Site* const* sites;
  heddle::Variable* const* variables;  // each of these lists ends with null
  heddle::Variable* const* openShared;
  const void* const* functions;  // those whose address is taken
  const heddle::Padding* const* paddings;
  const heddle::Outline* const* outlines;
  std::uint32_t isDebuggable;
};

namespace heddle {

// The ELF note in which each object leaves a 64-bit digest of its code.
inline constexpr const char* kNoteOwner = "heddle";
inline constexpr const char* kNoteSection = ".note.heddle";
inline constexpr const char* kManagedSection = ".heddle.managed";

}  // namespace heddle
