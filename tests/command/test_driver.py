"""Modules that are loaded while a program runs, and commands that heddle did not build."""
import os
import random
import re
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, RACY, ROOT, Case, find, kinds, lines

# It loads the driver by name, as a program built for a GPU does.
LOADER = """\
    import ctypes as c, sys
    cuda, nvrtc = c.CDLL("libcuda.so.1"), c.CDLL("libnvrtc.so.13")
    context, module, kernel, data, program = (c.c_void_p() for _ in range(5))
    image = open(sys.argv[1], "rb").read()
    if sys.argv[1].endswith(".cu"):
        nvrtc.nvrtcCreateProgram(c.byref(program), image, sys.argv[1].encode(), 0, None, None)
        assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0
        image = c.create_string_buffer(1 << 20)
        nvrtc.nvrtcGetCUBIN(program, image)
    cuda.cuInit(0), cuda.cuCtxCreate_v2(c.byref(context), 0, 0), cuda.cuMemAlloc_v2(c.byref(data), c.c_size_t(256))
    if error := cuda.cuModuleLoadData(c.byref(module), image):
        sys.exit(f"error {error}")
    cuda.cuModuleGetFunction(c.byref(kernel), module, b"fill")
    cuda.cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, None, c.byref(c.pointer(data)), None)
    values = (c.c_int * 2)()
    cuda.cuMemcpyDtoH_v2(values, data, c.c_size_t(8))
    print(values[1])
    """
FILL = 'extern "C" __global__ void fill(int* data) {\n  %s;\n}\n'


