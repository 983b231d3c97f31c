// build: -lcublas -lcublasLt
// Each family of routines once. The values are small integers, so every order of summing agrees.
#include <cublasLt.h>
#include <cublasXt.h>
#include <cublas_v2.h>
#include <cuda_fp8.h>

#include <cmath>

#include "case.h"

template <class T = float>
T* pattern(int step, int count = 64) {
  std::vector<T> values;
  for (int i = 0; i < count; ++i) values.push_back(T(float(i * step % 7 - 3)));
  return upload(values);
}

// Rounded, and with one zero.
template <class T>
void row(const char* label, const T* device, int count) {
  std::printf("%s:", label);
  for (T value : download(device, count)) std::printf(" %g", std::round(double(value) * 100) / 100 + 0.0);
  std::puts("");
}

cublasHandle_t blas;
const float one = 1, two = 2, zero = 0;

void vectors() {
  float *x = pattern(3), *y = pattern(5), sum, norm, *result = filled<float>(1);
  int least;
  cublasSasum(blas, 6, x, 2, &sum), cublasSnrm2(blas, 4, y, 1, &norm), cublasIsamin(blas, 9, x, 1, &least);
  std::printf("%g %.3f %d\n", sum, norm, least);
  cublasSaxpy(blas, 4, &two, x, -2, y, 1), cublasSscal(blas, 3, &two, y, 2), cublasSswap(blas, 2, x, 1, y, -3);
  cublasScopy(blas, 2, y, 1, x + 4, 2), cublasSrot(blas, 3, x, 1, y, 1, &one, &two);
  row("x", x, 8), row("y", y, 8);
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
  cublasSdot(blas, 5, x, 1, y, 1, result), cublasSscal(blas, 2, result, x, 1);
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
  row("on the device", x, 2);
  cuDoubleComplex *z = (cuDoubleComplex*)pattern<double>(2), *w = (cuDoubleComplex*)pattern<double>(3), plain, turned, factor{1, 2};
  cublasZdotu(blas, 3, z, 1, w, 1, &plain), cublasZdotc(blas, 3, z, 1, w, 1, &turned);
  std::printf("%g %g %g %g\n", plain.x, plain.y, turned.x, turned.y);
  cublasZgerc(blas, 2, 2, &factor, z, 1, z + 2, 1, w, 2);
  cublasZgemm(blas, CUBLAS_OP_C, CUBLAS_OP_N, 2, 1, 3, &factor, z, 3, z + 6, 3, &factor, w + 4, 2);
  row("complex", (double*)w, 12);
}

void triangles(cublasFillMode_t fill, cublasSideMode_t side, cublasOperation_t operation) {
  float *a = pattern(3), *b = pattern(5), *c = pattern(2);
  cublasSsymv(blas, fill, 3, &one, a, 4, b, 1, &two, c, 1), cublasSsyr(blas, fill, 2, &one, b, 1, c + 4, 2);
  cublasStrmv(blas, fill, operation, CUBLAS_DIAG_NON_UNIT, 3, a, 4, c, 2);
  cublasStrsv(blas, fill, operation, CUBLAS_DIAG_UNIT, 3, a, 3, c + 1, 2);
  row("level 2", c, 8);
  cublasSsymm(blas, side, fill, 2, 3, &one, a, 4, b, 2, &zero, c, 2);
  cublasSsyrk(blas, fill, operation, 2, 3, &one, a, 3, &one, c, 3);
  cublasStrsm(blas, side, fill, operation, CUBLAS_DIAG_UNIT, 2, 3, &two, a, 3, c, 2);
  cublasStrmm(blas, side, fill, operation, CUBLAS_DIAG_NON_UNIT, 2, 3, &one, a, 4, c, 2, b, 2);
  cublasSgeam(blas, operation, CUBLAS_OP_T, 2, 3, &one, b, 3, &two, a, 3, c, 2);
  cublasSdgmm(blas, side, 2, 3, c, 2, a, 2, b, 2);
  row("level 3", b, 6);
}

