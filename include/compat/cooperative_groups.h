// Cooperative groups: grids, clusters, blocks, tiles and coalesced groups, with their collectives.
#pragma once
#include "cuda_runtime.h"

#ifdef __CUDA__
namespace cooperative_groups {

namespace details {
__HEDDLE_DEVICE unsigned rankInBlock() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__HEDDLE_DEVICE unsigned blockSize() { return blockDim.x * blockDim.y * blockDim.z; }
__HEDDLE_DEVICE unsigned lane() { return rankInBlock() % 32; }
__HEDDLE_DEVICE unsigned tileMask(unsigned size) { return size >= 32 ? ~0U : ((1U << size) - 1) << (lane() & -size); }
}  // namespace details

// A group of any kind, whose kind is known only when the kernel runs.
class thread_group {
 public:
  enum class __Kind { Lanes, Warps, Block, Grid, Cluster };
  __device__ thread_group(__Kind kind, unsigned long long rank, unsigned long long size, unsigned mask = 0)
      : __kind(kind), __rank(rank), __size(size), __mask(mask) {}

  __device__ unsigned long long thread_rank() const { return __rank; }
  __device__ unsigned long long num_threads() const { return __size; }
  __device__ unsigned long long size() const { return __size; }
  __device__ void sync() const {
    if (__kind == __Kind::Lanes) __syncwarp(__mask);
    if (__kind == __Kind::Warps) __syncWarps();
    if (__kind == __Kind::Block) __syncthreads();
    if (__kind == __Kind::Grid) __heddle_sim_grid_barrier(__heddle_site());
    if (__kind == __Kind::Cluster) __cluster_barrier_arrive(), __cluster_barrier_wait();
  }
  __device__ void __syncWarps() const {
    __heddle::warp(__heddle::WarpOp::BarrierSync, ~0U,
                   __HEDDLE_TILE_BARRIER | __size << 16 | (details::rankInBlock() - __rank), __size);
  }

  __Kind __kind;
  unsigned long long __rank, __size;
  unsigned __mask;
};

namespace details {
// Its top bit flips each time that all blocks have arrived.
__attribute__((unused)) static __device__ unsigned gridArrivals;
}  // namespace details

class grid_group : public thread_group {
 public:
  typedef unsigned arrival_token;
  __HEDDLE_DEVICE arrival_token barrier_arrive() {
    __syncthreads();
    if (details::rankInBlock() != 0) return 0;
    if (!is_valid()) sync();  // which reports the launch
    __threadfence();
    return atomicAdd(&details::gridArrivals, block_rank() == 0 ? (1U << 31) - unsigned(num_blocks() - 1) : 1U);
  }
  __HEDDLE_DEVICE void barrier_wait(arrival_token&& before) {
    if (details::rankInBlock() == 0) {
      while ((atomicAdd(&details::gridArrivals, 0U) ^ before) >> 31 == 0) {
      }
      __threadfence();
    }
    __syncthreads();
  }
  __HEDDLE_DEVICE dim3 dim_threads() {
    return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
  }
  __HEDDLE_DEVICE dim3 thread_index() {
    return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z);
  }
  __device__ grid_group()
      : thread_group(__Kind::Grid, block_rank() * details::blockSize() + details::rankInBlock(),
                     num_blocks() * details::blockSize()) {}
  __HEDDLE_DEVICE bool is_valid() { return __heddle_register(__heddle::Register::Cooperative); }
  __HEDDLE_DEVICE void sync() { __heddle_sim_grid_barrier(__heddle_site()); }
  __HEDDLE_DEVICE unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  __HEDDLE_DEVICE unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  __HEDDLE_DEVICE dim3 block_index() { return blockIdx; }
  __HEDDLE_DEVICE dim3 dim_blocks() { return gridDim; }
  __HEDDLE_DEVICE dim3 group_dim() { return gridDim; }
  __HEDDLE_DEVICE dim3 dim_clusters() { return __clusterGridDimInClusters(); }
  __HEDDLE_DEVICE dim3 cluster_index() { return __clusterIdx(); }
  __HEDDLE_DEVICE unsigned long long num_clusters() { return num_blocks() / __clusterSizeInBlocks(); }
  __HEDDLE_DEVICE unsigned long long cluster_rank() {
    return (1ULL * cluster_index().z * dim_clusters().y + cluster_index().y) * dim_clusters().x + cluster_index().x;
  }
};

