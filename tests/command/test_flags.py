"""Whoever acquires a flag of a wide launch follows just what was released, as after the scalar engine."""
import unittest

from harness import engines, find, kinds, lines
from large import SHAPE, Large

STREAMS = """\
    #include <cstdlib>
    __global__ void produce(int* data, int* flags) {
      const int t = threadIdx.x, i = blockIdx.x * 256 + t;
      data[3 * i] = 1;
      __syncthreads();
      data[3 * i + 1] = 2;
      if (t == 0) {
        while (blockIdx.x % 2 != 0 && atomicAdd(&flags[blockIdx.x - 1], 0) == 0) continue;
        __threadfence();
        atomicExch(&flags[blockIdx.x], 1);
      }
      data[3 * i + 2] = 3;
    }
    __global__ void consume(int* data, int* flags, int flag, int word) {
      while (atomicAdd(&flags[flag], 0) == 0) continue;
      __threadfence();
      data[word] = 4;
    }
    int main(int, char** words) {
      int *data, *flags;
      cudaMalloc(&data, 12 << 16), cudaMalloc(&flags, 1024), cudaMemset(flags, 0, 1024);
      cudaStream_t first, second;
      cudaStreamCreate(&first), cudaStreamCreate(&second);
      produce<<<256, 256, 0, first>>>(data, flags);
      const int word = 3 * (256 * atoi(words[2]) + atoi(words[3])) + atoi(words[4]);
      consume<<<1, 1, 0, second>>>(data, flags, atoi(words[1]), word);
      cudaDeviceSynchronize();
    }
    """


class Flags(Large):
    def test_another_stream_follows_what_the_flag_has_released_and_no_more(self):
        program = self.build(STREAMS)
        for why, (flag, block, thread, word), line in [
                ("before the barrier", (101, 101, 77, 0), None),
                ("the releasing thread's own", (101, 101, 0, 1), None),
                ("handed on from the block before", (101, 100, 77, 0), None),
                ("another lane's, after the barrier", (101, 101, 1, 1), 6),
                ("after the release", (101, 101, 0, 2), 12),
                ("of a block that the flag has not heard", (101, 99, 77, 0), 4),
                ("of the block that waits for the flag", (100, 101, 77, 0), 4)]:
            with self.subTest(why):
                report = self.both(program, "--", flag, block, thread, word, status=66 if line else 0)[0]
                self.assertEqual(engines(report)["produce"], "wide.")
                self.assertEqual([lines(finding) for finding in report["findings"]], [[line, 17]] if line else [])

    def test_a_read_still_races_with_a_store_that_equals_its_own_threads(self):
        start, end = STREAMS.index("      data[3 * i] = 1;"), STREAMS.index("    }\n    __global__ void consume")
        rest = STREAMS[end:].replace("cudaStream_t", "cudaMemset(data, 0, 12 << 16);\n      cudaStream_t")
        for between, consumer in [("if (t == 0) __threadfence(), atomicExch(&flags[blockIdx.x], 1);", rest),
                                  ("old += __shfl_xor_sync(~0U, old, 1);", rest.replace("== 0) continue", "== 9) {}"))]:
            with self.subTest(between):
                body = f"      int old = data[3 * i]; {between} data[3 * i] = 4; data[3 * i + 1] = old;\n"
                report = self.both(self.build(STREAMS[:start] + body + consumer), "--", 255, 254, 1, 0, status=66)[0]
                self.assertEqual(engines(report)["produce"], "wide.")

    def test_a_block_with_a_finding_follows_what_the_others_have_released(self):
        program = self.build(SHAPE.replace("BODY", """\
            if (blockIdx.x == 100 && t == 0) tile[40] = 1;
            const int own = tile[t];
            if (t == 0) data[i] = own;
            if (t == 1) data[i] = own;
            if (t == 40) data[i] = own;
            if (t != 0) return;
            __threadfence();
            if (atomicAdd(flag, 1) != 255) return;
            __threadfence();
            for (int block = 0; block < 256; ++block) flag[1] += data[block * 256 + choice];"""))
        for choice, races in [(0, 1), (1, 2)]:
            report = self.both(program, "--", choice, status=66)[0]
            self.assertEqual(len(report["findings"]), races)
            self.assertRegex(engines(report)["kernel"], "^wide, but for [1-3] of")

    def test_a_block_that_misuses_a_lock_costs_only_itself_and_one_holder(self):
        program = self.build(SHAPE.replace("BODY", """\
            if (t != 0) return;
            if (choice == 0 && blockIdx.x == 200) ++flag[1];
            while (atomicCAS(flag, 0, 1) != 0) continue;
            __threadfence();
            ++flag[1];
            __threadfence();
            atomicExch(flag, 0);
            if (choice == 1 && blockIdx.x == 200) data[i] = flag[1];"""))
        for choice in (0, 1):
            report = self.both(program, "--", choice, status=66)[0]
            self.assertRegex(engines(report)["kernel"], "^wide, but for 2 of")

    def test_a_signal_that_overwrites_a_wide_blocks_is_found(self):
        program = self.build(SHAPE.replace("BODY", """\
            volatile int* own = flag;
            if (blockIdx.x == 200 && t == 0) printf("%s", (char*)&flag[9]);
            if (blockIdx.x == 5 && t == 0) own[0] = 1;
            if (blockIdx.x == 200 && t == 0) {
              while (choice == 0 && own[0] == 0) continue;
              own[0] = 2;
            }
            while (blockIdx.x == 6 && t == 0 && own[0] == 0) continue;"""))
        self.assertEqual(self.both(program, "--", 0, status=0)[0]["findings"], [])
        report = self.both(program, "--", 1, status=66)[0]
        self.assertRegex(engines(report)["kernel"], "^wide, but for 1 of")
        self.assertEqual((kinds(report), lines(find(report, "data-race"))), ({"data-race"}, [10, 13]))


if __name__ == "__main__":
    unittest.main()
