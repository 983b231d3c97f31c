// build: -lcurand
// Skips, doubles and pairs on the device, and the order in which the host's generator fills its output.
#include <curand_kernel.h>

#include "case.h"

constexpr int kCount = 270002;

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

__global__ void others() {
  curandStateMRG32k3a state;
  curand_init(0, 0, 0, &state), skipahead_subsequence(7, &state);
  printf("%u", curand(&state));
  printf(" %.9g", curand_uniform(&state));
  curandStateXORWOW plain;
  curand_init(5, 0, 0, &plain);
  for (double mean : {0.5, 9.0, 63.0, 5000.0}) printf(" %u", curand_poisson(&plain, mean));
  curandStatePhilox4_32_10_t wide;
  curand_init(5, 0, 0, &wide);
  printf(" %.17g", curand_uniform4_double(&wide).w);
  printf(" %.9f", curand_normal4_double(&wide).z);
  printf(" %.3f\n", curand_log_normal4(&wide, 0, 1).w);
}

template <class Word, class State, class... Scramble>
__global__ void quasi(Scramble... scramble) {
  Word directions[8 * sizeof(Word)];
  for (int i = 0; i < 8 * sizeof(Word); ++i) directions[i] = Word(0x9E3779B97F4A7C15ULL * (i + 1));
  State state;
  curand_init(directions, scramble..., Word(1000), &state);
  printf("%llu", (unsigned long long)curand(&state));
  skipahead(Word(77), &state);
  printf(" %.9g", curand_uniform(&state));
  printf(" %.17g", curand_uniform_double(&state));
  for (int i = 0; i < 2; ++i) printf(" %.3f", curand_normal(&state));
  for (int i = 0; i < 2; ++i) printf(" %.7f", curand_normal_double(&state));
  printf(" %d\n", int(sizeof state));
}

template <class T>
void sample(const char* format, const T* device) {
  const std::vector<T> values = download(device, kCount);
  for (int index : {0, 1, 2, 4, 4096, 8193, 81920, 163841, 262144, kCount - 1}) std::printf(format, values[index]);
  std::puts("");
}

int main() {
  draw<curandState><<<1, 1>>>();
  draw<curandStatePhilox4_32_10_t><<<1, 1>>>();
  draw<curandStateMRG32k3a><<<1, 1>>>();
  others<<<1, 1>>>();
  quasi<unsigned, curandStateSobol32><<<1, 1>>>();
  quasi<unsigned long long, curandStateScrambledSobol64><<<1, 1>>>(0x123456789abcdefULL);
  cudaDeviceSynchronize();
  float* floats = filled<float>(kCount);
  double* doubles = filled<double>(kCount);
  for (auto type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_PSEUDO_MRG32K3A}) {
    for (int kind = 0; kind < 5; ++kind) {
      curandGenerator_t generator;
      curandCreateGenerator(&generator, type);
      curandSetPseudoRandomGeneratorSeed(generator, 99);
      if (kind == 1) curandSetGeneratorOffset(generator, 5001), curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY);
      for (int call = 0; call < 2; ++call) {
        if (kind <= 1) curandGenerateUniform(generator, floats, kCount), sample(" %.9g", floats);
        if (kind == 2) curandGenerateUniformDouble(generator, doubles, kCount), sample(" %.17g", doubles);
        if (kind == 3) curandGenerateNormal(generator, floats, kCount, 1, 2), sample(" %.3f", floats);
        if (kind == 4) curandGenerateNormalDouble(generator, doubles, kCount, 1, 2), sample(" %.9f", doubles);
      }
      std::printf("%d\n", curandGenerateNormal(generator, floats, 3, 0, 1));
    }
  }
}
