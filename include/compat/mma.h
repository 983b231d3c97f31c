// Warp matrix fragments. Which lane holds which element is unspecified, but kernels rely on it, so it is as on an H100.
#pragma once
#include "cuda_bf16.h"

#ifdef __CUDA__
#include "detail/fragments.h"

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
// Work on fragments of less than a byte is refused when it is reached.
namespace experimental {
namespace precision {
template <int Bits, bool Signed>
struct __packed;
typedef __packed<4, false> u4;
typedef __packed<4, true> s4;
typedef __packed<1, false> b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental
enum layout_t { mem_row_major, mem_col_major };

template <class T>
struct __element {
  typedef T type;
};
template <>
struct __element<precision::tf32> {
  typedef float type;
};

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
  typedef typename __element<T>::type element_type, storage_element_type;
  static constexpr bool __accumulates = __is_same(Use, accumulator);
  static constexpr __heddle::FragmentLayout __layout() {
    return {__accumulates              ? __heddle::Tile::C
            : __is_same(Use, matrix_a) ? __heddle::Tile::A
                                       : __heddle::Tile::B,
            M, N, K, sizeof(element_type)};
  }
  static constexpr int __distinct = (__is_same(Use, matrix_b) ? K : M) * (__is_same(Use, matrix_a) ? K : N) / 32;
  static constexpr int num_elements = __is_same(T, __half) && !__accumulates ? 16 : __distinct;  // the rest repeat
  static constexpr int num_storage_elements = num_elements;
  static constexpr __heddle::Type __type = __is_same(T, __half)            ? __heddle::Type::F16
                                           : __is_same(T, __nv_bfloat16)   ? __heddle::Type::BF16
                                           : __is_same(T, precision::tf32) ? __heddle::Type::TF32
                                           : __is_same(T, float)           ? __heddle::Type::F32
                                           : __is_same(T, double)          ? __heddle::Type::F64
                                                                           : __heddle::Type::S32;
  element_type x[num_elements];

  template <class Visit>
  __HEDDLE_DEVICE void __each(Visit visit) {
    const unsigned lane = __heddle_register(__heddle::Register::Lane);
    constexpr __heddle::FragmentLayout layout = __layout();
    constexpr bool linesAreColumns = layout.linesAreColumns();
    constexpr unsigned run = layout.run();
    for (unsigned i = 0; i < __distinct; ++i) {
      const unsigned line = lane / 4 + layout.line(i);
      const unsigned place = lane % 4 * run + layout.place(i);
      visit(i, linesAreColumns ? place : line, linesAreColumns ? line : place);
    }
  }
  // The warp acts as one in a load or a store, so its lanes are ordered around it.
  __HEDDLE_DEVICE void __meet(const void* first, unsigned stride, layout_t order) {
    constexpr unsigned ofRows = __layout().alignment(true), ofColumns = __layout().alignment(false);
    const unsigned alignment = order == mem_row_major ? ofRows : ofColumns;
    const __heddle::Address address = (__heddle::Address)first;
    const unsigned rest = (address | stride * sizeof(element_type)) & (alignment - 1);
    __heddle_fast_require(__heddle_site(), address < __HEDDLE_FIRST_LOCAL, __heddle::Rule::FragmentInMemory, 0);
    __heddle_sim_converge(true, address + ((__heddle::Bits)stride << 40));
    __syncwarp();
    __heddle_fast_require(__heddle_site(), rest == 0, __heddle::Rule::FragmentAlignment, alignment);
  }

  __device__ void __put(__heddle::Tile tile) const {
    __each([&](unsigned i, unsigned row, unsigned column) {
      if (__is_integral(element_type)) return __heddle_sim_tile_put(tile, row, column, static_cast<int>(x[i]));
      if (!__is_same(T, double))
        return __heddle_sim_tile_put(tile, row, column,
                                     __float_as_uint(x[i]) & (__is_same(T, precision::tf32) ? ~0x1fffU : ~0U));
      const __heddle::Bits bits = __double_as_longlong(x[i]);
      __heddle_sim_tile_put(tile, row, column, bits);
      __heddle_sim_tile_put(__heddle::Tile(static_cast<int>(tile) + __heddle::kToHighWords), row, column, bits >> 32);
    });
  }
};

#define __HEDDLE_REFUSE_PACKED __heddle_refuse("fragments of less than a byte")
template <class Use, int M, int N, int K, int Bits, bool Signed, class Layout>
struct fragment<Use, M, N, K, experimental::precision::__packed<Bits, Signed>, Layout> {
  typedef int element_type, storage_element_type;
  static constexpr int num_elements = 32 / Bits, num_storage_elements = 1;
  static constexpr __heddle::Type __type = __heddle::Type::S32;
  int x[1];

