import re
import string
import unittest
from pathlib import Path

from harness import BUILD, HEDDLE, RACY, ROOT, Case, kinds

EVERY_HEADER = "".join(f"#include <{path.name}>\n" for path in sorted((ROOT / "include/compat").glob("*.h")))


class Compiler(Case):
    def test_bad_input_is_named(self):
        self.refused(["run", "absent.cu"], "cannot read 'absent.cu'")
        self.refused(["run", "--sede", "1", "x"], "no option '--sede'")
        self.refused(["run", "--seed", "-1", "x"], "--seed")
        self.refused(["run", "/bin/true"], "was not built by heddle cc")
        self.refused(["cc", "--frobnicate", "x.cu"], "no option '--frobnicate'")
        self.refused(["run", self.write("bad.cu", "\n__global__ void k() { oops; }")], "bad.cu:2:23: error")

    def test_what_cannot_be_built_is_refused_by_name(self):
        for text, cause in [
            ("__global__ void k() { __shared__ int x[12289]; x[0] = 1; }", "49156 bytes of static shared memory"),
            ("struct S { char c[32765]; };\n__global__ void k(S) {}", "32765 bytes of parameters"),
            ("#include <cub/absent.cuh>", "set HEDDLE_CCCL"),
            ("#include <cufft.h>", "this header is a vendor library's"),
        ]:
            self.assertRegex(self.heddle("cc", "-c", self.write("x.cu", text), status=125).stderr, cause)

    def test_a_call_that_cannot_be_simulated_is_refused_when_it_is_reached(self):
        program = self.build("""\
            #include <cublas_v2.h>
            #include <cuda.h>
            extern "C" int cufftDestroy(int);
            int main(int count, char**) {
              if (count == 2) cufftDestroy(0);
              if (count == 3) cuIpcCloseMemHandle(0);
              if (count == 4) cudaIpcCloseMemHandle(nullptr);
              if (count == 5) cublasSgeqrfBatched(nullptr, 0, 0, 0, 0, 0, 0, 0);
              int major = 0;
              cuInit(0), cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
              printf("%d", major);
            }
            """, "-lcufft", "-lcublas", "-lcuda")
        self.assertEqual(self.heddle("run", program).stdout, "9")
        for count, name in enumerate(["cufftDestroy", "cuIpcCloseMemHandle", "cudaIpcCloseMemHandle", "Sgeqrf"], 1):
            self.refused(["run", program, "--", *"x" * count], name)
        self.refused(["cc", self.write("own.cu", "int mine();\nint main() { mine(); }"), "-lcufft"], "mine()")

    def test_device_code_that_cannot_be_simulated_is_refused_when_it_is_reached(self):
        program = self.build("""\
            __global__ void k(int n) { if (n == 2) asm volatile("tcgen05.wait::ld.sync.aligned;"); }
            int main(int count, char**) {
              k<<<1, 1>>>(count);
              return cudaDeviceSynchronize();
            }
            """)
        self.heddle("run", program)
        self.assertRegex(self.heddle("run", program, "--", "x", status=125).stderr, r"(?s)(?=.*\.cu:1\b).*tcgen05")

    def test_bytes_past_a_local_that_are_masked_off_are_not_read(self):
        program = self.build("""\
            __global__ void k(char c, bool wide) {
              printf("%d", reinterpret_cast<unsigned&>(c) & 0xff);
              if (wide) printf("%d", reinterpret_cast<unsigned&>(c) & 0x1ff);
            }
            int main(int count, char**) { k<<<1, 1>>>(7, count > 1); }
            """)
        self.assertEqual(self.heddle("run", program).stdout, "7")
        self.assertRegex(self.heddle("run", program, "--", "x", status=66).stderr, r"(?s)out-of-bounds.*\.cu:3:")

    def test_a_call_of_the_host_from_the_device_is_refused_when_it_is_reached(self):
        program = self.build("""\
            int onHost() { return 1; }
            template <class T> __host__ __device__ int either(T n) { return n == 2 ? onHost() : n == 3 ? rand() : 0; }
            __global__ void k(int n) { either(n); }
            int main(int count, char**) { return k<<<1, 1>>>(count), cudaDeviceSynchronize(); }
            """)
        self.heddle("run", program)
        for count, name in enumerate(["host function onHost()", "host function rand()"], 1):
            self.refused(["run", program, "--", *"x" * count], name)
        self.refused(["run", self.build("""\
            struct Host { static void work() {} };
            template <class T> __host__ __device__ void indirect(T) { void (*volatile f)() = &Host::work; f(); }
            __global__ void k() { indirect(0); }
            int main() { k<<<1, 1>>>(); }
            """)], "host function Host::work()")
        dropped = self.write("dropped.cu", "int onHost();\n__global__ void k(int (**f)()) { *f = &onHost; }")
        self.refused(["cc", "-c", dropped], "dropped.cu:2:40: error: reference to __host__ function")

    def test_a_feature_above_the_architecture_is_rejected(self):
        copy = 'template <int N> __global__ void k() { if (N) asm volatile("cp.async.wait_all;"); }\n'
        self.write("used.cu", copy + "template __global__ void k<1>();")
        self.refused(["cc", "-c", "-arch=sm_75", "used.cu"], "cp.async.wait_all needs -arch=sm_80")
        self.write("sum.cu", "__global__ void k() { __reduce_add_sync(~0u, 1); }")
        self.refused(["cc", "-c", "-arch=sm_75", "sum.cu"], "__reduce_add_sync")
        self.heddle("cc", "-c", "-arch=sm_80", "used.cu", "sum.cu")
        dead = self.write("dead.cu", EVERY_HEADER + copy + "template __global__ void k<0>();")
        self.heddle("cc", "-c", "-arch=sm_52", dead)

    def test_the_hosts_warnings_spare_device_code(self):
        source = self.write("x.cu", "__global__ void k() { int unused; }")
        self.assertEqual(self.heddle("cc", "-c", "-Xcompiler", "-Wall,-Wextra", source).stderr, "")

    def test_a_register_is_read_both_by_name_and_by_ptx(self):
        program = self.build("""\
            __global__ void k() { int x; asm("mov.u32 %0, %%tid.x;" : "=r"(x)); printf("%d", x + threadIdx.x); }
            int main() { k<<<1, 3>>>(), cudaDeviceSynchronize(); }
            """)
        self.assertEqual(self.heddle("run", program).stdout, "024")

    def test_a_cuda_file_may_use_openmp(self):
        program = self.build("""\
            #include <omp.h>
            #ifndef _OPENMP
            #error both passes must see the same declarations
            #endif
            int main() { return omp_set_num_threads(3), omp_get_max_threads(); }
            """, "-Xcompiler", "-fopenmp")
        self.heddle("run", program, status=3)

    def test_its_openmp_links_where_the_build_names_gccs_library(self):
        self.heddle("cc", "-c", "-Xcompiler", "-fopenmp", self.write("team.cu", """\
            #include <omp.h>
            int main() {
              int sum = 0;
            #pragma omp parallel num_threads(3) reduction(+ : sum)
              sum += omp_get_thread_num() + 1;
              return sum;
            }
            """))
        self.heddle("cc", "team.o", "-lgomp", "-o", "own")
        self.heddle("cc", "--link-with", "c++", "-fopenmp", "team.o", "-o", "hosts")
        for program in ("own", "hosts"):
            self.heddle("run", program, status=6)

    def test_other_compilers_take_the_hosts_headers(self):
        include = Path(HEDDLE).parents[1] / "include/heddle-cuda"
        common = "cuda cuda_runtime_api cuda_runtime cublas_v2 cublasLt cublasXt curand cuComplex"
        for command, headers in [("gcc -x c", common), ("g++ -std=c++11", common + " cuda_fp8 cuda_fp4 curand_kernel")]:
            source = self.write("x.cpp", "".join(f"#include <{name}.h>\n" for name in headers.split()))
            checked = self.shell(*command.split(), "-fsyntax-only", "-Wall", "-isystem", include, source)
            self.assertEqual(checked.stderr, "")
        for alone in ("cuda_fp16", "cuda_bf16", "cuda_fp8", "mma"):
            self.shell("g++", "-fsyntax-only", "-isystem", include, self.write("x.cpp", f"#include <{alone}.h>\n"))

    def test_any_short_name_may_be_a_macro(self):
        names = [*string.ascii_letters, "H2", "F16", "T1", "Type", "Zero", "None", "Up", "Block"]
        text = EVERY_HEADER + "static_assert(N + T + x + Zero == 4);"
        self.heddle("cc", "-c", *(f"-D{name}=1" for name in names), self.write("x.cu", text))

    def test_the_users_headers_come_first_and_a_toolkits_last(self):
        for folder in ["own", "toolkit/crt"]:
            (self.folder / folder).mkdir(parents=True)
        self.write("own/mma.h", "#define OWN 1")
        self.write("toolkit/cufft.h", "#define VENDORS 2")
        for name in ["cuda_runtime.h", "cuda_fp16.h", "crt/host_config.h"]:
            self.write("toolkit/" + name, "#error the toolkit's")
        text = "#include <cuda_fp16.h>\n#include <cufft.h>\n#include <mma.h>\nint main() { return OWN + VENDORS; }"
        self.heddle("run", self.build(text, "-Itoolkit,own"), status=3)

    def test_what_build_systems_ask(self):
        self.assertIn("release 13.0", self.heddle("cc", "--version").stdout)
        self.assertIn("sm_90", self.heddle("cc", "--list-gpu-code").stdout)
        self.assertIn("clang version", self.heddle("cc", ".c", "-Xcompiler", "--version").stdout)
        source = self.write("x.cu", "int main(int count, char**) { count == 1; int y[] = {1.5}; return count + N; }")
        self.assertIn("#$ ", self.heddle("cc", "--dryrun", source, "-o", "x").stderr)
        self.assertFalse((self.folder / "x").exists())
        done = self.heddle("cc", source, "-run", "-run-args", "a,b", status=7, NVCC_APPEND_FLAGS="-DN=4")
        self.assertNotIn("warning", done.stderr)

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

    def test_a_build_from_a_toolkits_root_with_its_cuda_in_a_shared_library(self):
        root = Path(HEDDLE).parents[1] / "lib/heddle/toolkit"
        self.write("racy.cu", RACY.replace("int main(", "void race("))
        self.write("main.cpp", "#include <cuda_runtime.h>\nvoid race();\nint main() { race(); }")
        self.shell(root / "bin/nvcc", f"-I{root}/include", "-shared", "racy.cu", f"-L{root}/lib64", "-lcudart", "-o",
                   "libracy.so")
        self.shell("g++", f"-I{root}/include", "main.cpp", "-L.", "-lracy", "-Wl,-rpath,$ORIGIN", "-o", "app",
                   f"-Wl,-rpath-link,{BUILD}/lib")  # a linker with a sysroot does not follow a library's own path
        self.assertEqual(kinds(self.report("explore", "--schedules", "3", "app", status=66)), {"data-race"})

    def test_warnings_leave_room_for_an_error(self):
        same = "".join(f"out[{i}] = 1;\n" for i in range(30))
        program = self.build(f"__global__ void warn(int* out) {{ {same} }}\n" + """\
            __global__ void race(int* out) { *out = threadIdx.x; }
            int main() {
              int* out;
              cudaMalloc(&out, 120), warn<<<1, 2>>>(out), cudaDeviceSynchronize(), race<<<1, 2>>>(out);
            }
            """)
        shown = self.heddle("run", program, status=66).stderr
        self.assertEqual((shown.count("warning[data-race]"), shown.count("error[data-race]")), (20, 1))
        self.assertIn("Only 21 findings are shown", shown)

    def test_a_kernel_of_another_file_is_launched_by_the_host_and_by_a_kernel(self):
        other = self.write("other.cu", '__global__ void say(int n) { printf("%d", n); }')
        program = self.build("""\
            __global__ void say(int);
            __global__ void parent() { say<<<1, 1>>>(2); }
            int main() { say<<<1, 1>>>(1), parent<<<1, 1>>>(), cudaDeviceSynchronize(); }
            """, "-rdc=true", other)
        self.assertEqual(self.heddle("run", program).stdout, "12")

    def test_every_libdevice_function_is_defined(self):
        resources = self.shell(BUILD / "lib/heddle/toolkit/bin/clang++", "-print-resource-dir").stdout.strip()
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
        cases = "".join(path.read_text() for path in (ROOT / "tests/corpus/conformance").glob("*.cu")
                        if re.search("ptx|hopper", path.name)) + (ROOT / "tests/rules/ptx.rules").read_text()
        self.assertEqual(opcodes - set(re.findall(r'[" ](\w+)[. ;]', cases)), {"tcgen05"})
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

    def test_a_call_of_a_dependent_template_needs_no_keyword(self):
        self.assertEqual(self.heddle("run", self.build("""\
            template <class T> struct Base {
              template <int Sign> __device__ static int scaled(int a, int b) { return Sign * a * b; }
              template <int Sign> __device__ static int scaled(int a) { return Sign * a; }
              template <int Sign> __device__ int member(int a, int b) { return Sign * a + b; }
            };
            template <class T> __global__ void k() {
              using base = Base<T>;
              printf("%d %d %d", base::scaled<-1>(2, 3), ::Base<Base<T>>::scaled<2>(2), base().member<-1>(2, 3));
            }
            int main() { k<int><<<1, 1>>>(); }
            """)).stdout, "-6 4 1")


if __name__ == "__main__":
    unittest.main()
