// build: -lcurand
// Skips, doubles and pairs on the device, and the order in which the host's generator fills its output.
#include <curand_kernel.h>

#include "case.h"

template <class State>
__global__ void draw() {
  State state;
  curand_init(0x123456789abcULL, 1ULL << 40 | 5, 1000003, &state);
  printf("%u", curand(&state));
  skipahead(4097ULL, &state), skipahead_sequence(3, &state);
  printf(" %.17g", curand_uniform_double(&state));
  for (int i = 0; i < 3; ++i) printf(" %.3f", curand_normal(&state));
  for (int i = 0; i < 3; ++i) printf(" %.9f", curand_normal_double(&state));
  printf(" %.3f", curand_log_normal(&state, 0.5f, 0.25f));
  printf(" %d\n", int(sizeof state));
}

template <class T>
void sample(const char* format, const T* device) {
  const std::vector<T> values = download(device, 20000);
  for (int index : {0, 1, 2, 3, 4095, 4096, 8191, 8192, 8193, 19999}) std::printf(format, values[index]);
  std::puts("");
}

int main() {
  draw<curandState><<<1, 1>>>();
  draw<curandStatePhilox4_32_10_t><<<1, 1>>>();
  cudaDeviceSynchronize();
  float* floats = filled<float>(20000);
  double* doubles = filled<double>(20000);
  for (int kind = 0; kind < 5; ++kind) {
    curandGenerator_t generator;
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_XORWOW);
    curandSetPseudoRandomGeneratorSeed(generator, 99);
    if (kind == 1) curandSetGeneratorOffset(generator, 5000);
    for (int call = 0; call < 2; ++call) {
      if (kind <= 1) curandGenerateUniform(generator, floats, 20000), sample(" %.9g", floats);
      if (kind == 2) curandGenerateUniformDouble(generator, doubles, 20000), sample(" %.17g", doubles);
      if (kind == 3) curandGenerateNormal(generator, floats, 20000, 1, 2), sample(" %.3f", floats);
      if (kind == 4) curandGenerateNormalDouble(generator, doubles, 20000, 1, 2), sample(" %.9f", doubles);
    }
    std::printf("%d\n", curandGenerateNormal(generator, floats, 3, 0, 1));
  }
}
