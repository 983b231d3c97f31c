// Stands in for the C library's allocator, to learn the bounds of the host's blocks. Each call goes on to the real one.
#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "memory/host_heap.h"

using namespace heddle;

namespace {

#define HEDDLE_ALLOCATOR(X) \
  X(malloc) X(calloc) X(valloc) X(pvalloc) X(memalign) X(aligned_alloc) X(posix_memalign) X(realloc) X(free)

struct Real {
#define HEDDLE_POINTER(name) decltype(&::name) name = nullptr;
  HEDDLE_ALLOCATOR(HEDDLE_POINTER)
  Address firstBreak = 0;
};

// The first call comes before there is a second thread. All are found then, because dlsym may later call free.
Real& real() {
  static constinit Real found;
  if (found.firstBreak != 0) return found;
  found.firstBreak = addressOf(sbrk(0));
#define HEDDLE_FIND(name) found.name = reinterpret_cast<decltype(found.name)>(dlsym(RTLD_NEXT, #name));
  HEDDLE_ALLOCATOR(HEDDLE_FIND)
  return found;
}

void* noted(void* block, std::size_t size) { return host_heap::add({addressOf(block), size}), block; }

// Where libheddle is loaded later, or another allocator comes first, only its own calls come here.
[[gnu::constructor]] void findOutWhetherWatched() {
  void* block = strdup("");
  host_heap::watchFrom(real().firstBreak);
  if (!host_heap::blockAt(addressOf(block))) {
    host_heap::watchFrom(0);
    real().free = reinterpret_cast<decltype(&free)>(dlsym(dlopen(nullptr, RTLD_LAZY), "free"));
  }
  free(block);
}

}  // namespace

extern "C" {

void* malloc(std::size_t size) noexcept { return noted(real().malloc(size), size); }
void* calloc(std::size_t count, std::size_t size) noexcept { return noted(real().calloc(count, size), count * size); }
void* valloc(std::size_t size) noexcept { return noted(real().valloc(size), size); }
void* pvalloc(std::size_t size) noexcept { return noted(real().pvalloc(size), roundUp(size, getpagesize())); }
void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return noted(real().memalign(alignment, size), size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return noted(real().aligned_alloc(alignment, size), size);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  const int error = real().posix_memalign(block, alignment, size);
  if (error == 0) noted(*block, size);
  return error;
}

void* realloc(void* block, std::size_t size) noexcept {
  // Once it has been freed, another thread may be given the same address.
  host_heap::remove(addressOf(block));
  void* moved = real().realloc(block, size);
  if (moved == nullptr && size != 0) noted(block, malloc_usable_size(block));
  return noted(moved, size);
}

void free(void* block) noexcept {
  host_heap::remove(addressOf(block));
  real().free(block);
}
}