class cluster_group : public thread_group {
 public:
  __device__ cluster_group() : thread_group(__Kind::Cluster, thread_rank(), size()) {}
  struct arrival_token {};
  __HEDDLE_DEVICE arrival_token barrier_arrive() { return __cluster_barrier_arrive(), arrival_token(); }
  __HEDDLE_DEVICE void barrier_wait(arrival_token&& = {}) { __cluster_barrier_wait(); }
  __HEDDLE_DEVICE void sync() { barrier_wait(barrier_arrive()); }
  __HEDDLE_DEVICE unsigned block_rank() { return __clusterRelativeBlockRank(); }
  __HEDDLE_DEVICE unsigned num_blocks() { return __clusterSizeInBlocks(); }
  __HEDDLE_DEVICE unsigned thread_rank() { return block_rank() * details::blockSize() + details::rankInBlock(); }
  __HEDDLE_DEVICE unsigned num_threads() { return num_blocks() * details::blockSize(); }
  __HEDDLE_DEVICE unsigned size() { return num_threads(); }
  __HEDDLE_DEVICE dim3 block_index() { return __clusterRelativeBlockIdx(); }
  __HEDDLE_DEVICE dim3 dim_blocks() { return __clusterDim(); }
  __HEDDLE_DEVICE dim3 dim_threads() { return __inThreads(dim_blocks(), dim3(0, 0, 0)); }
  __HEDDLE_DEVICE dim3 thread_index() { return __inThreads(block_index(), threadIdx); }
  __HEDDLE_DEVICE unsigned query_shared_rank(const void* address) { return __cluster_query_shared_rank(address); }
  template <class T>
  __HEDDLE_DEVICE T* map_shared_rank(T* address, int rank) {
    return static_cast<T*>(
        __cluster_map_shared_rank(const_cast<const void*>(static_cast<const volatile void*>(address)), rank));
  }

  __HEDDLE_DEVICE dim3 __inThreads(dim3 blocks, dim3 more) {
    return dim3(blocks.x * blockDim.x + more.x, blocks.y * blockDim.y + more.y, blocks.z * blockDim.z + more.z);
  }
};

// CCCL declares these two ahead, in this namespace and with these parameters.
namespace __v1 {
class thread_block;
template <unsigned Size, class Parent = void>
class thread_block_tile;
}  // namespace __v1
using namespace __v1;

class __v1::thread_block : public thread_group {
 public:
  __device__ thread_block() : thread_group(__Kind::Block, thread_rank(), size()) {}
  __HEDDLE_DEVICE void sync() { __syncthreads(); }
  // As on a GPU, a block's threads meet only when they wait.
  struct arrival_token {};
  __HEDDLE_DEVICE arrival_token barrier_arrive() { return {}; }
  __HEDDLE_DEVICE void barrier_wait(arrival_token&&) { __syncthreads(); }
  __HEDDLE_DEVICE unsigned thread_rank() { return details::rankInBlock(); }
  __HEDDLE_DEVICE unsigned num_threads() { return details::blockSize(); }
  __HEDDLE_DEVICE unsigned size() { return details::blockSize(); }
  __HEDDLE_DEVICE dim3 group_index() { return blockIdx; }
  __HEDDLE_DEVICE dim3 thread_index() { return threadIdx; }
  __HEDDLE_DEVICE dim3 dim_threads() { return blockDim; }
  __HEDDLE_DEVICE dim3 group_dim() { return blockDim; }
};

