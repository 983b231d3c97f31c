"""The tutorial and the page of kinds: each command must print what the page shows."""
import os
import re
import unittest
from pathlib import Path

from harness import BUILD, HEDDLE, ROOT, Case

TUTORIAL = (ROOT / "docs/tutorial.md").read_text().split("## The same in Python")


def blocks_of(text):
    return re.findall(r"^```(\w+)(?: (\S+))?\n(.*?)^```$", text, re.S | re.M)


class Manual(Case):
    path = str(Path(HEDDLE).parent)

    def follow(self, console):
        """A line of dots stands for any lines. Gives the last command."""
        for step in re.split(r"^\$ ", console, flags=re.M)[1:]:
            command, *shown = step.splitlines()
            done = self.shell("sh", "-c", f"exec 2>&1; {command}", status=None,
                              PATH=f"{self.path}:{os.environ['PATH']}", HEDDLE_DIR=str(BUILD))
            self.assertNotIn(done.returncode, [1, 2, 125, 127], done.stdout)
            printed = iter(done.stdout.splitlines())
            for line in shown:
                if line.strip() != "...":
                    self.assertIn(line, printed, f"{command}\n{done.stdout}")
        return command

    def follow_all(self, text):
        for language, name, block in blocks_of(text):
            if name:
                self.write(name, block)
            elif language == "console":
                self.follow(block)

    def test_the_tutorial(self):
        self.follow_all(TUTORIAL[0])
        self.assertIn("__syncthreads", (self.folder / "blur.cu").read_text())

    @unittest.skipUnless("HEDDLE_PYTHON" in os.environ, "it needs a Python with Triton")
    def test_the_tutorial_in_python(self):
        self.path += f":{Path(os.environ['HEDDLE_PYTHON']).parent}"
        self.follow_all(TUTORIAL[1])

    def test_each_kind_has_an_example_that_its_fix_ends(self):
        sections = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (ROOT / "docs/kinds.md").read_text(), re.S | re.M))
        self.assertEqual(set(sections), set(re.findall(r"^  (\S+) ", self.heddle("explain").stdout, re.M)))
        for kind, section in sections.items():
            with self.subTest(kind):
                (_, _, diff), (_, _, console) = blocks_of(section)
                broken, fixed = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign)
                                 for sign in "+-")
                self.write("example.cu", broken)
                command = self.follow(console)
                self.assertIn(f"[{kind}]", self.heddle("explain", kind).stdout)
                self.write("example.cu", fixed)
                self.assertEqual(self.report(*command.split()[1:], status=0)["findings"], [])
        self.refused(["explain", "race"], "'race' is not a kind of finding")


if __name__ == "__main__":
    unittest.main()
