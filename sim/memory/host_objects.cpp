#include "memory/host_objects.h"

#include <sys/mman.h>

#include <atomic>
#include <cerrno>

#include "memory/host_heap.h"
#include "memory/mappings.h"

namespace heddle {
namespace {

// An exception leaves a function without ending its variables. So each knows by which call it came.
struct HostLocal {
  Range range;
  const Address* frame;
  Address returnAddress;
};

// Those of inner functions come last. It is never destroyed, because other destructors of its thread may still run.
std::vector<HostLocal>& hostLocals() {
  thread_local auto& own = *new std::vector<HostLocal>;
  return own;
}

// Only the dynamic linker's calls change the list, one at a time. Others may read it meanwhile, so it only grows.
struct GlobalTable {
  const Range* ranges;
  std::atomic<std::size_t> count;
  GlobalTable* next;
};
constinit std::atomic<GlobalTable*> globalTables = nullptr;

bool isUnmapped(Address address) {
  return msync(pointerTo(roundDown(address, systemPage())), 1, MS_ASYNC) != 0 && errno == ENOMEM;
}

}  // namespace

void noteHostLocal(Range variable, const Address* frame) {
  std::vector<HostLocal>& locals = hostLocals();
  while (!locals.empty() && locals.back().frame < frame) locals.pop_back();
  for (auto own = locals.end(); own != locals.begin() && own[-1].frame == frame;) {
    --own;
    if (own->range.meets({variable.begin, std::max<Address>(variable.size, 1)})) own = locals.erase(own);
  }
  if (variable.size != 0) locals.push_back({variable, frame, frame[1]});
}

void noteHostGlobals(std::span<const Range> table) {
  for (GlobalTable* own = globalTables; table.empty() && own != nullptr; own = own->next) {
    if (own->ranges == table.data()) own->count = 0;
  }
  if (!table.empty()) globalTables = new GlobalTable{table.data(), table.size(), globalTables};
}

bool isHostCompiled() { return host_heap::isWatched(); }

HostObject hostObjectAt(Address address, const HostStack& stack) {
  using enum HostObject::Kind;
  if (const std::optional<Range> block = host_heap::blockAt(address)) return {Block, *block};
  if (host_heap::isWithin(address)) return {Freed};
  for (const auto& [range, frame, returnAddress] : hostLocals()) {
    if (range.holds(address) && frame[1] == returnAddress && std::ranges::count(stack.addresses(), returnAddress) != 0)
      return {Local, range, &hostLocals()};
  }
  for (const GlobalTable* table = globalTables; table != nullptr; table = table->next) {
    for (const Range range : std::span(table->ranges, table->count)) {
      if (range.holds(address)) return {Global, range};
    }
  }
  return {isUnmapped(address) ? Unmapped : Unknown};
}

bool isStillThere(const HostObject& object) {
  if (object.kind == HostObject::Kind::Block) return host_heap::blockAt(object.range.begin) == object.range;
  return object.thread != &hostLocals() || std::ranges::count(hostLocals(), object.range, &HostLocal::range) != 0;
}

}  // namespace heddle
