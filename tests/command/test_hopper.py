"""What heddle says of Hopper's kernels. The corpus has the verdicts themselves."""
import unittest

from harness import ROOT, Case, find, kinds

MISTAKES = """\
    #include <cuda/ptx>
    #include "hopper.h"
    __device__ void load(const CUtensorMap* map, int x, int shift, int bytes, bool waits, int* out) {
      __shared__ __align__(128) int tile[64];
      __shared__ uint64_t full;
      cuda::ptx::mbarrier_init(&full, 1);
      tile[0] = 5;
      if (out != nullptr) cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
      arriveExpecting(&full, bytes);
      tileLoad(tile + shift, map, x, 0, &full);
      if (out != nullptr && !waits) *out = tile[0];
      if (waits) waitPhase(&full, 0);
    }
    __global__ void loads(const __grid_constant__ CUtensorMap map, int x, int shift, int bytes, bool waits, int* out) {
      load(&map, x, shift, bytes, waits, out);
    }
    __global__ void copied(CUtensorMap map, int* out) { load(&map, 0, 0, 128, true, out); }
    __global__ void pointed(CUtensorMap* map, int* address, int* out) {
      if (address != nullptr) cuda::ptx::tensormap_replace_global_address(cuda::ptx::space_global, map, address);
      load(map, 0, 0, 128, true, out);
    }
    __global__ void stores(const __grid_constant__ CUtensorMap map, int y) {
      __shared__ __align__(128) int tile[32];
      tile[threadIdx.x] = 1;
      fenceProxy();
      __syncthreads();
      tileStore(&map, 0, y, tile);
      waitStores();
    }
    __global__ void unfenced(float* out) {
      __shared__ __align__(128) half a[1024];
      for (int i = threadIdx.x; i < 1024; i += 128) a[i] = 1;
      fenceProxy();
      __syncthreads();
      float d[4] = {};
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
                   "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(describe(a, 128, 256)));
    }
    __global__ void toLocal() {
      __shared__ __align__(16) int tile[4];
      int own[4];
      bulkStore(own, tile, sizeof own);
    }
    __global__ void __cluster_dims__(2) twice() { __cluster_barrier_arrive(), __cluster_barrier_arrive(); }
    int main(int, char** words) {
      int *data = ramp(64), *out = filled(1);
      const CUtensorMap map = tensorMap(data, 8, 8, 8, 4);
      switch (atoi(words[1])) {
        case 0: loads<<<1, 1>>>(map, 1, 0, 128, true, out); break;
        case 1: loads<<<1, 1>>>(map, 0, 4, 128, true, out); break;
        case 2: stores<<<1, 32>>>(map, -1); break;
        case 3: copied<<<1, 1>>>(map, out); break;
        case 4: pointed<<<1, 1>>>((CUtensorMap*)filled(32), nullptr, out); break;
        case 5: loads<<<1, 1>>>(map, 0, 0, 64, true, out); break;
        case 6: loads<<<1, 1>>>(map, 0, 0, 128, false, out); break;
        case 7: loads<<<1, 1>>>(map, 0, 0, 128, true, nullptr); break;
        case 8: unfenced<<<1, 128>>>(nullptr); break;
        case 9: stores<<<1, 32>>>(map, 0); break;
        case 10: twice<<<2, 1>>>(); break;
        case 11: pointed<<<1, 1>>>(upload(std::vector{map}), data, out); break;
        case 12: toLocal<<<1, 1>>>(); break;
      }
      const int error = cudaDeviceSynchronize();
      printf("%d %d", error, download(out, 1)[0]);
    }
    """


def text_of(finding):
    return " ".join([finding["message"], finding["help"], *finding["notes"]])


