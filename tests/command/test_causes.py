"""One finding for one cause, help that is true, and the user's own names."""
import json
import unittest

from harness import RACY, ROOT, Case, find, kinds, lines

SOURCE = ROOT / "tests/command/causes.cu"


def at(comment):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith("// " + comment))


class Causes(Case):
    def test_each_small_bug(self):
        self.heddle("cc", SOURCE, "-o", "program")
        for check in (self.check_help, self.check_families, self.check_names, self.check_page):
            with self.subTest(check.__name__):
                check()

    def findings(self, name, *flags):
        return self.report("run", *flags, "program", "--", name)["findings"]

    def check_help(self):
        for name, said, unsaid in [
                ("skipped", [f"barrier at line {at('skipped barrier')} lies in a branch"], []),
                ("masked", [f"__syncwarp() at line {at('halves')} does not join"], []),
                ("in-branch", ["is reached by all threads", "end the branch"], ["before line"]),
                ("two-branches", ["different branches"], ["__syncthreads"]),
                ("no-fences", [f"__threadfence() before line {at('sets')}", f"before line {at('takes')}"], []),
                ("narrow", [f"fence at line {at('narrow release')} has block scope"], ["put a", "Also"]),
                ("late", [f"one at line {at('late release')} comes after both"], ["Also"]),
                ("unacquired", [f"__threadfence() before line {at('takes')}"], ["sets"]),
                ("leader", [f"put a __syncthreads() before line {at('leader')}"], ["__threadfence"]),
                ("plain-flag", ["make the flag an atomic"], ["__sync"]),
                ("late-wait", [f"wait at line {at('late wait')} covers only its own thread's"], []),
                ("other-stream", ["is for another stream"], []),
                ("early-event", ["recorded before that work was issued"], []),
                ("no-wait", ["nothing orders the two streams"], [])]:
            with self.subTest(name):
                (finding,) = self.findings(name)
                self.assertEqual([part for part in said if part not in finding["help"]], [], finding["help"])
                self.assertEqual([part for part in unsaid if part in finding["help"]], [], finding["help"])
        self.assertIn(at("early event"), [place["line"] for place in self.findings("early-event")[0]["related"]])

    def check_families(self):
        first, second = sorted(self.findings("two-barriers"), key=lines)
        self.assertEqual((len(first["pairs"]), "pairs" in second), (1, False))
        self.assertIn(f"__syncthreads() before line {at('first read')}", first["help"])
        self.assertIn(f"__syncthreads() before line {at('second read')}", second["help"])
        report = self.report("run", "program", "--", "bad-index")
        self.assertEqual([lines(one) for one in find(report, "data-race")["consequences"]], [[at("follows")]])
        self.assertEqual(lines(find(report, "out-of-bounds")), [at("stands alone")])
        self.assertIn("2 errors", self.last.stderr)
        (self.folder / "stored.json").write_text(json.dumps(report))
        self.assertEqual(self.report("merge", "stored.json")["findings"], report["findings"])
        # What is accepted explains nothing.
        alone = self.findings("bad-index", "--suppress", self.write("known", "data-race"))
        self.assertEqual(sorted(map(lines, alone)), [[at("follows")], [at("stands alone")]])

    def check_names(self):
        (whole,) = self.findings("unsigned")
        self.assertIn("`scene.bodies[1].inner.id`", whole["message"])
        self.assertEqual([place["value"] for place in whole["locations"]], ["4000000000", "4000000001"])
        half = self.findings("bf16")[0]
        self.assertIn("`scene.bodies[2].inner.weights[3]`", half["message"])
        self.assertEqual(sorted(place["value"] for place in half["locations"]), ["1.5", "2.5"])
        self.assertIn((at("shaped"), "launched here, with <<<(1, 2), 2, 16>>>"),
                      [(place["line"], place["label"]) for place in half["related"]])

    def check_page(self):
        self.heddle("run", "--html", "h.html", "program", "--", "leader", status=66)
        page = self.browse("h.html")
        self.assertEqual([f"block ({block}, 0, 0) of" in page for block in (0, 1, 2)], [True, True, False])
        self.heddle("run", "--html", "h.html", "program", "--", "no-wait", status=66)
        page = self.browse("h.html")
        self.assertRegex(page, r'<th>stream 1</th>.*<td class="mark">fill.*<th>stream 2</th><td class="mark">add')
        self.assertRegex(page, r"(?s)of <code>add\(.*of <code>fill\(")

    def test_a_cause_comes_before_what_its_values_lead_to(self):
        self.build("""\
            __global__ void scatter(const int* places, int* out) { out[places[threadIdx.x]] = threadIdx.x; }
            __global__ void count(int* total) { *total += 1; }
            __global__ void scale(const int* in, int* out) { *out = *in * 100; }
            __global__ void look(const int* at, int* table) { table[*at] = 0; }
            __global__ void other(int* table, int at) { table[at] = 0; }
            int main(int words, char**) {
              int *places, *total, *at, *table;
              cudaMallocManaged(&places, 16), cudaMalloc(&total, 4), cudaMalloc(&at, 4), cudaMalloc(&table, 16);
              for (int i = 0; i < 4; ++i) places[i] = i;
              if (words == 1) return scatter<<<1, 5>>>(places, table), 0;
              cudaMemset(total, 0, 4);
              count<<<2, 1>>>(total);
              scale<<<1, 1>>>(total, at);
              if (words == 3) cudaMemset(at, 1, 4);
              look<<<1, 1>>>(at, table);
              other<<<1, 1>>>(table, 4);
            }
            """)

        def families(*words):
            return sorted((one["kind"], lines(one)[0], [lines(under)[0] for under in one.get("consequences", [])])
                          for one in self.report("run", "program", "--", *words, status=66)["findings"])
        self.assertEqual(families(), [("out-of-bounds", 1, [1])])
        self.assertEqual(families("a"), [("data-race", 2, [4]), ("out-of-bounds", 5, [])])
        self.assertEqual(families("a", "filled anew"), [("data-race", 2, []), ("out-of-bounds", 4, []),
                                                        ("out-of-bounds", 5, [])])

    def test_a_small_input_does_not_make_the_help_a_warps_barrier(self):
        self.build(RACY.replace("<<<1, 64>>>", "<<<1, atoi(words[1])>>>").replace("main()", "main(int, char** words)")
                   .replace("3 - threadIdx.x / 16][0", "0][0"))
        finding = find(self.report("explore", "--vary", "n=1..64", "program", "--", "{n}", status=66), "data-race")
        self.assertEqual(finding["inputs"], {"n": "2"})
        self.assertTrue(finding["help"].startswith("put a __syncthreads() before line 4"), finding["help"])

    def test_a_warp_synchronous_reduction_is_one_finding(self):
        steps = "".join(f"s[t] += s[t + {distance}];\n" for distance in (16, 8, 4, 2, 1))
        text = ("__device__ int out; __global__ void k() { __shared__ volatile int s[64]; int t = threadIdx.x;\n"
                "s[t] = s[t + 32] = t; __syncwarp();\n%s if (t == 0) out = s[0]; }\nint main() { k<<<1, 32>>>(); }")
        (finding,) = self.report("run", self.write("k.cu", text % steps), status=66)["findings"]
        self.assertIn("lines 3 to 7 count on a warp's lanes running in step", finding["help"])
        mended = steps.replace("s[t] += ", "{ int v = s[t] + ")
        mended = mended.replace("];", "]; __syncwarp(); s[t] = v; __syncwarp(); }")
        self.heddle("run", "--strict", self.write("k.cu", text % mended))

    def test_a_template_librarys_frames_are_folded(self):
        for folder in ("app", "library"):
            (self.folder / folder).mkdir()
        self.write("library/each.h", """\
            namespace lib::detail {
            template <class Work, class Policy> struct ParallelForWithAPolicy { Work work; };
            template <int N> struct RangePolicyOfSomeExecutionSpace {};
            template <class Driver> __global__ void launchInLocalMemory(Driver driver) { driver.work(threadIdx.x); }
            template <int Depth, int N, class Work> void each(Work work) {
              if constexpr (Depth > 0) each<Depth - 1, N>(work);
              else launchInLocalMemory<<<1, 5>>>(
                  ParallelForWithAPolicy<Work, RangePolicyOfSomeExecutionSpace<N>>{work});
            }
            }
            """)
        self.write("app/main.cu", """\
            #include <each.h>
            __device__ int few[4];
            struct FillsTheFirstFewElementsOfAnArray { __device__ void operator()(int at) const { few[at] = 1; } };
            int main(int count, char**) {
              if (count > 1) lib::detail::each<0, 2>(FillsTheFirstFewElementsOfAnArray());
              if (count > 2) lib::detail::each<0, 3>(FillsTheFirstFewElementsOfAnArray());
              lib::detail::each<8, 1>(FillsTheFirstFewElementsOfAnArray());
            }
            """)
        text = self.heddle("run", "-I", "library", "app/main.cu", status=66).stderr
        self.assertRegex(text, r"in launchInLocalMemory<ParallelForWithAPolicy<FillsTheFirst\w+, ...>> #\w{4}\n")
        self.assertRegex(text, r"app/main.cu:7: launched here.*\n.*\n +8 calls further in, within .*each.h:7")
        self.assertNotIn("called from", text)

    def test_a_waiter_that_missed_phases_is_named(self):
        source = """\
            __global__ void rounds() {
              __shared__ unsigned long long word;
              const unsigned barrier = __cvta_generic_to_shared(&word);
              if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier));
              __syncwarp();
              for (int round = 0; round < 4; ++round) {
                if (threadIdx.x == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier));
                asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
                             ::"r"(barrier), "r"(round % 2));
                if (MENDED) __syncwarp();
              }
            }
            int main() { rounds<<<1, 2>>>(); }
            """
        report = self.report("explore", "--schedules", 50, self.build(source, "-DMENDED=0"))
        self.assertRegex(find(report, "livelock")["help"], r"thread 1 did not wait for \d phase")
        self.heddle("explore", "--schedules", 50, self.build(source, "-DMENDED=1"))

    def test_the_hang_stands_under_its_race(self):
        self.heddle("cc", ROOT / "scenarios/changed_flag.cu", "-o", "program")
        for strategy, count in (("random", 200), ("pct", 200), ("exhaustive", 60)):
            for warps in ("independent", "lockstep"):
                with self.subTest(strategy=strategy, warps=warps):
                    report = self.report("explore", "--strategy", strategy, "--warps", warps, "--schedules", count,
                                         "program")
                    (cause,) = [finding for finding in report["findings"] if not finding["cause"]]
                    self.assertEqual((cause["variable"], find(report, "livelock")["cause"]), ("changed", cause["id"]))
        self.assertIn("nothing orders line 49 before line 40 runs again", cause["help"])
        shrunk = self.report("shrink", "--replay", find(report, "livelock")["replay"], "program")
        self.assertLess(len(shrunk["shrunk"]), 100)
        wrong = next(n for n, step in enumerate(shrunk["story"]) if step.startswith("This is where it goes wrong"))
        self.assertIn("0 from shared `changed` at changed_flag.h:49", shrunk["story"][wrong - 1])
        self.assertEqual(kinds(self.report("run", "--seed", 12, "program")), {"data-race"})
        self.assertEqual(self.last.stderr.count("error["), 1)
        self.assertIn("    livelock: ", self.last.stderr)


if __name__ == "__main__":
    unittest.main()