void compact(cublasFillMode_t fill, cublasOperation_t operation) {
  float *a = pattern(3), *x = pattern(5), *y = pattern(2);
  cublasSgbmv(blas, operation, 4, 5, 1, 2, &one, a, 5, x, 1, &two, y, 1), cublasSsbmv(blas, fill, 4, 1, &one, a, 3, x, -1, &one, y, 2);
  cublasSspmv(blas, fill, 3, &two, a, x, 2, &one, y, 1), row("bands", y, 8);
  cublasStbmv(blas, fill, operation, CUBLAS_DIAG_NON_UNIT, 4, 2, a, 3, x, 1), cublasStbsv(blas, fill, operation, CUBLAS_DIAG_UNIT, 4, 1, a, 2, x + 1, 1);
  cublasStpmv(blas, fill, operation, CUBLAS_DIAG_UNIT, 3, a, x, 2), cublasStpsv(blas, fill, operation, CUBLAS_DIAG_UNIT, 3, a + 1, x, 1);
  cublasSspr(blas, fill, 3, &one, x, 1, a), cublasSspr2(blas, fill, 3, &one, x, 1, y, 1, a + 2), cublasStpttr(blas, fill, 3, a, y, 3);
  cublasStrttp(blas, fill, 2, y, 4, x + 5), row("packed", x, 8), row("unpacked", y, 9);
  cuComplex *z = (cuComplex*)pattern(2), *w = (cuComplex*)pattern(3), *h = (cuComplex*)pattern(4), factor{1, 2};
  const cublasOperation_t adjoint = operation == CUBLAS_OP_N ? operation : CUBLAS_OP_C;
  cublasChemv(blas, fill, 3, &factor, z, 3, z + 9, 1, &factor, w, 1), cublasChpr2(blas, fill, 2, &factor, z, 1, z + 3, 1, w + 3);
  cublasCherk(blas, fill, adjoint, 2, 3, &two, z, 3, &one, h, 2), cublasCher2k(blas, fill, adjoint, 2, 3, &factor, z, 3, w, 3, &two, h + 2, 2);
  cublasChemm(blas, CUBLAS_SIDE_RIGHT, fill, 1, 2, &factor, z, 2, h, 1, &factor, w + 6, 1), row("Hermitian", (float*)w, 16), row("ranks", (float*)h, 12);
}

void factors() {
  double first = 3, second = -4, cosine, sine, matrix[] = {0, 9, 2, 3, 9};
  cublasDrotg(blas, &first, &second, &cosine, &sine);
  std::printf("%.3f %.3f %.3f %.3f\n", first, second, cosine, sine);
  double *a = upload<double>({1, 4, 2, 3, 1, 5, 2, 7, 1}), *b = pattern<double>(3), *inverse = filled<double>(9);
  int *pivots = filled(3), *outcome = filled(1, 7), status = 7;
  int64_t largest;
  cublasDrotm(blas, 2, b, 1, b + 2, 1, matrix), cublasIdamax_64(blas, 4, b, 1, &largest);
  cublasDgetrfBatched(blas, 3, upload<double*>({a}), 3, pivots, outcome, 1);
  cublasDgetrsBatched(blas, CUBLAS_OP_T, 3, 1, upload<double*>({a}), 3, pivots, upload<double*>({b}), 3, &status, 1);
  cublasDgetriBatched(blas, 3, upload<double*>({a}), 3, pivots, upload<double*>({inverse}), 3, outcome, 1);
  row("LU", a, 9), row("pivots", pivots, 3), row("solved", b, 4), row("inverse", inverse, 9);
  cublasDgetrfBatched(blas, 2, upload<double*>({filled<double>(4, 1)}), 2, nullptr, outcome, 1), row("singular", outcome, 1);
  std::printf("%d %d\n", status, int(largest));
}

void onTheHost() {
  cublasXtHandle_t handle;
  int device = 0;
  float a[] = {1, 2, 3, 4}, c[] = {1, 0, 0, 1};
  cublasXtCreate(&handle), cublasXtDeviceSelect(handle, 1, &device);
  cublasXtSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 2, &one, a, 2, a, 2, &two, c, 2);
  std::printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);
}

void products() {
  float *a = pattern(3), *b = pattern(5), *c = filled<float>(32);
  cublasSgemmBatched(blas, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, upload<float*>({a, a + 5}), 2, upload<float*>({b + 1, b}), 2, &zero,
                     upload<float*>({c + 4, c}), 2, 2);
  row("pointers", c, 8);
  const cublasOperation_t turns[] = {CUBLAS_OP_N, CUBLAS_OP_T};
  const int sizes[] = {1, 2}, members[] = {2, 1};
  const float scales[] = {2, 1};
  cublasSgemmGroupedBatched(blas, turns, turns, sizes, sizes, sizes, scales, upload<float*>({a, a + 1, a + 2}), sizes,
                            upload<float*>({b, b + 1, b + 2}), sizes, scales, upload<float*>({c, c + 1, c + 4}), sizes, 2, members);
  cublasSgemvStridedBatched(blas, CUBLAS_OP_T, 3, 2, &one, a, 3, 4, b, 1, 2, &one, c + 8, 1, 2, 2), row("groups", c, 12);
  const int whole = 1, none = 0;
  int* sums = filled(16);
  cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, 4, 4, 8, &whole, pattern<signed char>(2), CUDA_R_8I, 8, pattern<signed char>(3), CUDA_R_8I, 8,
               &none, sums, CUDA_R_32I, 4, CUDA_R_32I, CUBLAS_GEMM_DEFAULT);
  row("bytes", sums, 16);
  const half unit = 1, nothing = 0;
  half* halves = pattern<half>(1);
  cublasHgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 4, &unit, pattern<half>(2), 2, pattern<half>(3), 4, &nothing, halves, 2);
  row("halves", halves, 4);
}

