// build: -lcublas -lcublasLt
// Each family of routines once. The values are small integers, so every order of summing agrees.
#include <cublasLt.h>
#include <cublas_v2.h>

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

void products() {
  float *a = pattern(3), *b = pattern(5), *c = filled<float>(32);
  cublasSgemmBatched(blas, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, upload<float*>({a, a + 5}), 2, upload<float*>({b + 1, b}), 2, &zero,
                     upload<float*>({c + 4, c}), 2, 2);
  row("pointers", c, 8);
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

int main() {
  cublasCreate(&blas);
  vectors();
  triangles(CUBLAS_FILL_MODE_LOWER, CUBLAS_SIDE_LEFT, CUBLAS_OP_N);
  triangles(CUBLAS_FILL_MODE_UPPER, CUBLAS_SIDE_RIGHT, CUBLAS_OP_N);
  triangles(CUBLAS_FILL_MODE_LOWER, CUBLAS_SIDE_RIGHT, CUBLAS_OP_T);
  products();
  for (auto kind : {CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_BGRADB}) epilogue(kind);
}
