"""The examples of docs/testing.md, and how failing tests look."""
import re
import unittest

from harness import ROOT, Case

LIBRARIES = ["-std=c++20", "-lrapidcheck", "-lgmock", "-lgtest", "-lgtest_main"]


class Guide(Case):
    def test_the_examples_pass(self):
        examples = re.findall(r"```cuda\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)
        self.assertIn("[  PASSED  ] 4 tests", self.heddle("run", self.build("".join(examples), *LIBRARIES)).stdout)

    def test_findings_fail_their_own_test_and_no_other(self):
        program = self.build("""\
            #include <heddle/gtest.h>
            __device__ int total;
            __global__ void race() { total = threadIdx.x; }
            __global__ void hang() { while (atomicAdd(&total, 0) >= 0) {} }
            __global__ void wild(int* p) { *p = 1; }
            __global__ void draw(int* out) { out[blockIdx.x] = atomicAdd(&total, 1); }
            TEST(Bad, Races) { race<<<1, 2>>>(); }
            TEST(Bad, Hangs) { hang<<<1, 2>>>(); cudaDeviceSynchronize(); }
            HEDDLE_TEST(Bad, Writes) { wild<<<1, 1>>>(nullptr); }
            HEDDLE_TEST(Bad, Assumes) {
              heddle::Buffer<int> out(2);
              draw<<<2, 1>>>(out.get());
              EXPECT_EQ(out.read()[0], 0);
            }
            HEDDLE_TEST(Good, StartsFresh) {
              heddle::Buffer<int> out(2);
              draw<<<2, 1>>>(out.get());
              EXPECT_THAT(out.read(), testing::UnorderedElementsAre(0, 1));
            }
            """, *LIBRARIES)
        output = self.heddle("run", program, status=66).stdout
        self.assertIn("[  PASSED  ] 1 test", output)
        self.assertIn("[       OK ] Good.StartsFresh", output)
        self.assertEqual(re.findall(r"program.cu:(\d+): Failure", output), ["3", "4", "5", "13"])
        replay = re.findall(r"replay: heddle (.*)", output)[-1].split()
        self.assertIn("program.cu:13: Failure", self.heddle(*replay, status=1).stdout)


if __name__ == "__main__":
    unittest.main()
