"""heddle fix."""
import json
import re
import unittest

from harness import BUILD, RACY, Case, kinds

HANDS_OVER = """\
    #include <cuda/atomic>
    __device__ int flag, payload;
    __global__ void k(int* out) {
      if (blockIdx.x == 0) {
        payload = 1;
        %s;
        return;
      }
      while (%s == 0) {}
      *out = payload;
    }
    int main() { int* out; cudaMalloc(&out, 4); k<<<2, 1>>>(out); }
    """


class Fix(Case):
    def changes(self, text, *flags, name="program.cu"):
        """The lines that the patch adds. It must apply, and leave nothing to find."""
        source = self.folder / self.write(name, text)
        before = source.read_bytes()
        done = self.heddle("fix", "--schedules", 40, *flags, name)
        self.assertEqual(source.read_bytes(), before)
        self.assertIn("verified", done.stderr)
        self.shell("git", "apply", stdin=done.stdout)
        self.heddle("run", "--strict", *(flag for flag in flags if flag.startswith("-D")), name)
        return [line[1:] for line in done.stdout.splitlines() if line.startswith("+") and not line.startswith("+++")]

    def test_a_barrier_in_a_header_goes_into_the_sarif_too(self):
        (self.folder / "my code").mkdir()
        header = self.folder / "my code/mirror.cuh"
        header.write_bytes(RACY[:RACY.index("    int main")].replace("\n", "\r\n").encode())
        self.write("program.cu", '#include "mirror.cuh"\n' + RACY[RACY.index("    int main"):].replace("64", "N"))
        self.shell("sh", "-c", '"$0" fix --sarif s -I "my code" -DN=64 program.cu | git apply', self.command)
        added = "      __syncthreads();\r\n"
        self.assertEqual(header.read_bytes().decode().splitlines(True)[3], added)
        (result,) = json.loads((self.folder / "s").read_text())["runs"][0]["results"]
        (change,) = result["fixes"][0]["artifactChanges"]
        self.assertEqual(change["artifactLocation"]["uri"], "my%20code/mirror.cuh")
        self.assertEqual(change["replacements"], [{"insertedContent": {"text": added}, "deletedRegion": {
            "startLine": 4, "startColumn": 1, "endLine": 4, "endColumn": 1}}])
        again = self.heddle("fix", "-I", "my code", "-D", "N=64", "program.cu")
        self.assertEqual((again.stdout, "nothing to fix" in again.stderr), ("", True))

    def test_a_loop_gets_both_its_barriers(self):
        self.assertEqual(self.changes("""\
            __global__ void k(int* out) {
              __shared__ int tile[64];
              int sum = 0;
              for (int pass = 0; pass < 3; ++pass) {
                tile[threadIdx.x] = pass;
            #pragma unroll
                for (int i = 0; i < threadIdx.x + 1; ++i) {
                  sum += tile[i];
                }
              }
              out[threadIdx.x] = sum;
            }
            int main() { int* out; cudaMalloc(&out, 256); k<<<1, 64>>>(out); }
            """), ["    __syncthreads();"] * 2)

    def test_a_flag_gets_both_fences_or_stronger_orders(self):
        plain = HANDS_OVER.replace("#include <cuda/atomic>", "")
        added = self.changes(plain % ("atomicExch(&flag, 1)", "atomicOr(&flag, 0)"))
        self.assertEqual([line.strip() for line in added], ["__threadfence();"] * 2)
        self.assertEqual(self.changes("""\
            __global__ void k(int* total) {
              atomicAdd_block(total, 1);
              __shared__ int own;
              if (threadIdx.x == 0) own = 0, atomicAdd_block(&own, 1);
            }
            int main() { int* total; cudaMalloc(&total, 4); cudaMemset(total, 0, 4); k<<<2, 2>>>(total); }
            """), ["  atomicAdd(total, 1);"])

    def test_a_free_waits_for_another_streams_fill(self):
        self.assertEqual([line.strip() for line in self.changes("""\
            int main() {
              int* data;
              cudaStream_t owner, user;
              cudaStreamCreate(&owner), cudaStreamCreate(&user);
              cudaMallocAsync(&data, 4, owner), cudaStreamSynchronize(owner);
              cudaMemsetAsync(data, 0, 4, user);
              cudaFreeAsync(data, owner);
              cudaStreamSynchronize(owner), cudaStreamSynchronize(user);
            }
            """)], ["cudaDeviceSynchronize();"])

    def test_a_stream_waits_for_the_event_that_is_there(self):
        self.assertEqual(self.changes("""\
            __global__ void k(int* data) { ++*data; }
            int main() {
              int* data;
              cudaStream_t streams[2];
              cudaEvent_t done;
              cudaMallocManaged(&data, 4), cudaEventCreate(&done), *data = 0;
              for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
              k<<<1, 1, 0, streams[0]>>>(data);
              cudaEventRecord(done, streams[0]);
              k<<<1, 1, 0, streams[1]>>>(data);
            }
            """), ["  cudaStreamWaitEvent(streams[1], done, 0);"])

    def test_a_finding_that_resists_does_not_hold_back_the_patch(self):
        overrun = "__device__ int few[4];\n__global__ void overrun() { few[threadIdx.x] = 1; }\n"
        self.write("program.cu", overrun + RACY.replace("mirror<<<", "overrun<<<1, 5>>>(); mirror<<<"))
        done = self.heddle("fix", "--schedules", 10, "program.cu", status=66)
        self.assertRegex(done.stderr, r"the patch leaves this out-of-bounds: .*program.cu:2")
        self.shell("git", "apply", stdin=done.stdout)
        self.assertEqual(kinds(self.report("run", "program.cu")), {"out-of-bounds"})

    def test_no_barrier_goes_into_divergent_code(self):
        # On this input every thread takes the first branch, and the second hides behind a barrier that is there.
        for condition, rest in [("threadIdx.x < count", ""), ("threadIdx.x < 48", "__syncthreads();")]:
            done = self.heddle("fix", self.write("program.cu", """\
                __global__ void k(int* out, int count) {
                  __shared__ int tile[64];
                  if (%s) {
                    tile[threadIdx.x] = 1;
                    out[threadIdx.x] = tile[47 - threadIdx.x %% 48];
                    %s
                  }
                }
                int main() { int* out; cudaMalloc(&out, 256); k<<<1, 64>>>(out, 64); }
                """ % (condition, rest)), status=66)
            self.assertEqual((done.stdout, "no patch" in done.stderr), ("", True))
        self.refused(["fix", self.write("broken.cu", "int main() {")], "does not compile")
        self.refused(["fix", "/bin/true"], "does not say how it was linked")

    def test_a_macro_gets_its_barrier(self):
        self.assertEqual(self.changes("""\
            #define MIRROR(to, tile) do { \\
                tile[threadIdx.x] = threadIdx.x; \\
                to[threadIdx.x] = tile[63 - threadIdx.x]; \\
              } while (0)
            #define SUM(v, t) for (int s = 32; s > 0; s /= 2) { if (t < s) v[t] += v[t + s]; }
            __global__ void k(int* out) {
              __shared__ int tile[64];
              MIRROR(out, tile);
              __syncthreads();
              SUM(out, threadIdx.x)
            }
            int main() { int* out; cudaMalloc(&out, 256); k<<<1, 64>>>(out); }
            """)[0], "    __syncthreads(); to[threadIdx.x] = tile[63 - threadIdx.x]; \\")

    def test_statements_are_clangs(self):
        """No text at the end of a line says where a statement ends."""
        self.assertEqual(self.changes("""\
            struct Pair { int a, b; };
            __global__ void k(Pair* out) {
              __shared__ int tile[64];
              tile[threadIdx.x] = 1; /* a comment
                that goes on; */
              out[threadIdx.x] = Pair{
                  0,
                  tile[63 - threadIdx.x]};
            }
            int main() { Pair* out; cudaMalloc(&out, 512); k<<<1, 64>>>(out); }
            """), ["  __syncthreads();"])
        self.assertIn("__syncthreads();\n  out[threadIdx.x] = Pair{", (self.folder / "program.cu").read_text())

    def test_a_wrong_device_is_not_hidden_behind_waits(self):
        done = self.heddle("fix", "--devices", 2, self.write("program.cu", """\
            __global__ void add(int* data) { ++*data; }
            int main() {
              int *data, result;
              cudaDeviceEnablePeerAccess(1, 0);
              cudaSetDevice(1);
              cudaMalloc(&data, 4), cudaMemset(data, 0, 4);
              add<<<1, 1>>>(data);
              cudaSetDevice(0);
              add<<<1, 1>>>(data);
              cudaSetDevice(1);
              add<<<1, 1>>>(data);
              cudaMemcpy(&result, data, 4, cudaMemcpyDeviceToHost);
            }
            """), status=66)
        self.assertEqual(done.stdout, "")
        self.assertIn("ran on device 0, and all its buffers are device 1's: call cudaSetDevice(1)", done.stderr)


