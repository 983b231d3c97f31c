import json
import unittest
from xml.etree import ElementTree

from harness import RACY, Case, find, kinds, lines

TWO_RACES = """\
    __device__ int flag, sink[64];
    __global__ void k() {
      if (threadIdx.x == 0) sink[0] = flag;
      if (threadIdx.x < 8) sink[8 + threadIdx.x] = flag;  %s
      if (threadIdx.x == 9) flag = 1;  %s
    }
    int main() { k<<<1, 32>>>(); }
    """


class Reports(Case):
    def test_a_race_names_its_element_and_its_fix(self):
        finding = find(self.report("run", self.build(RACY), status=66), "data-race")
        self.assertRegex(finding["message"], r"shared `tile\[[23]\]\[0\]`")
        self.assertEqual(lines(finding), [3, 4])
        self.assertIn("__syncthreads()", finding["help"])
        finding = find(self.report("run", self.build_case("classic_swap_sector")), "data-race")
        self.assertIn("no __syncthreads() can", finding["help"])
        self.assertEqual(finding["related"][0]["label"], "allocated here")

    def test_a_program_runs_by_itself_with_options_from_the_environment(self):
        self.shell("./" + self.build(RACY), status=66, HEDDLE_OPTIONS="--seed 2 --report 'a b.json'")
        self.assertEqual(kinds(json.loads((self.folder / "a b.json").read_text())), {"data-race"})
        self.shell("./program", status=125, HEDDLE_OPTIONS="--nonsense")

    def test_advice(self):
        advised = self.report("run", "--advise", self.build_case("classic_swap_sector", "-DFIXED"), status=0)
        self.assertEqual(lines(find(advised, "needless-barrier")), [12])
        self.assertEqual(find(advised, "unshared-memory")["variable"], "local")
        tiled = self.build_case("classic_tile_loop", "-DFIXED")
        self.assertEqual(self.report("run", "--advise", tiled)["findings"], [])
        doubled = RACY.replace("      data[", "__syncthreads();\n__syncthreads();\ndata[")
        self.assertEqual(len(self.report("run", "--advise", self.build(doubled), status=0)["findings"]), 1)

    def test_accepting_one_race_does_not_hide_another(self):
        (self.folder / "known").write_bytes(
            b"\xef\xbb\xbf\r\n  data-race  file=program.cu:4 file = program.cu:5 \r\n\rassert # old\r\n")
        from_file = self.report("run", "--suppress", "known", self.build(TWO_RACES % ("", "")), status=66)
        self.assertIn("known:4: unused suppression: assert", self.last.stderr)
        in_source = self.report("run", self.build(TWO_RACES % (("// heddle: accept data-race",) * 2)), status=66)
        for report in (from_file, in_source):
            self.assertEqual([lines(finding) for finding in report["findings"]], [[3, 5]])
            self.assertEqual([lines(finding) for finding in report["accepted"]], [[4, 5]])
        self.refused(["run", "--suppress", self.write("bad", "\ndata-race\ndata-race kernal=k"), "program"], "bad:3:")

    def test_users_text_stays_text_in_every_format(self):
        hostile = "<b id=evil>&]]>\x1b"
        program = self.build(RACY.replace("= threadIdx.x;", "= threadIdx.x;  // " + hostile), name="a<&>b")
        done = self.heddle("run", "--sarif", "s", "--junit", "j", "--html", "h.html", program, status=66)
        self.assertNotIn("\x1b", done.stderr)
        self.assertIn(hostile[:-1], ElementTree.parse(self.folder / "j").find(".//failure").text)
        result = json.loads((self.folder / "s").read_text())["runs"][0]["results"][0]
        self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%3C%26%3Eb.cu")
        page = self.browse("h.html")
        self.assertIn("&lt;b id=evil&gt;", page)
        self.assertNotIn('id="evil"', page)

    def test_the_page_shows_a_warp_out_of_step(self):
        self.heddle("explore", "--html", "h.html", self.build_case("classic_changed_flag"), status=66)
        hang = self.browse("h.html").split("may follow [livelock]")[1].split("</details>")[0]
        self.assertEqual(hang.count('<td class="falls"'), 1)
        self.assertRegex(hang, r"First out of step:</b> [^,]*warp \d at line \d+, while")

    def test_the_help_fits_the_farthest_pair(self):
        source = RACY.replace("tile[3 - threadIdx.x / 16][0]", "tile[0][0]")
        for threads, suggests_syncwarp in [(32, True), (64, False)]:
            program = self.build(source.replace("1, 64", f"1, {threads}"))
            self.assertEqual("__syncwarp" in find(self.report("run", program), "data-race")["help"], suggests_syncwarp)

    def test_both_accesses_have_their_call_stacks(self):
        self.write("slot.cu", "__device__ int slot;\n__device__ void put(int x) { slot = x; }\n"
                              "__device__ int get() { return slot; }")
        self.write("main.cu", """\
            __device__ void put(int);
            __device__ int get();
            __global__ void k() {
              if (threadIdx.x == 0) put(1);
              if (threadIdx.x == 1) get();
            }
            int main() { k<<<1, 2>>>(); }
            """)
        self.heddle("cc", "-rdc=true", "slot.cu", "main.cu", "-o", "program")
        locations = find(self.report("run", "program", status=66), "data-race")["locations"]
        self.assertEqual([(at["line"], at["callers"][0]["line"]) for at in locations], [(2, 4), (3, 5)])

    def test_host_and_device_lines_spell_a_file_alike(self):
        (self.folder / "sub").mkdir()
        for name in ("program", "sub/program"):
            race = find(self.report("run", self.build(RACY, name=name), status=66), "data-race")
            self.assertEqual({at["file"] for at in race["locations"] + race["related"]}, {name + ".cu"})
            known = self.write("known", f'data-race file="{self.folder}/{name}.cu"')
            self.heddle("run", "--suppress", known, name)

    def test_a_host_function_with_a_huge_name_is_cut_short(self):
        source = """\
            #include <utility>
            __global__ void k(int* to) { *to = 1; }
            __attribute__((noinline)) void launch() { k<<<1, 1>>>(nullptr); }
            template <class T> __attribute__((noinline)) void deep(T) { launch(), cudaDeviceSynchronize(); }
            int main() { deep(std::make_index_sequence<500>()); }
            """
        launch = self.report("run", self.build(source), status=66)["findings"][0]["related"][-1]
        self.assertRegex(launch["callers"][0]["function"], "^.{0,20}deep.{0,116}$")

    def test_gdb_stops_in_the_guilty_thread(self):
        source = RACY.replace("      mirror<<<", "      cudaMemset(data, 1, 256);\n      mirror<<<")
        done = self.heddle("run", "--gdb", self.write("racy.cu", source), status=None,
                           stdin="frame\nprint data\nprint threadIdx\nprint tile[1][2]\nprint data[40]\n")
        self.assertRegex(done.stdout, r"mirror \(.*\s+at racy.cu:3")
        for shown in ("$1 = (int *) 0x", "$2 = {x = 32, y = 0, z = 0}", "$3 = 18", f"$4 = {0x01010101}"):
            self.assertIn(shown, done.stdout)


if __name__ == "__main__":
    unittest.main()
