"""Triton, torch.compile, CuPy, and PyTorch as it is on a GPU. HEDDLE_PYTHON names a Python that has them."""
import re
import shlex
import shutil
import unittest

from harness import ROOT, find
from test_python import PYTHON, Python


class UnderCommand(Python):
    def failures(self, name):
        """By test, what it has printed. No other may have a finding of any kind."""
        shutil.copy(ROOT / "tests/command" / name, self.folder / "test_it.py")
        output = self.pytest(self.command, "run", "--strict", "--devices", "2", PYTHON, "-m", "pytest", status=66)
        self.last_output = output
        self.assertNotIn("The test itself then failed", output)
        parts = re.split(r"^_+ test_(\S+) _+$", output.split("= FAILURES =")[1].split("\n====")[0], flags=re.M)
        return dict(zip(parts[1::2], parts[2::2]))

    def check(self, name, expected):
        failures = self.failures(name)
        self.assertEqual(set(failures), set(expected), failures)
        for test, pattern in expected.items():
            self.assertRegex(failures[test], "(?s)" + pattern)

    def test_triton(self):
        self.check("in_triton.py", {
            "spare_threads_whose_values_count": r"data-race.*`data\[0\]`.*by program 0.*tl.debug_barrier",
            "load_that_only_some_lanes_store": r"out-of-bounds.*`source\[100\]`",
            "no_barrier": r"data-race.*write of \d+\.5 .*allocated here.*grid of 1 and num_warps=4.*tl.debug_barrier",
            "empty_tensor": r"uninitialized-read.*`data\[\d\]`.*torch.zeros",
            **dict.fromkeys(["masked_elements_that_are_used[sum]", "masked_elements_that_are_used[padded]",
                             "masked_terms_of_a_product[16]", "masked_terms_of_a_product[64]"],
                            r"warning.uninitialized-read.*masked off.*tl.load.*tl.store.*`other`"),
            "configuration_that_loses": r"out-of-bounds.*`target\[200\]`.*mask"})

    def test_hypothesis_and_varied_inputs(self):
        self.check("in_hypothesis.py", {
            "a_wrong_element": r"case that fails is float32\[96\], under the fast.*"
                               r"element \[95\] of the result is 37.0, "
                               r"and the reference gives 36.0.*last written by program 0.*tl.store",
            "a_stride_that_is_ignored": r"float32\[2\] with strides \(2,\).*element \[1\]",
            "varied_sizes": r"input: n=96 last=2.*at n = 96, 192.*288.*not at 95 or 97.*--heddle-replay"})
        words = [self.command, "run", PYTHON, "-m", *self.replay_in(self.last_output)]
        self.assertIn("input: n=96 last=2", self.pytest(*words, status=66))
        done = self.shell(self.command, "run", PYTHON, "test_it.py", **self.environment)
        self.assertEqual((done.stdout, done.stderr), ("True\n", ""))

    def test_torch(self):
        self.check("in_torch.py", {
            "same_row": r"data-race.*index_fill_\(0.*cache\[indices",
            "download_read_at_once": r"data-race.*non_blocking.*read by the host.*result.sum",
            "pinned_temporary_orders_nothing": r"data-race.*weights \* 2",
            "release_while_in_use": r"use-after-free.*activation.sum.*resize_"})

    def test_cupy(self):
        self.check("in_cupy.py", {
            "overrun": r"out-of-bounds.*`data\[60\]`.*test_it.py:\d+: write.*data\[threadIdx.x\] = .*allocated here",
            "reused_memory_is_unset": r"uninitialized-read.*cupy.empty",
            "sort_in_another_stream": r"data-race.*cupy.sort",
            "runtime_of_cuda_bindings": r"out-of-bounds.*cudaMemset"})

    def test_condas_libraries_give_way(self):
        script = "import ctypes; print(ctypes.CDLL('libcudart.so.13').cudaFree(0), open('/proc/self/maps').read())"
        output = self.shell(self.command, "run", PYTHON, "-c", script, **self.environment).stdout
        self.assertRegex(output, r"(?s)^0 .*heddle/libraries/libcudart")

    def test_the_scenario_fails_at_its_line_and_replays(self):
        shutil.copy(ROOT / "scenarios/triton/test_mean.py", self.folder)
        racy = (self.folder / "test_mean.py").read_text().splitlines().index(
            "        tl.store(result, tl.load(result) + part)") + 1
        words = [PYTHON, "-m", "pytest", "-k"]
        self.assertEqual(self.report("run", *words, "fixed", status=0, **self.environment)["findings"], [])
        finding = find(self.report("run", *words, "racy", status=66, **self.environment), "data-race")
        self.assertEqual({(at["file"], at["line"]) for at in finding["locations"]}, {("test_mean.py", racy)})
        replay = shlex.split(re.search(r"replay: heddle (run .*)", self.last.stdout)[1])
        self.assertEqual(find(self.report(*replay, status=66, **self.environment), "data-race"), finding)


if __name__ == "__main__":
    unittest.main()
