import json
import os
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
            b"\xef\xbb\xbf\r\n  data-race  file=program.cu:4 file = program.cu:5 \r\n\r\nassert # old\r\n")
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
        hang = self.browse("h.html").split("error[livelock]")[1].split("</details>")[0]
        self.assertIn('<td class="astray">', hang)

    def test_gdb_stops_in_the_guilty_thread(self):
        done = self.heddle("run", "--gdb", self.write("racy.cu", RACY), stdin="frame\nprint data\n", status=None)
        self.assertRegex(done.stdout, r"mirror \(.*\s+at racy.cu:3")
        self.assertIn("$1 = (int *) 0x", done.stdout)

    def browse(self, page):
        quiet = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", f"--user-data-dir={self.folder}/profile"]
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        return self.shell("chromium", *quiet, *sandbox, "--dump-dom", (self.folder / page).as_uri()).stdout


if __name__ == "__main__":
    unittest.main()
