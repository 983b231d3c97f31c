// What a kernel that has been compiled for whole warps, and the wide engine that runs it, both know.
#pragma once
#include "abi/running.h"
#include "base/ids.h"

namespace heddle {

// Why a block, or a whole launch, runs a thread at a time. The text follows "it".
// clang-format off
#define HEDDLE_REASONS_OF_A_BLOCK(X) \
  X(Race, "makes an access that may race") \
  X(Unset, "uses an unset value") \
  X(Stray, "makes an access that may be out of bounds") \
  X(RareMemory, "uses the device's heap or registered memory") \
  X(Divergence, "comes to a barrier or a warp operation with only some of its threads") \
  X(Rule, "may break a rule of an instruction") \
  X(Fails, "fails an assertion, traps, or divides by zero") \
  X(Printf, "calls printf with a string that is no literal") \
  X(Runtime, "calls the runtime API") \
  X(Call, "calls a function of another file, recurses deeply, or has a barrier in a function that is not inlined") \
  X(Feature, "uses an instruction that cannot run for a whole warp at once")
#define HEDDLE_REASONS_OF_A_LAUNCH(X) \
  X(CopiesUnset, "reads or stores an unset value") \
  X(Waiting, "waits for a later block or for the host, or runs very long") \
  X(Flags, "releases data through a flag after a named barrier, an mbarrier, an asynchronous copy or a meeting of part of a warp, while other work or some of its own blocks have yet to see it") \
  X(Cells, "shares memory with earlier work that some stream or host thread has not waited for, and that raced or signalled there") \
  X(MixedAtomics, "has atomics of several sizes in one buffer") \
  X(Schedule, "may give another result under another schedule") \
  X(Clusters, "hands plain data to another block of its cluster through an mbarrier, or exits between the two halves of the cluster's barrier") \
  X(AsyncProxy, "has an asynchronous copy in a shared variable that other blocks use plainly, or that holds unset values") \
  X(Grid, "synchronises a grid that has clusters or more than 1024 blocks") \
  X(Dependent, "is a programmatic dependent launch whose primary is still running") \
  X(Debug, "was built with -G") \
  X(Size, "is too large or too tangled to compile for whole warps") \
  X(Cold, "is too small to be worth compiling for whole warps") \
  X(Output, "prints more than 64 MiB")
// clang-format on
#define HEDDLE_REASONS(X) HEDDLE_REASONS_OF_A_BLOCK(X) HEDDLE_REASONS_OF_A_LAUNCH(X)
#define HEDDLE_ENUMERATOR(name, text) name,
enum class Reason : std::uint8_t { HEDDLE_REASONS(HEDDLE_ENUMERATOR) };
#undef HEDDLE_ENUMERATOR
constexpr bool isOfOneBlock(Reason reason) { return reason < Reason::CopiesUnset; }

// One instrumented kernel as LLVM bitcode, from which heddle-lower makes wide code once that is worth its while.
struct WideSource {
  const char* bitcode;         // null if it has no wide form
  const void* const* imports;  // the sites, counters, variables and functions that it names by number; 0 is none
  std::uint64_t digest;
  std::uint32_t size;
  std::uint32_t importCount;
  std::uint32_t passes;  // a guess at how often a thread runs each instruction
  Reason obstacle;       // if it has no wide form
  bool wasScalar;        // before version 4 of tokens, whatever it reached
  bool seesSchedule;     // through __activemask(), the clock or the number of its multiprocessor
  bool meetsGrid;
  const Site* obstacleAt;
};

// In wide code, the origin of what a site declares, or reads where nothing has written.
constexpr Origin originOfImport(std::uint32_t import) { return (kFirstSource + import) << 1 | kOnlyCopied; }

// What a fill of a local variable leaves, since it has only one byte. It counts as computed, and so never reaches
// global memory.
inline constexpr Origin kLostOrigin = 0xfefefefe;

// Which wide code to make of a source.
struct WideVariant {
  static constexpr std::uint32_t kEverySite = ~0U;

  Dim block;
  bool counts = false;           // its lines, for --coverage
  std::uint32_t readsUnset = 0;  // the import whose reads may give unset values; unless it is 0, any store may take one
  bool probes = false;
  bool usesUnset = false;  // it goes on after an unset value has decided something

