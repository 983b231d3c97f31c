#include "process/locality.h"

#include <link.h>
#include <sys/mman.h>

#include <span>

#include "abi/address_space.h"

namespace heddle {
namespace {

int copyCode(dl_phdr_info* object, std::size_t /*size*/, void* /*data*/) {
  // Every fork pays for each page, so a large segment is better faulted in.
  constexpr std::size_t kLargest = 2 << 20;
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || segment.p_flags != (PF_R | PF_X) || segment.p_memsz > kLargest) continue;
    const Address start = object->dlpi_addr + segment.p_vaddr;
    void* pages = pointerTo(start / systemPage() * systemPage());
    const std::size_t size = start % systemPage() + segment.p_memsz;
    if (mprotect(pages, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) continue;
    madvise(pages, size, MADV_POPULATE_WRITE);
    mprotect(pages, size, PROT_READ | PROT_EXEC);
  }
  return 0;
}

}  // namespace

void takeOwnCopyOfCode() { dl_iterate_phdr(copyCode, nullptr); }

std::optional<cpu_set_t> bindToProcessor(unsigned job, unsigned jobs) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) != static_cast<int>(jobs))
    return std::nullopt;
  cpu_set_t own;
  CPU_ZERO(&own);
  for (int processor = 0; CPU_COUNT(&own) == 0; ++processor) {
    if (CPU_ISSET(processor, &allowed) && job-- == 0) CPU_SET(processor, &own);
  }
  sched_setaffinity(0, sizeof own, &own);
  return allowed;
}

}  // namespace heddle
