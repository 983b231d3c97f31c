import json
import signal
import subprocess
import unittest

from harness import HEDDLE, RACY, ROOT, Case, find, kinds


def with_fields_of(old, new):
    """Leaves out the fields that later releases have added."""
    if isinstance(old, dict):
        return {key: with_fields_of(old[key], new[key]) for key in old}
    return [with_fields_of(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


class Search(Case):
    def test_a_seed_repeats_exactly(self):
        program = self.build_case("classic_changed_flag")
        runs = {(json.dumps(self.report("run", "--seed", 7, program)), self.last.stdout) for _ in range(20)}
        self.assertEqual(len(runs), 1)

    def test_jobs_and_shards_do_not_change_the_result(self):
        program = self.build_case("order_check_then_act")
        for strategy in ("random", "pct", "exhaustive"):
            search = ["--strategy", strategy, "--schedules", 100]
            whole = self.report("explore", *search, program, status=66)
            self.assertEqual(self.report("explore", *search, "--jobs", 3, program), whole)
            self.shell("parallel", "--will-cite", "-q", HEDDLE, "explore", *search, "--shard", "{}/3",
                       "--report", "{}.json", program, ":::", 1, 2, 3, status=None)
            self.assertEqual(self.report("merge", "2.json", "1.json", "3.json", status=66), whole)

    def test_it_says_how_much_it_covered(self):
        search = ["--strategy", "exhaustive", self.build_case("litmus_lost_update")]
        for flags, coverage, outcomes in [([], "complete", 3), (["--preemptions", 0], "bounded", 1),
                                          (["--schedules", 1], "cut-short", 1)]:
            report = self.report("explore", *flags, *search)
            self.assertEqual((report["coverage"], len(report["outcomes"])), (coverage, outcomes))
            self.assertEqual(report["complete"], coverage == "complete")

    def test_a_limit_or_an_interrupt_still_writes_the_report(self):
        endless = ["--schedules", "1000000000", self.build(RACY)]
        self.assertEqual(self.report("explore", "--time-limit", 0.2, *endless)["coverage"], "cut-short")
        self.assertEqual(self.report("explore", "--fail-fast", *endless, status=66)["schedules"], 1)
        stopper = self.build("#include <csignal>\n#include <unistd.h>\nint main() { kill(getppid(), %d); pause(); }"
                             % signal.SIGINT, name="stopper")
        subprocess.run([HEDDLE, "explore", "--report", "int.json", stopper], cwd=self.folder, stdin=subprocess.DEVNULL)
        self.assertEqual(json.loads((self.folder / "int.json").read_text())["coverage"], "cut-short")

    def test_every_run_gets_the_input(self):
        program = self.build('int main() { int n = 0; scanf("%d", &n); printf("%d", n); }')
        outcomes = self.report("explore", "--schedules", 5, program, stdin="42\n")["outcomes"]
        self.assertEqual([(outcome["stdout"], outcome["count"]) for outcome in outcomes], [("42", 5)])

    def test_no_run_sees_what_an_earlier_one_did(self):
        program = self.build("""\
            #include <fcntl.h>
            #include <sys/mman.h>
            #include <unistd.h>
            #include <cfenv>
            #include <cstdio>
            #include <vector>
            __global__ void last(int* winner) { atomicExch(winner, threadIdx.x / 32); }
            int visits;
            thread_local int own;
            int main() {
              int *winner, *other, host;
              std::vector<int> early(1 << 16, 1);
              cudaMallocManaged(&winner, 4), cudaMallocManaged(&other, 1 << 16);
              other[5000] = 7;
              last<<<1, 128>>>(winner);
              cudaDeviceSynchronize();
              char* fresh = (char*)mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
              int* zeros = (int*)calloc(30000, 4);
              printf("%d %d %d %d %d %d %c %d ", ++visits, ++own, ++early[9], ++fresh[5000], ++zeros[29000],
                     other[5000]++, getchar(), fegetround() == FE_TONEAREST);
              fesetround(FE_UPWARD), cudaFree(other), early = std::vector<int>(), munmap(fresh, 4096);
              printf("%d\\n", host = *winner), fflush(stdout);
              if (host == 1) printf("%d\\n", open("/dev/null", O_RDONLY) < 20);
              return host == 2 ? *(volatile char*)fresh : 0;
            }
            """)
        report = self.report("explore", "--schedules", "150", program, stdin="xyz", status=66)
        start = "1 1 2 1 1 7 x 1 "
        self.assertEqual({(outcome["stdout"], outcome["exit"]) for outcome in report["outcomes"]},
                         {(start + "0\n", 0), (start + "1\n1\n", 0), (start + "2\n", 139), (start + "3\n", 0)})
        self.assertEqual(sum(outcome["count"] for outcome in report["outcomes"]), 150)

    def test_a_hang_shrinks_to_a_short_story(self):
        program = self.build_case("classic_changed_flag")
        token = find(self.report("explore", program), "livelock")["replay"]
        shrunk = self.report("shrink", "--replay", token, program, status=66)
        self.assertLessEqual(shrunk["preemptions"], 3)
        self.assertIn("writes 0 to shared `changed`", " ".join(shrunk["story"]))
        self.assertIn("livelock", kinds(self.report("run", "--replay", shrunk["shrunk"], program)))

    def test_a_wrong_token_is_refused(self):
        program = self.build(RACY)
        token = self.report("run", "--seed", 3, program)["findings"][0]["replay"]
        for at in range(3, len(token)):
            damaged = token[:at] + ("1" if token[at] == "0" else "0") + token[at + 1:]
            self.refused(["run", "--replay", damaged, program], "damaged")
        self.refused(["run", "--replay", "h6" + token[2:], program], "version 6")
        self.refused(["run", "--replay", token, program, "--", "x"], "other arguments")
        self.heddle("run", "--replay", token, "./program.cu", status=66)
        self.heddle("run", "--replay", token, self.build("// A comment.\n" + RACY, "-O2", name="other"), status=66)
        self.refused(["run", "--replay", token, self.build(RACY.replace("1, 64", "1, 32"))], "before it changed")
        self.write("size.h", "#define SIZE 64")
        source = '#include "size.h"\n' + RACY.replace("1, 64", "1, SIZE")
        token = self.report("run", self.build(source))["findings"][0]["replay"]
        self.write("size.h", "#define SIZE 32")
        self.refused(["run", "--replay", token, self.build(source)], "before it changed")

    def test_what_each_version_stored_still_opens(self):
        samples = ROOT / "tests/formats"
        stored = json.loads((samples / "report-1.json").read_text())
        merged = self.report("merge", samples / "report-1.json", status=66)
        self.assertEqual(with_fields_of(stored, merged), stored)
        for program, lists in [("tickets", "tokens-*.txt"), ("large", "large-tokens.txt")]:
            self.heddle("cc", samples / f"{program}.cu", "-o", program)
            for line in "".join(path.read_text() for path in samples.glob(lists)).splitlines():
                token, output = line.split(" ", 1)
                self.assertEqual(self.heddle("run", "--replay", token, program, status=None).stdout.strip(), output)
        self.heddle("run", "--suppress", samples / "suppressions-1.txt", self.build(RACY))


if __name__ == "__main__":
    unittest.main()
