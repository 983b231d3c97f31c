"""What the tests of the command line share."""
import json
import os
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEDDLE = os.environ.get("HEDDLE", str(ROOT / "build/bin/heddle"))
BUILD = Path(HEDDLE).parents[1]
RACY = """\
    __global__ void mirror(int* data) {
      __shared__ int tile[4][16];
      tile[threadIdx.x / 16][threadIdx.x % 16] = threadIdx.x;
      data[threadIdx.x] = tile[3 - threadIdx.x / 16][0];
    }
    int main() {
      int* data;
      cudaMalloc(&data, 256);
      mirror<<<1, 64>>>(data);
      cudaDeviceSynchronize();
    }
    """


class Case(unittest.TestCase):
    command = HEDDLE

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="heddle é ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        (self.folder / name).write_text(textwrap.dedent(text))
        return name

    def shell(self, *command, status=0, stdin="", **environment):
        done = subprocess.run([str(word) for word in command], cwd=self.folder, input=stdin, capture_output=True,
                              text=True, errors="replace", env=dict(os.environ, **environment))
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def heddle(self, *words, **options):
        return self.shell(self.command, *words, **options)

    def build(self, text, *flags, name="program"):
        self.heddle("cc", *flags, self.write(name + ".cu", text), "-o", name)
        return name

    def build_case(self, name, *flags):
        corpus = ROOT / "tests/corpus"
        self.heddle("cc", f"-I{corpus}", *flags, next(corpus.glob(f"*/{name}.cu")), "-o", name)
        return name

    def report(self, verb, *words, status=None, **options):
        self.last = self.heddle(verb, "--report", "report.json", *words, status=status, **options)
        return json.loads((self.folder / "report.json").read_text())

    def browse(self, page):
        if shutil.which("chromium") is None:
            self.skipTest("there is no chromium")
        quiet = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", f"--user-data-dir={self.folder}/profile"]
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        return self.shell("chromium", *quiet, *sandbox, "--dump-dom", (self.folder / page).as_uri()).stdout

    def refused(self, words, cause):
        self.assertIn(cause, self.heddle(*words, status=125).stderr)


def kinds(report, severity="error"):
    return {finding["kind"] for finding in report["findings"] if finding["severity"] == severity}


def find(report, kind):
    return next(finding for finding in report["findings"] if finding["kind"] == kind)


def lines(finding):
    return sorted(location["line"] for location in finding["locations"])


def engines(report):
    return {notice.split("(")[0]: notice.split(" ran ")[1] for notice in report["notices"] if " ran " in notice}
