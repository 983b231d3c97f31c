"""A verdict stays true under scripts, build systems and searches."""
import os
import re
import unittest
from pathlib import Path

from harness import BUILD, HEDDLE, RACY, Case, kinds

ENDLESS = """\
    #include <unistd.h>
    __global__ void bump(int* total) { ++*total; }
    int main() {
      int* total;
      cudaMalloc(&total, 4), cudaMemset(total, 0, 4), printf("%d\\n", getpid());
      for (;;) bump<<<1, 1>>>(total), cudaDeviceSynchronize();
    }
    """
LOGGING = """\
    #include <filesystem>
    #include <fstream>
    __global__ void fill(int* data) { data[threadIdx.x] = 1; }
    int main() {
      int* data;
      cudaMalloc(&data, 128), std::ofstream("log") << "head\\n";
      fill<<<1, 32>>>(data), cudaDeviceSynchronize(), std::ofstream("log", std::ios::app) << "row\\n";
      printf("%d\\n", int(std::filesystem::file_size("log")));
    }
    """
TESTS = """\
    #include <cuda.h>
    #include <heddle/gtest.h>
    #include <heddle/rapidcheck.h>
    #include <rapidcheck/gtest.h>
    __global__ void poke(int* data, int size) { data[size % 50 == 23 ? size : 0] = 1; }
    RC_GTEST_PROP(Poke, IsInBounds, (heddle::Schedule schedule)) {
      const int size = *rc::gen::resize(100, rc::gen::inRange(1, 400));
      const auto body = [&] { heddle::Buffer<int> data(size); poke<<<1, 1>>>(data.get(), size); };
      RC_ASSERT(heddle::run(schedule, body).clean());
    }
    TEST(Driver, StartsAfresh) {
      CUcontext first = nullptr;
      for (int round = 0; round < 2; ++round) heddle::run([&] {
        CUcontext context;
        unsigned flags;
        int isActive;
        cuInit(0), cuDevicePrimaryCtxGetState(0, &flags, &isActive);
        EXPECT_EQ(flags, 0);
        if (round == 1) EXPECT_NE(cuCtxPushCurrent(first), CUDA_SUCCESS);
        cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD), cuCtxCreate(&context, nullptr, 0, 0), first = context;
      });
    }
    """
# The shape of libcu++'s waits: it reads the clock only to choose how long to sleep.
BACKING_OFF = """\
    __global__ void await(volatile int* flag) {
      const long long start = clock64();
      while (*flag == 0) {
        const long long waited = clock64() - start;
        assert(waited >= 0);
        if (waited > 1000) __nanosleep(waited / 4);
      }
    }
    int main() {
      int* flag;
      cudaMalloc(&flag, 4), cudaMemset(flag, 0, 4), await<<<1, 64>>>(flag), cudaDeviceSynchronize();
    }
    """


class Surroundings(Case):
    def test_a_child_counts_with_its_own_environment_or_in_the_background(self):
        self.build(RACY)
        for script in ["env -i ./program; true", "(sleep 1; ./program) &"]:
            self.assertEqual(kinds(self.report("run", "sh", "-c", script, status=66)), {"data-race"})

    def test_a_time_limit_ends_every_process_and_keeps_their_output(self):
        self.build(ENDLESS)
        done = self.heddle("run", "--time-limit", 3, "sh", "-c", "sh -c './program; true'; true", status=125)
        state = Path(f"/proc/{int(done.stdout)}/stat")
        self.assertTrue(not state.exists() or state.read_text().split()[2] == "Z")

    def test_the_host_files_of_a_cmake_project_are_checked(self):
        self.write("fill.cu", "__global__ void fill(int* p) { *p = 1; }\nvoid launch(int* p) { fill<<<1, 1>>>(p); }\n")
        self.write("main.cpp", "#include <cuda_runtime.h>\nvoid launch(int*);\n"
                   "int main() { int* p; cudaMallocManaged(&p, 4); *p = 0; launch(p); return *p == 2; }\n")
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(app CXX CUDA)\n"
                   "find_package(CUDAToolkit)\nadd_executable(app main.cpp fill.cu)\n"
                   "target_link_libraries(app CUDA::cudart)\n")
        self.shell("cmake", "--install", BUILD, "--prefix", "installed")
        self.shell("cmake", "-B", "built", "--toolchain", self.folder / "installed/lib/cmake/heddle/toolchain.cmake")
        self.shell("cmake", "--build", "built")
        self.assertEqual(kinds(self.report("run", "built/app", status=66)), {"data-race"})

    def test_a_file_that_the_set_up_wrote_gives_a_search_no_further_outcome(self):
        report = self.report("explore", "--schedules", 20, self.build(LOGGING), status=0)
        self.assertEqual([outcome["stdout"] for outcome in report["outcomes"]], ["9\n"])

    def test_a_property_replays_with_its_input_and_a_run_leaves_no_driver_state(self):
        self.build(TESTS, "-std=c++20", "-lrapidcheck", "-lgmock", "-lgtest", "-lgtest_main", "-lcuda")
        self.shell("./program", "--gtest_filter=Driver.*")
        printed = self.shell("./program", status=1, RC_PARAMS="seed=5 max_success=1000").stdout
        path = f"{Path(HEDDLE).parent}:{os.environ['PATH']}"
        for seed in range(3):
            again = self.shell("sh", "-c", re.findall("replay: (.*)", printed)[-1], status=1, PATH=path,
                               RC_PARAMS=f"seed={seed} max_success=1000")
            self.assertIn("out-of-bounds", again.stdout)

    def test_a_wait_that_only_backs_off_by_the_clock_is_a_hang_long_before_the_limit_of_steps(self):
        report = self.report("run", "--max-steps", 1 << 50, self.build(BACKING_OFF), status=66)
        self.assertEqual(len(kinds(report) & {"deadlock", "livelock"}), 1)


if __name__ == "__main__":
    unittest.main()