class Modules(Case):
    def load(self, name, *options, **others):
        others.setdefault("XDG_CACHE_HOME", str(self.folder / "cache"))
        return self.heddle("run", *options, sys.executable, "load.py", name, **others)

    def setUp(self):
        super().setUp()
        self.write("load.py", LOADER)

    def test_a_fatbin_of_nvccs(self):
        """nvcc 13.0 made it for compute_80 and compute_100, of a kernel that stores 3 * threadIdx.x."""
        self.assertEqual(self.load(Path(__file__).with_name("fill.fatbin")).stdout, "3\n")

    def test_a_cubin_is_refused_with_how_to_get_ptx(self):
        (self.folder / "fill.cubin").write_bytes(b"\x7fELF" + bytes(60))
        self.assertRegex(self.load("fill.cubin", status=125).stderr, "cannot simulate a cubin.*code=compute_")

    def test_a_finding_in_ptx_with_no_loc_cites_the_ptx(self):
        self.write("a.ptx", """\
            .version 8.0
            .target sm_90
            .address_size 64
            .entry fill(.param .u64 data) {
              .reg .b64 %a;
              ld.param.u64 %a, [data];
              st.global.u32 [%a + 256], 1;
            }""")
        self.assertRegex(self.load("a.ptx", status=66).stderr, r"(?s)out-of-bounds.*ptx:7: .*\| st.global")

    def test_only_old_ptx_may_leave_out_how_mad_rounds(self):
        """ptxas 13.0 takes it up to 3.1."""
        source = """\
            .version VERSION
            .target sm_20
            .address_size 64
            .entry fill(.param .u64 data) {
              .reg .b64 %a;
              .reg .f32 %x;
              ld.param.u64 %a, [data];
              mad.f32 %x, 0f3f800001, 0f3fc00000, 0f00000000;
              st.global.f32 [%a + 4], %x;
            }"""
        self.assertEqual(self.load(self.write("a.ptx", source.replace("VERSION", "3.1"))).stdout, f"{0x3fc00002}\n")
        self.assertIn("error 218", self.load(self.write("b.ptx", source.replace("VERSION", "3.2")), status=None).stderr)

    def test_a_register_of_ptx_starts_unset(self):
        source = """\
            .version 8.0
            .target sm_90
            .address_size 64
            .entry fill(.param .u64 data) {
              .reg .b64 %a;
              .reg .b32 %t, %sum;
              .reg .pred %p;
              ld.param.u64 %a, [data];
              mov.u32 %t, %tid.x;
              setp.eq.u32 %p, %t, LANE;
              @%p mov.u32 %sum, 5;
              add.u32 %sum, %sum, 1;
              setp.eq.u32 %p, %t, 0;
              @%p st.global.u32 [%a + 4], %sum;
            }"""
        self.write("a.ptx", source.replace("LANE", "1"))
        self.assertIn("error[uninitialized-read]", self.load("a.ptx", status=66).stderr)
        self.write("a.ptx", source.replace("LANE", "0"))
        self.assertEqual(self.load("a.ptx").stdout.strip(), "6")

    def test_a_race_in_another_language_cites_its_lines(self):
        self.write("a.py", "def fill(data):\n    data[thread] = 1\n    data[64 - thread - 1] = 2\n")
        self.write("a.ptx", """\
            .version 8.0
            .target sm_90
            .address_size 64
            .file 1 "a.py"
            .entry fill(.param .u64 data) {
              .reg .b64 %a, %b, %t;
              .reg .b32 %x;
              .loc 1 1 0
              ld.param.u64 %a, [data]; mov.u32 %x, %tid.x; mul.wide.u32 %t, %x, 4;
              .loc 1 2 0
              add.u64 %b, %a, %t; st.global.u32 [%b], 1;
              .loc 1 3 0
              sub.u64 %b, %a, %t; st.global.u32 [%b + 252], 2;
            }""")
        said = self.load("a.ptx", status=66).stderr
        self.assertRegex(said, r"(?s)data-race.*a\.py:3: .*\| data\[64 - thread")
        self.assertRegex(said, r"help: put a __syncthreads\(\) between the accesses at line 3 and line 2")

    def test_jobs_share_the_cache_and_it_follows_a_header(self):
        self.write("a.cu", '#include "value.h"\n' + FILL % "data[threadIdx.x] = VALUE")
        for value in ("4", "5"):
            self.write("value.h", f"#define VALUE {value}")
            with ThreadPoolExecutor(4) as pool:
                self.assertEqual({done.stdout for done in pool.map(self.load, ["a.cu"] * 4)}, {value + "\n"})

        def kept():
            return {path: path.stat().st_ino for path in self.folder.glob("cache/**/*") if path.is_file()}
        before = kept()
        self.load("a.cu")
        self.assertTrue(before)
        self.assertEqual(before, kept())
        for path in before:
            os.truncate(path, path.stat().st_size // 2)
        self.assertEqual(self.load("a.cu").stdout, "5\n")

    def test_the_cache_sees_a_header_that_comes_to_hide_another(self):
        (self.folder / "mine").mkdir(), (self.folder / "base").mkdir()
        self.write("load.py", LOADER.replace("0, None) ==", "2, (c.c_char_p * 2)(b'-Imine', b'-Ibase')) =="))
        self.write("a.cu", "#include <value.h>\n" + FILL % "data[threadIdx.x] = VALUE")
        for folder, value in [("base", "4"), ("mine", "5")]:
            self.write(f"{folder}/value.h", f"#define VALUE {value}")
            self.assertEqual(self.heddle("run", sys.executable, "load.py", "a.cu").stdout, value + "\n")

    def test_the_cache_goes_by_contents_and_not_by_times(self):
        self.write("a.cu", '#include "value.h"\n' + FILL % "data[threadIdx.x] = VALUE")
        for value in ("4", "5"):
            os.utime(self.folder / self.write("value.h", f"#define VALUE {value}"), (1, 1))
            self.assertEqual(self.load("a.cu").stdout, value + "\n")
        before = {path: path.stat().st_ino for path in self.folder.glob("cache/**/*") if path.is_file()}
        os.utime(self.folder / "value.h", (2, 2))
        self.load("a.cu")
        self.assertEqual(before, {path: path.stat().st_ino for path in before})

    def test_a_damaged_module_is_compiled_or_refused(self):
        case = (ROOT / "tests/corpus/conformance/driver_modules_and_graphs.cu").read_text()
        parts = re.findall(r"\.?[\w$%]+|\s+|\S", re.search(r'R"\((.*?)\)"', case, re.S)[1])
        lower, outcomes = BUILD / "lib/heddle/heddle-lower", set()
        for seed in range(8 * int(os.environ.get("HEDDLE_PTX_ROUNDS", 10))):
            pick, own = random.Random(seed), list(parts)
            for _ in range(1 + pick.randrange(2)):
                at = pick.choice([at for at, part in enumerate(parts) if not part.isspace()])
                alike = [part for part in parts if part[0] == parts[at][0] or part.isalnum() and parts[at].isalnum()]
                own[at] = pick.choice(alike if pick.randrange(4) else parts)
            done = self.shell(lower, self.write("a.ptx", "".join(own)), "-o", "a.so", "-heddle-load",
                              f"-heddle-library={lower.parent}", status=None)
            self.assertIn((done.returncode, bool(done.stderr)), [(0, False), (1, True)], f"seed {seed}: {done.stderr}")
            outcomes.add(done.returncode)
        self.assertEqual(outcomes, {0, 1})


class Names(Case):
    def test_a_program_may_name_what_is_refused(self):
        program = self.build("""\
            #include <cublasLt.h>
            #include <cuda.h>
            #include <math_constants.h>
            #include <nvrtc.h>
            #include <string>
            // The figures are CUDA 13.0's.
            static_assert(sizeof(CUstreamBatchMemOpParams) == 48 && sizeof(CUdevResource) == 144);
            static_assert(CUBLASLT_MATMUL_TILE_END == 635 && CU_DEVICE_ATTRIBUTE_MAX == 148);
            static_assert(CUDART_SQRT_2PI == 2.5066282746310007);
            int main(int count, char** words) {
              const std::string call = count > 1 ? words[1] : "";
              CUstreamBatchMemOpParams wait{};
              wait.waitValue.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32;
              cublasLtEmulationDesc_t emulation;
              if (call == "cuStreamBatchMemOp") cuStreamBatchMemOp(nullptr, 1, &wait, 0);
              if (call == "cublasLtEmulationDescCreate") cublasLtEmulationDescCreate(&emulation);
              if (call == "nvrtcSetPCHHeapSize") nvrtcSetPCHHeapSize(0);
            }
            """)
        self.heddle("run", program)
        for call in "cuStreamBatchMemOp", "cublasLtEmulationDescCreate", "nvrtcSetPCHHeapSize":
            self.refused(["run", program, "--", call], f"cannot simulate {call}()")


class Commands(Case):
    def test_the_children_of_a_command_give_one_report(self):
        self.build(RACY, name="racy")
        self.write("load.py", LOADER)
        self.write("a.cu", FILL % "data[threadIdx.x + 1] = 1")
        report = self.report("run", "sh", "-c", f"./racy; '{sys.executable}' load.py a.cu; true", status=66)
        self.assertEqual(kinds(report), {"data-race", "out-of-bounds"})
        self.assertEqual(lines(find(report, "out-of-bounds")), [2])

    def test_a_command_is_explored_and_replayed(self):
        program = self.build("""\
            __global__ void claim(int* winner) { atomicCAS(winner, 0, blockIdx.x + 1); }
            int main() {
              int* winner;
              cudaMallocManaged(&winner, 4), *winner = 0;
              claim<<<2, 1>>>(winner), cudaDeviceSynchronize();
              return *winner - 1;
            }
            """)
        command = ["env", "./" + program]
        self.heddle("run", *command)
        token = find(self.report("explore", "--schedules", "30", *command, status=66), "exit-status")["replay"]
        self.heddle("run", "--replay", token, *command, status=66)

    def test_a_command_that_launches_nothing_is_told_so(self):
        self.refused(["run", "true"], "launched no kernel")
        self.assertIn("launched no kernel", self.heddle("run", "sh", "-c", "exit 3", status=3).stderr)


class Hosts(Case):
    def test_it_runs_in_a_small_address_space(self):
        program = self.build(RACY)
        done = self.shell("sh", "-c", 'ulimit -v 4000000; exec "$@"', "-", self.command, "run", program, status=66)
        self.assertIn("race on shared `tile", done.stderr)

    def test_the_host_can_have_addresssanitizer(self):
        program = self.build(RACY.replace("main()", "main(int count, char**)").replace(
            "int* data;", "int* data; if (count > 1) return (new int[1])[count];"), "-Xcompiler", "-fsanitize=address")
        self.assertIn("race on shared `tile", self.heddle("run", program, status=66).stderr)
        self.assertIn("heap-buffer-overflow", self.heddle("run", program, "--", "x", status=None).stderr)


if __name__ == "__main__":
    unittest.main()
