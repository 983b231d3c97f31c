"""Generates kernels without races, whose lanes part and meet in every way that wide code must follow."""
import random

PRELUDE = """\
#include <cuda_fp16.h>
#include <cstdio>
struct Pair { unsigned char low; unsigned long long high; };
struct Table { unsigned values[8]; };
__constant__ unsigned fixed[4] = {3, 5, 7, 11};
template <class T> __device__ unsigned sumOf(T v) { return v.x + 3 * v.y + 5 * v.z + 7 * v.w; }
__device__ Pair pairOf(unsigned x) { return x & 1 ? Pair{(unsigned char)x, x * 0x100000001ull} : Pair{1, x}; }
"""
MAIN = """\
int main() {
  unsigned *in, *out, words[4096];
  cudaMalloc(&in, sizeof words);
  cudaMalloc(&out, sizeof words);
  for (unsigned i = 0; i < 4096; ++i) words[i] = i * 2654435761u >> i % 23;
  cudaMemcpy(in, words, sizeof words, cudaMemcpyHostToDevice);
  const dim3 shapes[] = {dim3(64), dim3(7, 5, 2), dim3(32, 2), dim3(48)};
  int number = 0;
  for (auto kernel : kKernels) {
    cudaMemset(out, 0, sizeof words);
    kernel<<<dim3(2, 2), shapes[number % 4]>>>(out, in, Table{{1, 9, 8, 2, 7, 3, 6, 4}}, 5);
    cudaMemcpy(words, out, sizeof words, cudaMemcpyDeviceToHost);
    unsigned digest = 0;
    for (unsigned word : words) digest = digest * 31 + word;
    printf("%d %08x\\n", number++, digest);
  }
}
"""
VALUES = ["a", "b", "c", "u", "t", "n", "blockIdx.x", "threadIdx.y", "7u", "(unsigned)wide", "(unsigned)(wide >> 32)"]
FORMS = ["({} + {})", "({} ^ {})", "({} * {})", "({} - {})", "({} >> {} % 32)", "({} / ({} | 1))",
         "({} % ({} % 9 + 1))", "min({} + 0u, {} + 0u)", "({} < {} ? {} : {})", "in[{} % 4096]",
         "((const unsigned char*)in)[{} % 9000]", "((const uint2*)in)[{} % 2048].y",
         "sumOf(((const uint4*)in)[{} % 1024])", "sumOf(((const uchar4*)in)[{} % 4096])", "own[{} % 5]",
         "table.values[{} % 8]", "fixed[{} % 4]", "__popc({})", "(unsigned)pairOf({}).high",
         "__byte_perm({}, {}, {})", "(unsigned)(expf({} % 64 / 8.f) * 100)",
         "__half_as_ushort(__float2half({} % 99999 / 4e3f) * __ushort_as_half({} % 0x7c00))", "__umulhi({}, {})",
         "(unsigned)(rsqrtf({} % 999 + 1.f) * 1e6f)", "(unsigned)((int){} / (int)({} % 77 + 2))", "small[{} % 3]"]
TOGETHER = ["a += __shfl_xor_sync(~0u, {}, 1);", "b ^= __ballot_sync(~0u, {} & 1);",
            "c += __any_sync(~0u, {} % 7 == 0);", "a += __match_any_sync(~0u, {} % 3);",
            "b += __reduce_max_sync(~0u, {} + 0u);", "c += __shfl_up_sync(~0u, {}, 2, 8);",
            "a += __ballot_sync(t % 32 < 4 ? 15 : ~15u, {} & 2);", "u += __syncthreads_count({} & 1);",
            "tile[t] = {}; __syncthreads(); b += tile[(t + u) % threads]; __syncthreads();"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0

    def fill(self, form, depth):
        return form.format(*(self.value(depth) for _ in range(form.count("{}"))))

    def value(self, depth=2):
        if depth == 0 or self.random.random() < 0.3:
            return self.random.choice(VALUES)
        return "(unsigned)" + self.fill(self.random.choice(FORMS), depth - 1)

    def block(self, depth, together, in_loop):
        statements = [self.statement(depth, together, in_loop) for _ in range(self.random.randint(1, 3))]
        return "{ " + " ".join(statements) + " }"

    def statement(self, depth, together, in_loop):
        """All threads of the block are `together` until a branch may have parted them."""
        kind = self.random.randrange(12 if depth else 5)
        test = f"{self.value(1)} % 3 == 0"
        if kind == 0 and together:
            return self.fill(self.random.choice(TOGETHER), 1)
        if kind == 1 and in_loop and not together:
            return f"if ({test}) " + self.random.choice(["break;", "continue;"])
        if kind < 5:
            target = self.random.choice(["a", "b", "c", "own[{} % 5]", "small[{} % 3]", "out[me * 8 + {} % 4]", "wide"])
            return self.fill(target + self.random.choice([" = {};", " += {};"]), 2)
        if kind < 7:
            then = self.block(depth - 1, False, in_loop and not together)
            return f"if ({test}) {then} else {self.block(depth - 1, False, False)}"
        if kind == 7:
            cases = " ".join(f"case {n}: {self.block(depth - 1, False, False)} {'break;' * (n % 2)}" for n in range(3))
            return f"switch ({self.value(1)} % 4) {{ {cases} }}"
        if kind == 8:
            return f"if (u % 2) {self.block(depth - 1, together, in_loop)}"
        self.loops += 1
        i, alike = f"i{self.loops}", kind == 9 and together
        count = "n % 4" if alike else f"{self.value(1)} % 5"
        return f"for (unsigned {i} = {count}; {i}-- != 0; c += {i}) {self.block(depth - 1, alike, True)}"

    def kernel(self, name):
        body = "\n  ".join(self.statement(3, True, False) for _ in range(4))
        ending = self.statement(2, False, False)
        return f"""
__global__ void {name}(unsigned* out, const unsigned* in, Table table, unsigned n) {{
  __shared__ unsigned tile[70];
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned me = (blockIdx.y * 2 + blockIdx.x) * threads + t;
  unsigned a = in[me], b = t, c = 1, u = n + blockIdx.y, own[5] = {{t, 1, 2, n, 4}};
  unsigned char small[3] = {{}};
  unsigned long long wide = a * 0x9e3779b97f4a7c15ull;
  {body}
  out[me * 8 + 4] = a + 3 * b + 5 * c + 7 * u + own[a % 5] + small[b % 3] + (wide >> 20);
  if (a % 5 == 0) return;
  {ending}
  __syncthreads();
  *(uchar4*)&out[me * 8 + 5] = make_uchar4(a, b, c, t);
  *(uint2*)&out[me * 8 + 6] = make_uint2(a + 3 * b, c);
}}
"""


def program(seeds):
    names = [f"kernel{seed}" for seed in seeds]
    kernels = "".join(Writer(seed).kernel(name) for seed, name in zip(seeds, names))
    return f"{PRELUDE}{kernels}const decltype(&{names[0]}) kKernels[] = {{{', '.join(names)}}};\n{MAIN}"