// Some lanes of one warp.
class coalesced_group : public thread_group {
 public:
  __device__ explicit coalesced_group(unsigned mask, unsigned metaRank = 0, unsigned metaSize = 1)
      : thread_group(__Kind::Lanes, __popc(mask & ((1U << details::lane()) - 1)), __popc(mask), mask),
        __metaRank(metaRank),
        __metaSize(metaSize) {}
  __device__ void sync() const { __syncwarp(__mask); }
  __device__ unsigned thread_rank() const { return __rank; }
  __device__ unsigned num_threads() const { return __size; }
  __device__ unsigned size() const { return __size; }
  __device__ unsigned meta_group_rank() const { return __metaRank; }
  __device__ unsigned meta_group_size() const { return __metaSize; }

  template <class T>
  __device__ T shfl(T value, unsigned rank) const {
    return __heddle::shuffle(__heddle::WarpOp::ShuffleIndex, __mask, value, __laneOf(rank % __size), 32);
  }
  template <class T>
  __device__ T shfl_up(T value, unsigned delta) const {
    return shfl(value, __rank >= delta ? __rank - delta : __rank);
  }
  template <class T>
  __device__ T shfl_down(T value, unsigned delta) const {
    return shfl(value, __rank + delta < __size ? __rank + delta : __rank);
  }
  template <class T>
  __device__ T shfl_xor(T value, unsigned flip) const {
    return shfl(value, __rank ^ flip);
  }
  __device__ int any(int predicate) const { return __any_sync(__mask, predicate); }
  __device__ int all(int predicate) const { return __all_sync(__mask, predicate); }
  __device__ unsigned ballot(int predicate) const { return __ranksOf(__ballot_sync(__mask, predicate)); }
  template <class T>
  __device__ unsigned match_any(T value) const {
    return __ranksOf(__match_any_sync(__mask, value));
  }
  template <class T>
  __device__ unsigned match_all(T value, int& same) const {
    return __ranksOf(__match_all_sync(__mask, value, &same));
  }

  __device__ bool __isContiguous() const { return (__mask & (__mask + (__mask & -__mask))) == 0; }
  __device__ unsigned __laneOf(unsigned rank) const {
    return __isContiguous() ? __ffs(__mask) - 1 + rank : __fns(__mask, 0, rank + 1);
  }
  __device__ unsigned __ranksOf(unsigned lanes) const {
    if (__isContiguous()) return lanes >> (__ffs(__mask) - 1);
    unsigned ranks = 0;
    for (; lanes != 0; lanes &= lanes - 1) ranks |= 1U << __popc(__mask & ((lanes & -lanes) - 1));
    return ranks;
  }

  unsigned __metaRank, __metaSize;
};

// A tile of more than a warp. Its warps meet at a named barrier, and pass values through their mailboxes.
template <unsigned Size>
class __TileOfWarps : public thread_group {
 public:
  __device__ __TileOfWarps(unsigned metaRank, unsigned metaSize)
      : thread_group(__Kind::Warps, details::rankInBlock() % Size, Size), __metaRank(metaRank), __metaSize(metaSize) {}
  __device__ void sync() const { __syncWarps(); }
  __device__ unsigned thread_rank() const { return __rank; }
  __device__ unsigned meta_group_rank() const { return __metaRank; }
  __device__ unsigned meta_group_size() const { return __metaSize; }

  // Each warp leaves the value of this lane, and then each thread visits those of all the tile's warps in order.
  template <class T, class Visit>
  __device__ void __amongWarps(T value, unsigned lane, Visit visit) const {
    static_assert(sizeof(T) <= 8, "a tile of more than a warp exchanges at most 8 bytes");
    if (details::lane() == lane) __heddle_sim_mailbox_put(details::rankInBlock() / 32, 0, __heddle::toBits(value));
    sync();
    for (unsigned warp = 0; warp < Size / 32; ++warp)
      visit(warp, __heddle::fromBits<T>(__heddle_sim_mailbox_get((details::rankInBlock() - __rank) / 32 + warp, 0)));
    sync();
  }
  template <class T>
  __device__ T shfl(T value, unsigned rank) const {
    __amongWarps(value, rank % 32, [&](unsigned warp, T other) { value = warp == rank % Size / 32 ? other : value; });
    return value;
  }
  __device__ int any(int predicate) const {
    __amongWarps(__any_sync(~0U, predicate), 0, [&](unsigned, int other) { predicate = predicate || other; });
    return predicate;
  }
  __device__ int all(int predicate) const { return !any(!predicate); }

