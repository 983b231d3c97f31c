// For an allocator of your own, which hands out pieces of one CUDA allocation. Once heddle knows of the pieces, it
// finds overruns and stale uses inside the pool. With any other compiler these do nothing.
//
// They are for host code, and hold for all work that is issued after them. So a piece may be freed as soon as its last
// kernel has been launched.
#pragma once
#include <cstddef>

namespace heddle {

#ifdef __HEDDLE__
// Nothing in it may be touched yet.
void mark_pool(const void* base, std::size_t bytes);
void mark_allocated(const void* piece, std::size_t bytes);
void mark_freed(const void* piece);
#else
inline void mark_pool(const void* /*base*/, std::size_t /*bytes*/) {}
inline void mark_allocated(const void* /*piece*/, std::size_t /*bytes*/) {}
inline void mark_freed(const void* /*piece*/) {}
#endif

}  // namespace heddle
