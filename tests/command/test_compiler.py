import re
import subprocess
import unittest
from pathlib import Path

from harness import HEDDLE, RACY, Case, kinds


class Compiler(Case):
    def test_bad_input_is_named(self):
        self.refused(["run", "absent.cu"], "cannot read 'absent.cu'")
        self.refused(["run", "--sede", "1", "x"], "no option '--sede'")
        self.refused(["run", "--seed", "-1", "x"], "--seed")
        self.refused(["run", "/bin/true"], "was not built by heddle cc")
        self.refused(["cc", "--frobnicate", "x.cu"], "no option '--frobnicate'")
        self.refused(["run", self.write("bad.cu", "\n__global__ void k() { oops; }")], "bad.cu:2:23: error")

    def test_what_cannot_be_simulated_is_refused_by_name(self):
        for text, cause in [
            ('\n__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }', r"x.cu:2:.*wgmma\.fence"),
            ("__global__ void c() {}\n__global__ void k() { c<<<1, 1>>>(); }", "cannot simulate dynamic parallelism"),
            ("#include <cub/absent.cuh>", "set HEDDLE_CCCL"),
            ("#include <cublas_v2.h>", "cannot simulate the vendor library of <cublas_v2.h>"),
            ("#include <cuda.h>\nint main() { cuInit(0); }", "cannot simulate the driver API"),
            ("__global__ void __cluster_dims__(2) k() {}\nint main() { k<<<2, 1>>>(); }", "thread-block clusters"),
        ]:
            self.assertRegex(self.heddle("cc", "-c", self.write("x.cu", text), status=125).stderr, cause)

    def test_a_makefile_with_mixed_languages_and_separate_device_code(self):
        self.write("add.cu", "__device__ int base = 40;\n__device__ int add(int x) { return base + x; }")
        self.write("kernel.cpp", """\
            extern __device__ int base;
            __device__ int add(int);
            __global__ void k(int* out) { *out = add(base / 20); }
            extern "C" void launch(int* out, cudaStream_t stream) { k<<<1, 1, 0, stream>>>(out); }
            """)
        self.write("main.c", """\
            #include <cuda_runtime.h>
            #include <stdio.h>
            void launch(int*, cudaStream_t);
            int main(void) {
              int total = 0;
            #pragma omp parallel for num_threads(4) reduction(+ : total)
              for (int i = 0; i < 8; ++i) {
                int *out, value;
                cudaMalloc((void**)&out, sizeof value);
                launch(out, cudaStreamPerThread);
                cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
                total += value;
              }
              printf("%d", total);
            }
            """)
        self.write("Makefile", """\
            F = -O3 -g -std=c++14 -gencode arch=compute_70,code=sm_70 -Xptxas -v -lineinfo --use_fast_math
            app: ; $(NVCC) $F -dc -MD add.cu && $(NVCC) $F -G -x cu -rdc=true -c kernel.cpp \\
              && $(NVCC) -dlink add.o kernel.o -o link.o && $(NVCC) -shared add.o kernel.o link.o -o libk.so \\
              && $(NVCC) -Xcompiler -fopenmp,-Wall main.c -L. -lk -lcudart -o app
            """)
        self.shell("make", f"NVCC={HEDDLE} cc")
        self.assertEqual(self.heddle("run", "app", LD_LIBRARY_PATH=".").stdout, "336")
        self.assertTrue((self.folder / "add.d").read_text().startswith("add.o: add.cu"))

    def test_every_libdevice_function_is_defined(self):
        resources = subprocess.check_output(["clang-19", "-print-resource-dir"], text=True).strip()
        text = Path(resources, "include/__clang_cuda_libdevice_declares.h").read_text()
        declarations = re.findall(r"(__nv_\w+)\(([^)]*)\)", text)
        self.assertGreater(len(declarations), 400)
        calls = "".join(
            f"out[0] += ({name}({', '.join('nullptr' if '*' in p else 'out[1]' for p in parameters.split(','))}), 1);"
            if "sincos" in name else
            f"out[0] += {name}({', '.join('nullptr' if '*' in p else 'out[1]' for p in parameters.split(','))});"
            for name, parameters in declarations)
        self.heddle("run", self.build(f"__global__ void k(double* out) {{ {calls} }} int main() {{}}", "-G"))

    def test_awkward_paths_and_encodings(self):
        (self.folder / "ü x.cu").write_bytes(b"\xef\xbb\xbf" + RACY.replace("\n", "\r\n").encode())
        self.assertEqual(kinds(self.report("run", "ü x.cu", status=66)), {"data-race"})
        self.assertIn("4 | data[threadIdx.x] = tile[3 - threadIdx.x / 16][0];\n", self.last.stderr)
        self.assertIn("'ü x.cu'", self.last.stderr)

    def test_a_shared_object_with_a_constructor(self):
        self.assertEqual(self.heddle("run", self.build("""\
            struct Pair { int a, b; __device__ Pair() : a(1), b(2) {} };
            template <int N> __global__ void k() {
              __shared__ Pair pairs[N];
              pairs[1].a = 7;
              printf("%d", [] { return pairs[1].a; }());
            }
            int main() { k<2><<<1, 1>>>(); }
            """)).stdout, "7")


if __name__ == "__main__":
    unittest.main()