void epilogue(cublasLtEpilogue_t kind) {
  const float quarter = 0.25f;
  const cublasOperation_t turned = CUBLAS_OP_T;
  const int64_t pitch = 8;
  float *bias = pattern(4), *auxiliary = pattern(6), *d = filled<float>(64);
  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t square;
  cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 8, 8, 8);
  cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSB, &turned, sizeof turned);
  cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &kind, sizeof kind);
  if (kind != CUBLASLT_EPILOGUE_DGELU) cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);
  if (kind & 128) cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, &auxiliary, sizeof auxiliary);
  if (kind & 128) cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, &pitch, sizeof pitch);
  std::puts(cublasGetStatusName(cublasLtMatmul((cublasLtHandle_t)blas, product, &quarter, pattern(3), square, pattern(5), square, &zero, d,
                                               square, d, square, nullptr, filled(1 << 20), 4 << 20, 0)));
  row("d", d + 8, 6), row("bias", bias, 4), row("auxiliary", auxiliary, 4);
}

template <class T>
void set(cublasLtMatmulDesc_t product, cublasLtMatmulDescAttributes_t attribute, T value) {
  cublasLtMatmulDescSetAttribute(product, attribute, &value, sizeof value);
}

void scaling() {
  const auto lt = (cublasLtHandle_t)blas;
  cublasLtMatmulDescOpaque_t product;
  cublasLtMatrixLayoutOpaque_t bytes, floats, rows;
  cublasLtMatrixLayoutInit(&bytes, CUDA_R_8F_E4M3, 16, 16, 16), cublasLtMatrixLayoutInit(&floats, CUDA_R_32F, 16, 16, 16);
  float *a = pattern(3, 256), *b = pattern(5, 256), *d = filled<float>(256);
  const auto multiply = [&](const char* label, const void* alpha, const void* x, const void* y, cublasLtMatrixLayout_t layout) {
    std::puts(cublasGetStatusName(cublasLtMatmul(lt, &product, alpha, x, layout, y, layout, &zero, d, &floats, d, &floats, nullptr, filled(1 << 20), 4 << 20, 0)));
    row(label, d + 14, 6);
    cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  };
  cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  set(&product, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T), set(&product, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, filled(1, 0.5f));
  set(&product, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, filled(1, 3.0f));
  multiply("fp8", &one, pattern<__nv_fp8_e4m3>(3, 256), pattern<__nv_fp8_e4m3>(5, 256), &bytes);
  unsigned char* mask = filled<unsigned char>(256);
  for (auto kind : {CUBLASLT_EPILOGUE_RELU_AUX, CUBLASLT_EPILOGUE_DRELU}) {
    set(&product, CUBLASLT_MATMUL_DESC_EPILOGUE, kind), set(&product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, mask);
    set(&product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(128));
    multiply("masked", &one, a, kind == CUBLASLT_EPILOGUE_DRELU ? a : b, &floats), row("mask", mask, 2), row("mask", mask + 16, 2);
  }
  const cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
  cublasLtMatrixTransformDesc_t transform;
  cublasLtMatrixTransformDescCreate(&transform, CUDA_R_32F), cublasLtMatrixLayoutInit(&rows, CUDA_R_32F, 16, 16, 16);
  cublasLtMatrixLayoutSetAttribute(&rows, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
  cublasLtMatrixTransform(lt, transform, &two, a, &floats, &one, b, &rows, d, &rows, 0), row("transformed", d, 6);
}

int main() {
  cublasCreate(&blas);
  vectors();
  triangles(CUBLAS_FILL_MODE_LOWER, CUBLAS_SIDE_LEFT, CUBLAS_OP_N);
  triangles(CUBLAS_FILL_MODE_UPPER, CUBLAS_SIDE_RIGHT, CUBLAS_OP_N);
  triangles(CUBLAS_FILL_MODE_LOWER, CUBLAS_SIDE_RIGHT, CUBLAS_OP_T);
  compact(CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N);
  compact(CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T);
  factors();
  onTheHost();
  products();
  scaling();
  for (auto kind : {CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_BGRADB}) epilogue(kind);
}