class BuiltPrograms(Case):
    """Three bugs: in a header of a static library, in a shared library, and in a file for the host's compiler."""

    def setUp(self):
        super().setUp()
        kernel = RACY[:RACY.index("    int main")]
        self.write("mirror.cuh", kernel)
        self.write("one.cu", '#include "mirror.cuh"\nvoid one(int* data) { mirror<<<1, THREADS>>>(data); }\n')
        self.write("two.cu", kernel.replace("mirror", "other") +
                   "    void two(int* data) { other<<<1, 64>>>(data); }\n")
        self.write("main.cpp", """\
            #include <cuda_runtime.h>
            void one(int*), two(int*);
            int main() {
              int* data;
              cudaMallocManaged(&data, 256);
              one(data);
              two(data);
              return data[0] != 48;
            }
            """)

    def check(self, *build, main="main.cpp"):
        self.shell(*build)
        before = {path: path.stat().st_mtime_ns for path in self.folder.rglob("*") if path.is_file()}
        done = self.heddle("fix", "--schedules", 20, "b/app")
        self.assertEqual({path: path.stat().st_mtime_ns for path in self.folder.rglob("*") if path.is_file()}, before)
        self.assertEqual(sorted(re.findall(r"^\+\+\+ b/(.*)", done.stdout, re.M)), [main, "mirror.cuh", "two.cu"])
        self.shell("git", "apply", stdin=done.stdout)
        self.refused(["fix", "b/app"], "has changed since")
        self.shell(*build)
        self.heddle("run", "--strict", "b/app")

    def test_by_the_toolchain(self):
        self.write("CMakeLists.txt", """\
            cmake_minimum_required(VERSION 3.25)
            project(app LANGUAGES CXX CUDA)
            find_package(CUDAToolkit REQUIRED)
            add_library(one STATIC one.cu)
            target_compile_definitions(one PRIVATE THREADS=64)
            add_library(two SHARED two.cu)
            add_executable(app main.cpp)
            target_link_libraries(app one two CUDA::cudart)
            """)
        self.shell("cmake", "-B", "b", "-GNinja", "--toolchain", BUILD / "lib/cmake/heddle/toolchain.cmake")
        self.check("cmake", "--build", "b")

    def test_by_heddles_functions(self):
        self.shell("cmake", "--install", BUILD, "--prefix", "heddle")
        self.command = self.folder / "heddle/bin/heddle"
        (self.folder / "main.cpp").rename(self.folder / "main.cu")
        self.write("CMakeLists.txt", """\
            cmake_minimum_required(VERSION 3.25)
            project(app LANGUAGES CXX)
            find_package(heddle REQUIRED)
            heddle_add_library(one one.cu)
            target_compile_definitions(one PRIVATE THREADS=64)
            heddle_add_executable(app main.cu two.cu)
            target_link_libraries(app PRIVATE one)
            """)
        self.shell("cmake", "-B", "b", "-GNinja", f"-DCMAKE_PREFIX_PATH={self.folder}/heddle")
        self.check("cmake", "--build", "b", main="main.cu")

    def test_by_hand(self):
        (self.folder / "b").mkdir()
        self.check("sh", "-c",
                   """cd b && "$0" cc -c -DTHREADS=64 ../one.cu && "$0" cc ../two.cu ../main.cpp one.o -o app""",
                   self.command)


if __name__ == "__main__":
    unittest.main()