  __device__ void __put(__heddle::Tile) const { __HEDDLE_REFUSE_PACKED; }
};

template <class Use, int M, int N, int K, int Bits, bool Signed, class Layout>
__HEDDLE_DEVICE void load_matrix_sync(fragment<Use, M, N, K, experimental::precision::__packed<Bits, Signed>, Layout>&,
                                      const void*, unsigned) {
  __HEDDLE_REFUSE_PACKED;
}

template <class... Operands>
__HEDDLE_DEVICE void bmma_sync(const Operands&...) {
  __HEDDLE_REFUSE_PACKED;
}

__HEDDLE_DEVICE float __float_to_tf32(float x) {
  const unsigned bits = __float_as_uint(x);
  return __uint_as_float((bits + ((~bits & 0x7f800000) != 0 ? 0x1000 : 0)) & 0xffffe000);
}

template <class Fragment>
__HEDDLE_DEVICE void fill_fragment(Fragment& whole, const typename Fragment::element_type& value) {
  for (auto& element : whole.x) element = value;
}

template <class Use, int M, int N, int K, class T, class Layout>
__HEDDLE_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& whole, const typename __element<T>::type* from,
                                      unsigned stride,
                                      layout_t layout = __is_same(Layout, col_major) ? mem_col_major : mem_row_major) {
  whole.__meet(from, stride, layout);
  whole.__each([&](unsigned i, unsigned row, unsigned column) {
    whole.x[i] = from[layout == mem_row_major ? row * stride + column : column * stride + row];
  });
  for (int i = whole.__distinct; i < whole.num_elements; ++i) whole.x[i] = whole.x[i - whole.__distinct];
  __syncwarp();
}

template <int M, int N, int K, class T>
__HEDDLE_DEVICE void store_matrix_sync(T* to, const fragment<accumulator, M, N, K, T>& whole, unsigned stride,
                                       layout_t layout) {
  whole.__meet(to, stride, layout);
  whole.__each([&](unsigned i, unsigned row, unsigned column) {
    to[layout == mem_row_major ? row * stride + column : column * stride + row] = whole.x[i];
  });
  __syncwarp();
}

template <int M, int N, int K, class T, class A, class B, class C>
__HEDDLE_DEVICE void mma_sync(fragment<accumulator, M, N, K, T>& d, const A& a, const B& b, const C& c,
                              bool saturate = false) {
  a.__put(__heddle::Tile::A);
  b.__put(__heddle::Tile::B);
  c.__put(__heddle::Tile::C);
  constexpr __heddle::TileProduct product{M,
                                          N,
                                          K,
                                          false,
                                          A::__type,
                                          B::__type,
                                          fragment<accumulator, M, N, K, T>::__type,
                                          __heddle::Multiplying::Fragments};
  __heddle_sim_converge(true, 0);
  __heddle::warp(__heddle::WarpOp::MultiplyTiles, ~0U, 0, __builtin_bit_cast(__heddle::Bits, product));
  d.__each([&](unsigned i, unsigned row, unsigned column) {
    const unsigned low = __heddle_sim_tile_get(__heddle::Tile::Result, row, column);
    const bool isLong = __is_same(T, double) || (__is_integral(T) && saturate);
    const long long whole =
        isLong ? __heddle::Bits{__heddle_sim_tile_get(__heddle::Tile::HighOfResult, row, column)} << 32 | low
               : int(low);
    const double sum = __is_same(T, double) ? __longlong_as_double(whole)
                       : __is_integral(T)   ? double(whole)
                                            : __uint_as_float(low);
    d.x[i] = __is_integral(T) && !saturate ? T(int(low)) : T(sum);
    if (!__is_integral(T) && saturate && !isfinite(double(d.x[i])))
      d.x[i] = sum != sum ? 0 : copysign(sizeof(T) == 2 ? 65504.0 : sizeof(T) == 4 ? __FLT_MAX__ : __DBL_MAX__, sum);
  });
}

}  // namespace wmma
}  // namespace nvcuda
#endif