  bool mayReadUnset(std::uint32_t site) const { return readsUnset == kEverySite || (readsUnset == site && site != 0); }
  friend auto operator<=>(const WideVariant&, const WideVariant&) = default;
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
  PutTile,      // word, and row and column unless the argument, a TileAccess, gives them
  GetTile,      // row and column, likewise
  Multiply,     // the argument is a TileProduct
  CopyAsync,    // two words of each address, and the valid bytes; the argument is the size
  CommitAsync,  //
  WaitAsync,    // the argument is how many groups may be left
  ReadLocal,    // offset; the argument is the frame, and the site's index the size
  WriteLocal,   // offset, and the words
  FillLocal,    // offset, length, byte
  MeetNamed,  // members, two words of the number, the count, the vote; the argument is a WarpOp. Gives as Barrier does
  TestBarrier,  // two words of an mbarrier's address, and whether the phase is over
  Fence,        // the argument is an Order, with a Scope in its second byte
  Clock,        // the argument says whether nothing depends on it. Gives two words
  CountLine,    // whether it counts; the site names the counters, and the argument one of them
  Probe,        // two words of each integer; the site names the Peaks, and the argument is a ProbeWord
  InSpace,      // two words of a pointer; the argument is a Space
  Fetch,        // two words each of a texture, three coordinates and a level; the argument is a Fetch. Gives four words
  Surface,      // two words of a handle, three coordinates, a size and a boundary mode. Gives two words of an address
  TakeOrigin,   // gives that of the unset bits of the last read
  TakeUnset,    // gives those bits, as many words as the argument says
  MarkUnset,    // four words of the bits that the last write has left unset, two of its address, and their origin
  UseUnset,     // the origin of what decides something; the argument is a Decision
  Call,         // the argument is the function's number, and in wide code its address
  PushLocal,    // the argument is the size of a variable that escapes. Gives two words of a pointer
  RenewLocal,   // two words of that. Gives another
  SetAlive,     // the same, and whether it is
  UnsetLocal,   // two words of a pointer into it, a length, and those bytes' origin
  ArriveInCluster,  // the argument says whether it releases
  MeetCluster,      // the argument says whether an arrival that releases stood right before it, and has been taken out
  CopyBulk,    // two words of each address, the size, two words of the mbarrier, the blocks; the argument is a BulkForm
  CopyTensor,  // two words each of the tile, the map and the mbarrier, five coordinates, two of offsets, the blocks;
               // likewise
  StoreAsync,  // two words of an address, the size, two words of the mbarrier, four of a value; likewise
  CommitBulk,
  WaitBulk,    // the argument is how many groups may be left
  FenceProxy,  // of shared memory
  FenceInits,  // of mbarriers
  MeetGrid,
  AttachAsync,  // two words of an mbarrier's address
  PutMail,      // a warp, a word of its mailbox, and two words of a value
  GetMail,      // a warp and a word
  Derive,       // two words of a base, and two of an address that must lie in the same object
  Wgmma,  // options, two words of each descriptor, whether a sum has been touched, and one is unset; the argument is a
          // WgmmaForm
  MindGroups,  // two words of a variable or a count; the argument is a GroupStep
  Print,       // two words of the format. The arguments are passed as a function's, and the argument is their size
  AwaitPrimary,
  AdmitDependent,
  // Of the rest, the argument is an address to which each lane adds its offset. There is one for each size up to 16.
  Far,  // the offsets have 64 bits, and the site names the routine to go on with
  ReadSame,
  Read = ReadSame + kAccessSizes,
  Write = Read + kAccessSizes,    // the words
  Atomic = Write + kAccessSizes,  // two words of each operand
  Check = Atomic + kAccessSizes,  // only routines call these two
  ReadInFull = Check + kAccessSizes,
  Count = ReadInFull + kAccessSizes
};
enum class GroupStep : std::uint8_t { Fence, Commit, Wait, Hold, Change, Round };

constexpr Routine sized(Routine first, unsigned size) {
  return static_cast<Routine>(static_cast<int>(first) + std::countr_zero(size));
}
constexpr unsigned sizeOfAccess(Routine access) {
  return 1U << (static_cast<int>(access) - static_cast<int>(Routine::ReadSame)) % kAccessSizes;
}

// A routine's constant operand.
struct SiteWord {
  std::uint32_t index : 16;  // of the site, among the imports
  // An offset of 32 bits may count elements, and be unsigned.
  std::uint32_t strideLog : 3;
  std::uint32_t isUnsigned : 1;
  std::uint32_t alignmentLog : 4;
  std::uint32_t routine : 8;
};

using Row = std::array<std::uint32_t, kWarpSize>;

struct WideWarp;
using WideRoutine = void(WideWarp&, std::uint32_t lanes, SiteWord, std::uint64_t argument);
using WideEntry = void(WideWarp&);
inline constexpr const char* kWideEntry = "__heddle_wide_entry";

struct alignas(64) WideWarp {
  std::array<Row, 14> operands;
  std::array<Row, 4> results;
  Row offsets;
  std::array<Row, 64> passed;  // the words of arguments and results, as a frame
  std::array<std::uint64_t, kWarpSize> farOffsets;
  // Those that are the same for all lanes.
  std::array<std::uint32_t, static_cast<unsigned>(__heddle::Register::Cooperative) + 1> registers;
  std::uint32_t live;
  std::uint32_t called;  // the lanes with which a function starts
  std::int64_t budget;   // of steps
  Address shared;
  std::uint32_t sharedAddressMask;
  void* wgmmaRegisters;  // as a frame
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
