// The hooks by which an instruction states what it asks of its operands.
#include <ranges>

#include "abi/hooks.h"
#include "devices/kernel_run.h"
#include "exec/pointers.h"

using namespace heddle;

namespace {

struct Breach {
  Kind kind;
  const char* message;  // it may take the value
  const char* help;
  std::optional<Fault> fault;  // if a GPU stops there, or heddle cannot go on
};

Breach breachOf(Rule rule) {
  using enum Kind;
  constexpr Fault kAlignment = Fault::MisalignedAddress;
  switch (rule) {
    case Rule::ArrivalCount:
      return {ApiMisuse, "an mbarrier is given a count of {}", "a count is from 1 to 2^20 - 1",
              Fault::IllegalInstruction};
    case Rule::BitBase: return {ApiMisuse, "the search for a set bit starts at bit {}", "the base is from 0 to 31"};
    case Rule::BranchIndex:
      return {ApiMisuse, "a branch takes entry {} of a list of targets that has no such entry", "", Fault::InvalidCall};
    case Rule::ByteCount:
      return {ApiMisuse, "an mbarrier is told of {} bytes", "a phase counts at most 2^20 - 1",
              Fault::IllegalInstruction};
    case Rule::DistinctResults:
      return {ApiMisuse, "an instruction writes one register as two parts of a vector",
              "use _ for a part that is not needed"};
    case Rule::FragmentAlignment:
      return {Misaligned, "a matrix's rows must start at multiples of {} bytes",
              "align the matrix, and pad its leading dimension by whole multiples", kAlignment};
    case Rule::AtomicSpace:
      return {InvalidPointer, "an atomic is given an address of another state space",
              "atom and red never reach local memory, and with .global they do not reach shared memory",
              Fault::AddressSpace};
    case Rule::FragmentInMemory:
      return {InvalidPointer, "a matrix for a fragment is in local memory", "keep it in shared or global memory",
              Fault::AddressSpace};
    case Rule::MapInMemory:
      return {InvalidPointer, "a tensor map that is edited is in local memory", "keep it in shared or global memory",
              Fault::AddressSpace};
    case Rule::NoComplete:
      return {ApiMisuse, "an arrival with .noComplete ends the mbarrier's phase",
              "leave the last arrival to a plain mbarrier.arrive"};
    case Rule::PolicyRange:
      return {ApiMisuse, "a cache policy's first range, of {} bytes, is larger than the whole", ""};
    case Rule::PrefetchAlignment:
      return {Misaligned, "a bulk prefetch's address and size must be multiples of 16 bytes, and one is {} past", "",
              kAlignment};
    case Rule::RowAlignment:
      return {Misaligned, "a matrix's row must start at a multiple of 16 bytes, and starts {} past one",
              "pad rows by multiples of 16 bytes, or swizzle them", kAlignment};
    case Rule::RowInShared:
      return {InvalidPointer, "a matrix's row is not in shared memory",
              "ldmatrix and stmatrix reach shared memory only", Fault::AddressSpace};
    case Rule::ShuffleWidth: return {ApiMisuse, "a shuffle has a width of {}", "the width is a power of two, up to 32"};
    case Rule::SourceSize:
      return {ApiMisuse, "a cp.async reads {} bytes, which is more than it copies",
              "clamp the source's size to the copy's"};
    case Rule::SparseIndices:
      return {ApiMisuse, "a sparse matrix's metadata holds {:#06b}",
              "each four bits name two different columns, which must rise for .sp::ordered_metadata"};
    case Rule::VectorAlignment: break;
  }
  return {Misaligned, "a vector must lie at a multiple of its whole size, and is {} bytes past one", "", kAlignment};
}

// The latest of the thread's variables whose pointer has these low bits.
Address widenLocal(std::uint32_t address) {
  for (const Local& local : std::views::reverse(Launch::running().locals)) {
    if (static_cast<std::uint32_t>(local.pointer) >> LocalPointer::kIndexShift == address >> LocalPointer::kIndexShift)
      return local.pointer >> 32 << 32 | address;
  }
  return address;
}

}  // namespace

void __heddle::__heddle_sim_broken_rule(const Site* site, Rule rule, Bits value) {
  KernelRun& launch = KernelRun::current();
  const Breach breach = breachOf(rule);
  launch.report(breach.kind, *site, fmt::format(fmt::runtime(breach.message), value), breach.help);
  if (breach.fault) launch.fault(*breach.fault);
}

void __heddle::__heddle_sim_converge(bool whole, Bits value) {
  Thread& thread = Launch::running();
  Warp& warp = thread.block->warps[thread.warp()];
  warp.aligned |= thread.laneBit();
  warp.needsAllLanes = whole;
  thread.commonOperand = value;
}

void* __heddle::__heddle_sim_pointer_in(const Site* site, Address address, Space space) {
  if (const auto low = static_cast<std::uint32_t>(address);
      low == address || Address(static_cast<std::int32_t>(low)) == address) {
    const Address constants = windows().begin + windows()[Area::Constant].begin;
    address = space == Space::Local ? widenLocal(low) : constants + static_cast<std::uint32_t>(low - constants);
  }
  if (spaceOf(address) == space || Launch::running().isGridConstant(address)) return pointerTo(address);
  KernelRun& launch = KernelRun::current();
  launch.report(Kind::InvalidPointer, *site,
                fmt::format("an address that is taken for one in {0} memory is not in {0} memory",
                            space == Space::Local ? "local" : "constant"),
                "use PTX that names no state space, for a pointer that may lead anywhere");
  launch.fault(Fault::IllegalAddress);
}
