import json
import unittest

from harness import Case, find, kinds, lines

# Each of a team's threads uses the value in its own stream, in the way that the argument names.
TEAM = """\
    #include <omp.h>
    extern "C" void use(int* value);
    extern "C" int team(int* value, char how) {
      int sum = 0;
      #pragma omp parallel num_threads(6) reduction(+ : sum)
      {
        if (how == 'c') {
          #pragma omp critical
          use(value);
        }
        for (int turn = 0; how != 'c' && turn < 6; ++turn) {
          if (turn == omp_get_thread_num()) use(value);
          if (how == 'b') {
            #pragma omp barrier
          }
        }
        #pragma omp for schedule(dynamic)
        for (int i = 0; i < 100; ++i) sum += i;
      }
      return sum;
    }
    """
USER = """\
    __global__ void bump(int* value) { *value += 1; }
    extern "C" int team(int* value, char how);
    extern "C" void use(int* value) {
      bump<<<1, 1, 0, cudaStreamPerThread>>>(value);
      cudaStreamSynchronize(cudaStreamPerThread);
    }
    int main(int, char** words) {
      int* value;
      cudaMallocManaged(&value, 4), *value = 0;
      const int sum = team(value, *words[1]) + team(value, *words[1]);
      printf("%d %d", sum, *value);
    }
    """
WAITS = """\
    #include <sys/wait.h>
    #include <unistd.h>
    #include <mutex>
    #include <thread>
    __global__ void bump(int* value) { *value += 1; }
    __global__ void await(volatile int* flag) { while (*flag == 0) {} }
    int* value;
    std::mutex mutex;
    void use() { bump<<<1, 1, 0, cudaStreamPerThread>>>(value), cudaStreamSynchronize(cudaStreamPerThread); }
    int main(int, char** words) {
      cudaMallocHost(&value, 4), *value = 0;
      volatile int* flag = value;
      int ends[2];
      char byte = pipe(ends);
      switch (*words[1]) {
        case 's': while (*flag == 0) {} break;
        case 'q': await<<<1, 1>>>(flag); while (cudaStreamQuery(0) != cudaSuccess) {} break;
        case 'd': mutex.lock(); std::thread([] { mutex.lock(); }).join(); break;
        case 'l': await<<<1, 1>>>(flag); std::thread([=] { usleep(1000), *flag = 1; }).detach(); break;
        case 'p': std::thread([=] { use(), write(ends[1], &byte, 1); }).detach(); read(*ends, &byte, 1), use(); break;
        case 'f': std::thread([] { for (;;) usleep(100); }).detach(); if (fork() == 0) usleep(1), _exit(0); wait(0);
      }
      return cudaDeviceSynchronize();
    }
    """


class Overlap(Case):
    def test_openmp_orders_threads_with_either_library(self):
        self.write("team.cpp", TEAM)
        self.heddle("cc", "-c", self.write("user.cu", USER))
        self.heddle("cc", "-Xcompiler", "-fopenmp", "team.cpp", "user.o", "-o", "llvm")
        self.shell("g++", "-fopenmp", "-c", "team.cpp")
        self.heddle("cc", "team.o", "user.o", "-lgomp", "-o", "gnu")
        for program in ("llvm", "gnu"):
            for how in ("critical", "barrier"):
                report = self.report("explore", "--schedules", 10, program, "--", how, status=0)
                self.assertEqual([outcome["stdout"] for outcome in report["outcomes"]], ["9900 12"])
            runs = {json.dumps(self.report("run", "--seed", 3, program, "--", "none", status=66)) for _ in range(3)}
            self.assertEqual([kinds(json.loads(run)) for run in runs], [{"data-race"}])

    def test_a_host_that_waits_is_judged_with_the_rest(self):
        program = self.build(WAITS)
        # std::thread::join has a line only where the C++ library keeps its frame pointers.
        for how, kind, cited in [("spin", "livelock", [[16]]), ("query", "livelock", [[6, 17]]),
                                 ("deadlock", "deadlock", [[18], [18, 18]])]:
            report = self.report("run", "--max-steps", 1 << 22, program, "--", how, status=66)
            self.assertIn(lines(find(report, kind)), cited)
        for how in ("later", "pipe", "fork"):
            self.heddle("run", program, "--", how)

    def test_shards_divide_an_exhaustive_search(self):
        program = self.build("""\
            __global__ void draw(int* words) { words[1 + atomicAdd(words, 1)] = threadIdx.x; }
            int main() {
              int* words;
              cudaMallocManaged(&words, 24), *words = 0;
              draw<<<1, 5>>>(words);
              cudaDeviceSynchronize();
              for (int i = 1; i < 6; ++i) printf("%d", words[i]);
            }""")
        for shard in range(3):
            self.heddle("explore", "--strategy", "exhaustive", "--shard", f"{shard}/3", "--report", shard, program)
            part = json.loads((self.folder / str(shard)).read_text())
            self.assertTrue(not part["complete"] and 0 < part["schedules"] < 100, part["schedules"])
        self.heddle("merge", "--report", "most", 0, 1, status=125)
        merged = self.report("merge", "most", 2, status=0)
        self.assertEqual((merged["complete"], merged["schedules"], len(merged["outcomes"])), (True, 120, 120))


if __name__ == "__main__":
    unittest.main()
