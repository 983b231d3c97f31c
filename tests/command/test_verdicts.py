"""No verdict is lost to what happens around it, and a run that did not finish is never a pass."""
import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import HEDDLE, RACY, ROOT, Case, kinds

SOURCE = ROOT / "tests/command/faults.cu"


def until(holds):
    while not holds():
        time.sleep(0.01)


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(") ")[1][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Verdicts(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.program = os.path.join(folder.name, "faults")
        subprocess.run([HEDDLE, "cc", SOURCE, "-o", cls.program], check=True)

    def faulty(self, verb, *words, status=None):
        return self.report(*verb.split(), self.program, "--", *words, status=status)

    def stored(self):
        return json.loads((self.folder / "report.json").read_text())

    def stop_when_ready(self, command, number, **environment):
        """Returns the exit status, and the process that said it was ready."""
        ready = self.folder / "ready"
        ready.unlink(missing_ok=True)
        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              env=dict(os.environ, **environment)) as process:
            until(lambda: ready.exists() and ready.read_text())
            process.send_signal(number)
        return process.returncode, int(ready.read_text())

    def test_findings_count_in_a_child_and_before_an_exec(self):
        for mode in ("child", "orphan", "exec", "failed-exec"):
            for verb in ("run", "explore --schedules 2"):
                with self.subTest(mode=mode, verb=verb):
                    self.assertEqual(kinds(self.faulty(verb, "race", mode, status=66)), {"data-race"})
                    self.faulty(verb, "clean", mode, status=0)
            if mode != "orphan":
                self.shell(self.program, "race", mode, status=66)
                self.shell(self.program, "clean", mode, status=0)

    def test_a_crash_is_named_and_is_no_pass(self):
        self.assertIn("signal 6", self.faulty("run", "race", "abort", status=66)["unfinished"])
        self.assertIn("signal 6", self.faulty("run", "clean", "abort", status=-signal.SIGABRT)["refusal"])

    def test_a_signal_leaves_the_findings_and_no_pass(self):
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            for command in ([HEDDLE, "run", self.program, "--"], [self.program]):
                for words, found in ((["race", "hang"], {"data-race"}), (["clean", "kernel"], set())):
                    with self.subTest(number=number, command=command, words=words):
                        options = "--report report.json --max-steps 1000000000000000"
                        status, _ = self.stop_when_ready(command + words, number, HEDDLE_OPTIONS=options)
                        self.assertEqual((status, kinds(self.stored())), (-number, found))
                        self.assertIn(f"signal {number}", self.stored()["unfinished"])

    def test_a_killed_heddle_leaves_no_pass_no_worker_and_no_folder(self):
        scratch = self.folder / "scratch"
        scratch.mkdir()
        self.faulty("run", "clean", "nothing", status=0)
        command = [HEDDLE, "explore", "--jobs", "2", "--report", "report.json", SOURCE, "--", "clean", "rare-hang"]
        _, run = self.stop_when_ready(command, signal.SIGKILL, TMPDIR=str(scratch))
        self.assertIn("stopped before it could finish", self.stored()["refusal"])
        until(lambda: has_ended(run) and not any(scratch.iterdir()))

    def test_a_search_keeps_what_a_stuck_schedule_found_and_gives_its_token(self):
        self.assertEqual(kinds(self.faulty("explore --time-limit 2", "race", "hang", status=66)), {"data-race"})
        command = [HEDDLE, "explore", "--jobs", "2", "--report", "report.json", self.program, "--", "clean", "hang"]
        self.assertEqual(self.stop_when_ready(command, signal.SIGINT)[0], 125)
        token = self.stored()["refusal"].split("--replay ")[1].split()[0]
        self.stop_when_ready([HEDDLE, "run", "--replay", token, self.program, "--", "clean", "hang"], signal.SIGTERM)

    def test_a_closed_pipe_leaves_a_report(self):
        for start in ('"$0" run "$1" --', '"$1"'):
            self.shell("sh", "-c", start + " race print 2>&1 | head -1", HEDDLE, self.program,
                       HEDDLE_OPTIONS="--report report.json")
            self.assertEqual(kinds(self.stored()), {"data-race"})

    def test_the_programs_own_handlers_run(self):
        done = self.shell(self.program, "clean", "handlers", status=66)
        self.assertEqual(done.stdout, "default\nterminated\ncrashed\n")
        self.assertIn("only the device can reach", done.stderr)

    def test_no_old_pass_survives_bad_input(self):
        for words in ([self.write("bad.cu", "not CUDA")], ["--replay", "h4-00", self.program], ["--sms", 0, "absent"],
                      ["--suppress", "absent", self.program]):
            self.faulty("run", "clean", "nothing", status=0)
            self.assertTrue(self.report("run", "--junit", "junit.xml", *words, status=125)["refusal"])
            self.assertIn('errors="1"', (self.folder / "junit.xml").read_text())

    def test_a_report_replaces_no_source_and_no_input(self):
        for name, words in [("app.cu", ["app.cu"]), ("app.cu", []), ("known", ["--suppress", "known", "app.cu"])]:
            self.refused(["run", "--report", self.write(name, "kept"), *words], "would replace")
            self.assertEqual((self.folder / name).read_text(), "kept")

    def test_outcomes_are_exact_and_hold_no_host_address(self):
        for shard in (0, 1):
            self.heddle("explore", "--schedules", 60, "--shard", f"{shard}/2", "--report", f"{shard}.json",
                        self.program, "--", "clean", "bytes")
        outcomes = self.report("merge", "0.json", "1.json", status=0)["outcomes"]
        self.assertEqual({outcome["stdout_hex"] for outcome in outcomes}, {"80", "81", "82"})
        self.refused(["merge", "0.json"], "missing is 1/2")
        self.refused(["merge", "0.json", "1.json", "0.json"], "twice")
        alone = self.faulty("explore --schedules 20", "clean", "address")
        self.assertEqual([outcome["stdout"] for outcome in alone["outcomes"]], ["<host address> <host address>\n"])
        self.assertEqual(self.faulty("explore --schedules 20 --jobs 3", "clean", "address"), alone)

    def test_a_host_that_is_not_deterministic_is_named(self):
        report = self.faulty("explore --strategy exhaustive", "clean", "unsteady")
        self.assertFalse(report["complete"])
        self.assertIn("not deterministic", " ".join(report["notices"]))
        (self.folder / "ready").unlink()
        token = self.faulty("run", "clean", "once", status=66)["findings"][0]["replay"]
        self.assertIn("this run has none", self.faulty(f"run --replay {token}", "clean", "once", status=125)["refusal"])

    def test_limits_are_refused(self):
        self.assertIn("64 MiB", self.faulty("explore", "clean", "print", status=125)["refusal"])
        self.refused(["run", self.build("""\
            __global__ void k(int i) { char big[1 << 20]; big[i] = 1; printf("%d", big[0]); }
            int main() { k<<<1, 1>>>(0); }
            """)], "512 KiB")

    def test_a_users_folder_is_no_library(self):
        (self.folder / "sysroot/usr/include").mkdir(parents=True)
        finding = self.report("run", self.write("sysroot/usr/include/racy.cu", RACY), status=66)["findings"][0]
        self.assertEqual({location["line"] for location in finding["locations"]}, {3, 4})

    def test_accepting_a_race_does_not_hide_an_unset_read(self):
        program = self.build(RACY.replace("[0];", "[0] + 1;"))
        self.assertEqual(kinds(self.report("run", program)), {"data-race"})
        known = self.write("known", "data-race")
        self.assertEqual(kinds(self.report("run", "--suppress", known, program)), {"uninitialized-read"})

    def test_a_read_may_spare_an_atomic_and_decide_nothing_else(self):
        text = """\
            struct Box { int lower[2], upper[2]; };
            __device__ Box box = {{99, 99}, {}};
            __device__ int seen[64];
            __global__ void grow(int d) { const int x = threadIdx.x * 7 %% 64; %s }
            int main() { grow<<<1, 64>>>(1); }
            """
        for status, body in [(0, "if (x < box.lower[d]) atomicMin(&box.lower[d], x);"
                                 "if (box.upper[d] < x) atomicMax(&box.upper[d], x);"),
                             (66, "if (x > box.upper[d] - 1) atomicAdd(&box.upper[d], x);"),
                             (66, "if (x < box.lower[d]) atomicMax(&box.lower[d], x);"),
                             (66, "if (x < box.lower[d]) atomicMin(&box.lower[d], x - 5);"),
                             (66, "if (x < box.lower[d]) atomicMin(&box.lower[d], x), seen[x] = 1;")]:
            with self.subTest(body):
                self.heddle("run", self.write("grow.cu", text % body), status=status)


if __name__ == "__main__":
    unittest.main()
