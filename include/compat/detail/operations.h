// The constants that name an operation, for CUDA headers, the compiler and the simulator alike.
#pragma once

namespace __heddle {

struct Site;

enum class Scope : unsigned char { Block, Device, System };

enum class Order : unsigned char { Relaxed, Acquire, Release, AcquireRelease };

enum class Type : unsigned char { U8, S8, U16, S16, U32, S32, U64, S64, F16, BF16, F32, F64, F16x2, BF16x2, TF32 };

enum class Rounding : unsigned char { Nearest, Zero, Down, Up, Away };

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
  Lane,
  Warp,
  Multiprocessor,
  Multiprocessors,
  DynamicSharedSize,
  Cooperative
};

enum class Space : unsigned char { Global, Shared, Constant, Local };

// The operands and the result of a tensor-core product, D = A * B + C.
enum class Tile : unsigned char { A, B, C, D };

// Which texture fetch: the number of coordinates, and what they mean.
enum class Fetch : unsigned char { Linear, Plain1D, Plain2D, Plain3D, Layered1D, Layered2D, Gather2D };

}  // namespace __heddle