  unsigned __metaRank, __metaSize;
};

template <unsigned Size, bool ManyWarps = (Size > 32)>
struct __Tile : __TileOfWarps<Size> {
  __device__ __Tile(unsigned metaRank, unsigned metaSize) : __TileOfWarps<Size>(metaRank, metaSize) {}
};
template <unsigned Size>
struct __Tile<Size, false> : coalesced_group {
  __device__ __Tile(unsigned metaRank, unsigned metaSize)
      : coalesced_group(details::tileMask(Size), metaRank, metaSize) {}
};

template <unsigned Size, class Parent>
class __v1::thread_block_tile : public __Tile<Size> {
 public:
  __device__ thread_block_tile(unsigned metaRank, unsigned metaSize) : __Tile<Size>(metaRank, metaSize) {}
  template <class Other>
  __device__ thread_block_tile(const thread_block_tile<Size, Other>& other) : __Tile<Size>(other) {}
  __HEDDLE_DEVICE constexpr unsigned num_threads() { return Size; }
  __HEDDLE_DEVICE constexpr unsigned size() { return Size; }
};

template <unsigned MostThreads = 1024>
struct block_tile_memory {};

__HEDDLE_DEVICE grid_group this_grid() { return {}; }
__HEDDLE_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned MostThreads>
__HEDDLE_DEVICE thread_block this_thread_block(block_tile_memory<MostThreads>&) {
  return {};
}
__HEDDLE_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }
__HEDDLE_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
__HEDDLE_DEVICE cluster_group this_cluster() { return {}; }

template <class Group>
__HEDDLE_DEVICE void sync(const Group& group) {
  group.sync();
}
template <class Group>
__HEDDLE_DEVICE void synchronize(const Group& group) {
  group.sync();
}

template <unsigned Size, class Parent>
__HEDDLE_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}
__HEDDLE_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  const unsigned index = parent.thread_rank() / size;
  return coalesced_group(parent.__kind == thread_group::__Kind::Lanes
                             ? __heddle::warp(__heddle::WarpOp::MatchAny, parent.__mask, index)
                             : details::tileMask(size),
                         index, (parent.size() + size - 1) / size);
}
template <class Label>
__HEDDLE_DEVICE coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  const unsigned mask = __heddle::warp(__heddle::WarpOp::MatchAny, parent.__mask, (unsigned long long)label);
  const unsigned leaders = __ballot_sync(parent.__mask, __ffs(mask) - 1 == details::lane());
  return coalesced_group(mask, __popc(leaders & ((mask & -mask) - 1)), __popc(leaders));
}
__HEDDLE_DEVICE coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  const unsigned mask = __heddle::warp(__heddle::WarpOp::MatchAny, parent.__mask, unsigned(side));
  return mask == parent.__mask ? coalesced_group(mask) : coalesced_group(mask, side, 2);
}
// A program may name a tile's size.
template <unsigned Size, class Parent>
__HEDDLE_DEVICE coalesced_group binary_partition(const thread_block_tile<Size, Parent>& parent, bool side) {
  return binary_partition(coalesced_group(parent), side);
}
template <unsigned Size, class Label, class Parent>
__HEDDLE_DEVICE coalesced_group labeled_partition(const thread_block_tile<Size, Parent>& parent, Label label) {
  return labeled_partition(coalesced_group(parent), label);
}

template <class Group>
__HEDDLE_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group>
__HEDDLE_DEVICE auto group_size(const Group& group) -> decltype(group.size()) {
  return group.size();
}
template <class Group, class Function, class... Arguments>
__HEDDLE_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
__HEDDLE_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
  __decay(decltype(function(static_cast<Arguments&&>(arguments)...))) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

}  // namespace cooperative_groups
#endif
