// What a kernel that has been compiled for whole warps, and the wide engine that runs it, both know.
#pragma once
#include "abi/tables.h"
#include "base/ids.h"

namespace heddle {

// One instrumented kernel as LLVM bitcode, from which heddle-lower makes wide code once that is worth its while.
struct WideSource {
  const char* bitcode;
  const void* const* imports;  // the sites and the variables that it names by number
  std::uint64_t digest;
  std::uint32_t size;
  std::uint32_t importCount;
  std::uint32_t passes;  // a guess at how often a thread runs each instruction
};

inline constexpr int kAccessSizes = 5;

// All that wide code calls. The operands that differ between lanes go in rows, and are listed here.
enum class Routine : std::uint8_t {
  Leave,    // the argument is a Reason
  Barrier,  // gives the number of votes, and of voters
  Vote,     // the same, with a vote
  Poll,
  SyncWarp,     // members
  Ballot,       // members, vote
  Shuffle,      // members, value, PTX's b and c; the argument is a WarpOp. Gives the value, and whether it was in range
  Collective,   // members, two words of a value; the argument is a WarpOp
  PutTile,      // row, column, two words of a double; the argument is a Tile
  GetTile,      // row, column
  Multiply,     // the argument is a TileProduct
  CopyAsync,    // two words of each address, and the valid bytes; the argument is the size
  CommitAsync,  //
  WaitAsync,    // the argument is how many groups may be left
  ReadLocal,    // offset; the argument is the frame, and the port's index the size
  WriteLocal,   // offset, and the words
  FillLocal,    // offset, length, byte
  // Of the rest, the argument is an address to which each lane adds its offset. There is one for each size up to 16.
  Far,  // the offsets have 64 bits, and the port names the routine to go on with
  ReadSame,
  Read = ReadSame + kAccessSizes,
  Write = Read + kAccessSizes,    // the words
  Atomic = Write + kAccessSizes,  // two words of each operand
  Check = Atomic + kAccessSizes,  // only routines call it
  Count = Check + kAccessSizes
};
constexpr Routine sized(Routine first, unsigned size) {
  return static_cast<Routine>(static_cast<int>(first) + std::countr_zero(size));
}
constexpr unsigned sizeOf(Routine access) {
  return 1U << (static_cast<int>(access) - static_cast<int>(Routine::ReadSame)) % kAccessSizes;
}

// Why the wide engine leaves a launch to the scalar one.
// clang-format off
#define HEDDLE_REASONS(X) \
  X(Race, "two accesses may race") \
  X(Unset, "it uses an unset value") \
  X(Stray, "an access is out of bounds, or to memory of a rare kind") \
  X(Divergence, "threads reach a barrier or a warp operation apart") \
  X(Rule, "an instruction may break a rule for its operands") \
  X(Waiting, "a thread waits, or runs very long") \
  X(Feature, "it uses what only the scalar engine has") \
  X(Cells, "its memory holds what only cells can")
// clang-format on
#define HEDDLE_ENUMERATOR(name, text) name,
enum class Reason : std::uint8_t { HEDDLE_REASONS(HEDDLE_ENUMERATOR) };
#undef HEDDLE_ENUMERATOR

// A routine's constant operand.
struct PortWord {
  std::uint32_t index : 16;  // of the site, among the imports
  // An offset of 32 bits may count elements, and be unsigned.
  std::uint32_t strideLog : 3;
  std::uint32_t isUnsigned : 1;
  std::uint32_t alignmentLog : 4;
  std::uint32_t routine : 8;
};

using Row = std::array<std::uint32_t, kWarpSize>;

struct WideWarp;
using WideRoutine = void(WideWarp&, std::uint32_t lanes, PortWord, std::uint64_t argument);
using WideEntry = void(WideWarp&);
inline constexpr const char* kWideEntry = "__heddle_wide_entry";

struct alignas(64) WideWarp {
  std::array<Row, 5> operands;
  std::array<Row, 4> results;
  Row offsets;
  std::array<std::uint64_t, kWarpSize> farOffsets;
  // Those that are the same for all lanes.
  std::array<std::uint32_t, static_cast<unsigned>(__heddle::Register::Cooperative) + 1> registers;
  std::uint32_t live;
  std::int64_t budget;  // of steps
  Address shared;
  const void* parameters;
  const void* const* imports;
  WideRoutine* const* routines;
};

// A frame holds the local variables of all lanes, word by word.
inline constexpr std::uint64_t kLargestWideFrame = 32 << 10;
constexpr std::uint64_t placeInFrame(std::uint64_t offset, unsigned lane) {
  return offset / 4 * sizeof(Row) + std::uint64_t{lane} * 4 + offset % 4;
}

}  // namespace heddle
