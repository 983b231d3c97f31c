// The constants that name an operation, for CUDA headers, the compiler and the simulator alike.
#pragma once

namespace __heddle {

typedef unsigned long long Bits;
typedef unsigned long Address;
typedef unsigned Origin;

// sim/abi defines these.
struct CallFrame;
struct Module;
struct Route;
struct Site;
struct Unset;

// Pointers to local variables lie from here up.
#define __HEDDLE_FIRST_LOCAL (1UL << 62)
#define __HEDDLE_TILE_BARRIER (1UL << 32)
// An access through a pointer in this address space, or in the next two, must be to global memory.
#define __HEDDLE_GLOBAL_SPACE 1
// A load through a pointer in this address space takes the read-only path.
#define __HEDDLE_READ_ONLY_SPACE 105
// A store through a pointer in this one bypasses the multiprocessor's cache, so other blocks may poll it.
#define __HEDDLE_WRITE_THROUGH_SPACE 106

// What an unset value may not decide.
enum class Decision : unsigned char { Branch, Address, Atomic, Store, Output, Operation };

// What an instruction asks of its operands. sim/hooks/rule.cpp says what each finding is.
enum class Rule : unsigned char {
  ArrivalCount,
  AtomicSpace,
  BitBase,
  BranchIndex,
  ByteCount,
  DistinctResults,
  FragmentAlignment,
  FragmentInMemory,
  MapInMemory,
  NoComplete,
  PolicyRange,
  PrefetchAlignment,
  RowAlignment,
  RowInShared,
  ShuffleWidth,
  SourceSize,
  SparseIndices,
  VectorAlignment
};

enum class Scope : unsigned char { Block, Cluster, Device, System };

// A sequential atomic is a sequential fence, and then an atomic that acquires and releases.
enum class Order : unsigned char { Relaxed, Acquire, Release, AcquireRelease, Sequential };

enum class Type : unsigned char {
  U8,
  S8,
  U16,
  S16,
  U32,
  S32,
  U64,
  S64,
  F16,
  BF16,
  F32,
  F64,
  F16x2,
  BF16x2,
  TF32,
  E4M3,
  E5M2
};

enum class Rounding : unsigned char { Nearest, Zero, Down, Up };

// The Barrier operations treat the word as an mbarrier. Their operands are an arrival count and a byte count.
enum class AtomicOp : unsigned char {
  Load,
  Store,
  Exchange,
  CompareExchange,
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
  Nand,
  Increment,
  Decrement,
  BarrierInit,
  BarrierArrive,
  BarrierDrop
};

enum class WarpOp : unsigned char {
  Sync,
  Meet,
  ActiveMask,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  Ballot,
  All,
  Any,
  Uniform,
  MatchAny,
  MatchAll,
  Add,
  MinSigned,
  MaxSigned,
  MinUnsigned,
  MaxUnsigned,
  And,
  Or,
  Xor,
  MultiplyTiles,
  BarrierSync,
  BarrierArrive
};

enum class BarrierVote : unsigned char { None, Count, And, Or };

enum class Register : unsigned char {
  ThreadX,
  ThreadY,
  ThreadZ,
  BlockX,
  BlockY,
  BlockZ,
  BlockDimX,
  BlockDimY,
  BlockDimZ,
  GridDimX,
  GridDimY,
  GridDimZ,
  ClusterDimX,
  ClusterDimY,
  ClusterDimZ,
  ClusterRank,
  ClusterIsGiven,
  HasPeersOrProxy,
  Lane,
  Warp,
  Multiprocessor,
  Multiprocessors,
  DynamicSharedSize,
  Cooperative
};

// These follow the 32 of %envreg.
enum : unsigned { kSharedSizeRegister = 32, kGridIdRegister };

enum class Space : unsigned char { Global, Shared, Constant, Local, ClusterShared, GridConstant };

// The operands of a tensor-core product, A * B + C. For each element of a sparse A, Index has its row of B.
// An element is a word: an integer, or a float, which holds any narrower format exactly.
enum class Tile : unsigned char { A, B, C, Index, Result, HighOfA, HighOfB, HighOfC, HighOfResult = 9 };
// A double has a second word there, and so has an integer result, which is exact.
enum : unsigned char { kToHighWords = 5 };

// How a tensor-core product combines its elements. The last two count the bits of whole words.
enum class Multiplying : unsigned char { Numbers, InQuads, Fragments, ByWarpgroup, AndBits, XorBits };

// The argument of WarpOp::MultiplyTiles.
struct TileProduct {
  unsigned char rows, columns, depth;
  bool sparse;
  Type a, b, sum;
  Multiplying how;
};

// Which texture fetch: the number of coordinates, and what they mean.
enum class Fetch : unsigned char { Linear, Plain1D, Plain2D, Plain3D, Layered1D, Layered2D, Gather2D, Cubemap };

}  // namespace __heddle
