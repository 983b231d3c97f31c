import re
import subprocess
import unittest
from pathlib import Path

from harness import HEDDLE, RACY, ROOT, Case, kinds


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
            ("#include <cuda.h>\nint main() { cuModuleLoad(0, 0); }", "cannot simulate the driver API"),
            ("int main() { cudaGraphAddKernelNode(0); }", "cannot simulate graphs that are built or changed node by"),
            ("#include <cuda_fp8.h>", "cannot simulate floating-point formats of less than 16 bits"),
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

    def test_every_ptx_instruction_has_a_recorded_result(self):
        tables = "".join(path.read_text() for path in (ROOT / "tools/compiler/ptx").glob("*.cpp"))
        opcodes = set(re.findall(r'\{"(\w+)",', "".join(re.findall(r"Table table\{(.*?)\};\n  return", tables, re.S))))
        self.assertGreater(len(opcodes), 80)
        cases = "".join(path.read_text() for path in (ROOT / "tests/corpus/conformance").glob("*ptx*.cu"))
        self.assertEqual(opcodes - set(re.findall(r'[" ](\w+)[. ;]', cases)), {"trap"})
        trap = self.build('__global__ void k() { asm("trap;"); }\nint main() { k<<<1, 1>>>(); }')
        self.assertEqual(kinds(self.report("run", trap, status=66)), {"assert"})

    def test_the_default_stream_is_chosen_for_each_object(self):
        self.write("other.cu", "__global__ void set(int* x) { *x = 1; }\nvoid launch(int* x) { set<<<1, 1>>>(x); }")
        self.write("main.cu", """\
            void launch(int*);
            __global__ void reset(int* x) { *x = 2; }
            int main() {
              int* x;
              cudaStream_t stream;
              cudaMalloc(&x, 4), cudaStreamCreate(&stream);
              launch(x);
              reset<<<1, 1, 0, stream>>>(x);
            }
            """)
        for per_thread, legacy, status in [("main.cu", "other.cu", 0), ("other.cu", "main.cu", 66)]:
            self.heddle("cc", "-c", "--default-stream", "per-thread", per_thread, "-o", "a.o")
            self.heddle("cc", "a.o", legacy, "-o", "program")
            self.heddle("run", "program", status=status)

    def test_declarations_that_only_nvcc_takes(self):
        self.assertEqual(self.heddle("run", self.build("""\
            struct Pair { int a, b; __device__ Pair() : a(1), b(2) {} };
            template <int N> __global__ void k() {
              __shared__ Pair pairs[N];
              __shared__ alignas(64) char aligned[2];
              pairs[1].a = __alignof__(aligned) == 64 ? 7 : 0;
              printf("%d", [] { return pairs[1].a; }());
            }
            int main() { k<2><<<1, 1>>>(); }
            """)).stdout, "7")


if __name__ == "__main__":
    unittest.main()