class Hopper(Case):
    def test_an_edited_map_takes_a_release_and_its_own_acquire(self):
        self.heddle("cc", "-arch=sm_90a", ROOT / "tests/command/edited_maps.cu", "-o", "maps")
        for engine in ["scalar", "always-wide"]:
            self.assertEqual(self.heddle("run", "--strict", "--engine", engine, "maps", "--", 3).stdout.strip(), "ok")
            for fences in [0, 1, 2, 4, 5, 9]:
                with self.subTest(engine=engine, fences=fences):
                    report = self.report("run", "--engine", engine, "maps", "--", fences)
                    self.assertIn("acquires this map", text_of(find(report, "data-race")))

    def test_fences_and_waits_order_only_what_they_name(self):
        self.heddle("cc", "-arch=sm_90a", ROOT / "tests/command/narrow_orders.cu", "-o", "program")
        for case in self.shell("./program").stdout.splitlines():
            name, expected = case.split()
            for flags in [(), ("--engine", "always-wide"), ("--seed", 1)]:
                with self.subTest(name, flags=flags):
                    found = {one["severity"] for one in self.report("run", *flags, "program", "--", name)["findings"]}
                    self.assertEqual(found, {expected} - {"clean"}, self.last.stderr)

    def test_mistakes_are_told_apart(self):
        program = self.build(MISTAKES, "-arch=sm_90a", f"-I{ROOT / 'tests/corpus'}")

        def run(number, *flags):
            return self.report("run", *flags, program, "--", number)

        # An H100 gives the errors of the first four.
        for number, kind, words, error in [(0, "api-misuse", "first coordinate, 1,", 715),
                                           (1, "misaligned", "multiple of 128 bytes", 716),
                                           (2, "api-misuse", "starts below 0", 715),
                                           (3, "invalid-pointer", "__grid_constant__", 700),
                                           (4, "api-misuse", "not a tensor map", 715),
                                           (10, "barrier-divergence", "again", 0),
                                           (11, "data-race", "fence.proxy.tensormap after the write at line 19", 0),
                                           (12, "invalid-pointer", "target is in local memory", 700)]:
            with self.subTest(number):
                self.assertIn(words, text_of(find(run(number), kind)))
                self.assertEqual(self.last.stdout.split()[0], str(error))
        self.assertIn("expects 64 bytes, and has had 128", text_of(find(run(5), "livelock")))
        for number, words, severity in [(7, "fence.proxy.async", "error"), (8, "wgmma.fence", "warning")]:
            [finding] = run(number)["findings"]
            self.assertEqual((finding["kind"], finding["severity"]), ("data-race", severity))
            self.assertIn(words, text_of(finding))

        # The seed says whether the bytes have landed, and changes no verdict.
        outputs = set()
        for seed in range(1, 9):
            report = run(6, "--seed", seed)
            self.assertEqual((kinds(report), kinds(report, "warning")), ({"data-race"}, {"use-after-free"}))
            outputs.add(self.last.stdout)
            self.assertEqual(run(9, "--seed", seed)["findings"], [])
        self.assertEqual(outputs, {"0 0", "0 5"})

    def test_help_names_the_fence_the_wait_and_the_bytes(self):
        for name, kind, words in [("store_without_proxy_fence", "data-race",
                                   "fence.proxy.async.shared::cta after the write at line 7"),
                                  ("source_reused_too_early", "data-race", "wait_group.read"),
                                  ("too_few_bytes_expected", "data-race", "expects 128 bytes, and copies bring it 256"),
                                  ("too_many_bytes_expected", "livelock",
                                   "in phase 0, and all have arrived; it expects 256 bytes, and has had 192")]:
            with self.subTest(name):
                self.assertIn(words, text_of(find(self.report("run", self.build_case("hopper_" + name)), kind)))

    def test_every_model_and_strategy_runs_them(self):
        for name in ["stage_refilled_during_wgmma", "flag_of_block_scope", "arrival_of_block_scope"]:
            program = self.build_case("hopper_" + name, "-DFIXED")
            for flags in [("--warps", "lockstep"), ("--memory-model", "weak"), ("--strategy", "pct")]:
                with self.subTest((name, flags)):
                    report = self.report("explore", "--schedules", 10, *flags, program, status=0)
                    self.assertEqual([outcome["stdout"] for outcome in report["outcomes"]], ["ok\n"])

    def test_a_search_of_clusters_is_complete_and_one_of_bulk_copies_is_not(self):
        for name, complete in [("neighbour_has_exited", True), ("too_few_bytes_expected", False)]:
            program = self.build_case("hopper_" + name, "-DFIXED")
            report = self.report("explore", "--strategy", "exhaustive", "--schedules", 50, program, status=0)
            self.assertEqual(report["complete"], complete)


if __name__ == "__main__":
    unittest.main()
