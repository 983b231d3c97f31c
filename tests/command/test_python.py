"""The Python package and its pytest plugin. HEDDLE_PYTHON names a Python that has pytest and PyTorch."""
import os
import re
import shlex
import shutil
import sys
import unittest
from pathlib import Path

from harness import BUILD, ROOT, Case, find, lines

PYTHON = Path(os.environ.get("HEDDLE_PYTHON", sys.executable))
KERNELS = """\
    __global__ void race(int* data) { *data = threadIdx.x; }
    __global__ void hang(volatile int* data) { while (*data == 0) {} }
    __global__ void claim(int* data) { atomicCAS(data, 0, blockIdx.x + 1); }
    extern "C" int run(int which) {
      int* data, value = 0;
      cudaMalloc(&data, 4), cudaMemset(data, 0, 4);
      if (which == 0) race<<<1, 64>>>(data);
      if (which == 1) hang<<<1, 1>>>(data);
      if (which == 2) claim<<<2, 1>>>(data);
      cudaMemcpy(&value, data, 4, cudaMemcpyDeviceToHost), cudaFree(data);
      return value;
    }
    """


class Python(Case):
    def setUp(self):
        super().setUp()
        self.environment = dict(PATH=f"{PYTHON.parent}:{os.environ['PATH']}", PYTHONDONTWRITEBYTECODE="1",
                                PYTHONPATH=str(BUILD / "lib/heddle/python"), COLUMNS="200")

    def pytest(self, *words, status=1, **others):
        return self.shell(*words, "-rA", status=status, **self.environment, **others).stdout

    def outcomes(self, output):
        return {name: outcome for outcome, name in re.findall(r"^(PASSED|FAILED|ERROR) \S+::test_(\w+)", output, re.M)}

    def replay_in(self, output):
        return shlex.split(re.search(r"replay: (pytest --heddle-replay.*)", output)[1])


class Plugin(Python):
    def setUp(self):
        super().setUp()
        self.build(KERNELS, "-shared", "-Xcompiler", "-fPIC", name="kernels")

    def test_a_finding_fails_its_own_test_and_the_rest_go_on(self):
        self.write("test_it.py", """\
            import ctypes, pytest
            run = ctypes.CDLL("./kernels").run
            def test_race(): run(0)
            def test_hang(): run(1)
            def test_clean(): assert run(2) == 1
            def test_same_race(): run(0)
            @pytest.mark.heddle_explore(schedules=50)
            def test_winner(): assert run(2) == 1
            """)
        expected = dict(race="FAILED", hang="FAILED", clean="PASSED", same_race="FAILED", winner="FAILED")
        output = self.pytest("pytest")
        self.assertEqual(self.outcomes(output), expected)
        self.assertRegex(output, r"(?s)test_race _.*data-race.*kernels\.cu:1:.*test_hang _.*livelock.*kernels\.cu:2:")
        self.assertEqual(self.outcomes(self.pytest(*self.replay_in(output))), dict(winner="FAILED"))
        self.assertEqual(self.outcomes(self.pytest(self.command, "run", "pytest", status=66)), expected)

    def test_a_test_suite_with_no_cuda_is_left_alone(self):
        self.write("test_it.py", "def test_maps(): assert 'libheddle' not in open('/proc/self/maps').read()")
        self.assertEqual(self.outcomes(self.pytest("pytest", status=0)), dict(maps="PASSED"))

    def test_the_functions(self):
        self.shell(PYTHON, self.write("use.py", """\
            import ctypes, heddle
            run = ctypes.CDLL("./kernels").run
            def first_wins(): assert run(2) == 1
            assert heddle.run(first_wins).clean
            assert heddle.run(lambda: run(0), seed=1).find("data-race").locations[0].line == 1
            token = heddle.explore(first_wins, schedules=50).find("exit-status").replay
            assert not heddle.run(first_wins, replay=token).clean and heddle.shrink(token, first_wins).story
            try:
                heddle.run(first_wins, sede=1)
            except heddle.Refusal as refusal:
                assert "sede" in str(refusal)
            else:
                raise SystemExit("a wrong option was taken")
            """), **self.environment)


class PyTorch(Python):
    def test_the_scenario(self):
        shutil.copytree(ROOT / "scenarios/pytorch", self.folder, dirs_exist_ok=True)
        self.environment["TORCH_EXTENSIONS_DIR"] = str(self.folder / "built")
        racy = next(number for number, line in enumerate((self.folder / "row_sums.cu").read_text().splitlines(), 1)
                    if "+= partial" in line)
        output = self.pytest("pytest", "--heddle")
        self.assertEqual(self.outcomes(output),
                         dict(sums="FAILED", sums_under_many_schedules="FAILED", rejects_a_matrix_on_the_host="PASSED"))
        self.assertRegex(output, rf"data-race.*\n.*sumRows.*\n.*row_sums\.cu:{racy}:")
        self.assertIn(f"row_sums.cu:{racy}:", self.pytest(*self.replay_in(output)))
        self.pytest(self.command, "run", "pytest", status=0, FIXED="1")

    def test_operators_streams_and_bounds(self):
        self.build('__global__ void clear(float* data) { data[threadIdx.x] = 0; }\n'
                   'extern "C" void run(float* data, int count) { clear<<<1, count>>>(data); }',
                   "-shared", "-Xcompiler", "-fPIC", name="kernels")
        self.write("use.py", """\
            import ctypes, heddle, torch
            def clear(tensor, count): ctypes.CDLL("./kernels").run(ctypes.c_void_p(tensor.data_ptr()), count)
            def train(device):
                torch.manual_seed(0)
                model = torch.nn.Sequential(torch.nn.Conv1d(2, 3, 2), torch.nn.ReLU(), torch.nn.Linear(4, 2)).to(device)
                optimiser = torch.optim.Adam(model.parameters())
                for _ in range(2):
                    model(torch.randn(3, 2, 5).to(device))[:, 1:].softmax(1).square().sum().backward()
                    optimiser.step()
                return torch.cat([parameter.detach().flatten() for parameter in model.parameters()])
            def on_the_side(waits):
                tensor, side = torch.ones(8, device="cuda"), torch.cuda.Stream()
                clear(tensor, 8)
                if waits: side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(side): assert tensor.sum().item() == 0 or not waits
            assert heddle.run(lambda: on_the_side(True)).clean
            assert heddle.run(lambda: on_the_side(False)).find("data-race")
            trained = train("cuda")
            assert trained.is_cuda and torch.allclose(trained.cpu(), train("cpu"))
            assert torch.ones(2).pin_memory().cuda(non_blocking=True).tolist() == [1, 1]
            print("ok", flush=True)
            clear(torch.ones(5, device="cuda"), 6)
            """)
        report = self.report("run", PYTHON, "use.py", status=66, **self.environment)
        self.assertEqual(self.last.stdout, "ok\n", self.last.stderr)
        self.assertEqual(len(report["findings"]), 1, self.last.stderr)
        self.assertEqual(lines(find(report, "out-of-bounds")), [1])


if __name__ == "__main__":
    unittest.main()
