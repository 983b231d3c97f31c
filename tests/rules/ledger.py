"""Reads the tables of rules, and makes a program of each table. README.md has the format."""
import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
FLAGS = ["-std=c++17", "-arch=sm_90a", "--extended-lambda", "-w", "-cudart=shared", f"-I{HERE}",
         "-lcuda", "-lnvrtc", "-lnvJitLink", "-lcublas", "-lcublasLt", "-lcurand"]
MARKS = {"-", "clean", "unsafe", "undefined", "bare", "devices"}


def expand(word: str) -> list[str]:
    """As a shell expands braces."""
    match = re.search(r"\{([^{}]*)\}", word)
    if not match:
        return [word]
    return [name for part in match[1].split(",") for name in expand(word[:match.start()] + part + word[match.end():])]


@dataclass
class Row:
    table: str
    line: int
    section: str
    subjects: list[str]
    rule: str
    verdict: list[str]
    program: str

    @property
    def is_tested(self) -> bool:
        return self.verdict != ["untested"]

    @property
    def findings(self) -> list[str]:
        return [word for word in self.verdict if word not in MARKS and not word.startswith("says:")]

    def code(self, mended: bool) -> str:
        text = re.sub(r"#([^#]*)#([^#]*)#", r"\2" if mended else r"\1", self.program)
        if self.table.startswith("ptx"):
            shape = re.match(r"<<<(.*?)>>> ", text)
            text = f'=> runPtx(R"({text[shape.end() if shape else 0:]})", {{{shape[1] if shape else "1, 32"}}})'
        before, _, asked = text.rpartition("=>")
        fixture = "" if "bare" in self.verdict else "FIXTURE "
        once = f"{{ {fixture}{before}; say({{{asked}}}); }}"
        return " ".join(once.replace("$", name) for name in self.subjects) if "$" in text else once


@dataclass
class Case:
    number: int
    row: Row
    mended: bool

    @property
    def name(self) -> str:
        return ("mended: " if self.mended else "") + self.row.rule

    @property
    def runs_on_gpu(self) -> bool:
        return "devices" not in self.row.verdict and (self.mended or "unsafe" not in self.row.verdict)


def tables() -> list[str]:
    return sorted(path.stem for path in HERE.glob("*.rules"))


def rows(table: str) -> list[Row]:
    found, section = [], ""
    macros: dict[str, str] = {}
    for number, line in enumerate((HERE / f"{table}.rules").read_text().splitlines(), 1):
        if line.startswith("## "):
            section = line[3:]
        elif line and not line.startswith("# "):
            for name, body in macros.items():
                line = re.sub(rf"\b{name}\b(?:\[([^\]]*)\])?", lambda use: body.replace("?", use[1] or ""), line)
            if line.startswith("= "):
                _, name, macros[name] = line.split(" ", 2)
                continue
            subjects, rule, verdict, program = line.split(" | ", 3)
            names = [name for word in subjects.split() for name in expand(word)]
            found.append(Row(table, number, section, names, rule, verdict.split(), program))
    return found


def cases(table: str) -> list[Case]:
    pairs = [(row, mended) for row in rows(table) if row.is_tested for mended in {False, "#" in row.program}]
    return [Case(number, *pair) for number, pair in enumerate(pairs)]


def source(table: str) -> str:
    """Its one argument is the number of a case."""
    every = cases(table)
    functions = "".join(f'#line {case.row.line} "{table}.rules"\n'
                        f"void case{case.number}() {{ {case.row.code(case.mended)} }}\n" for case in every)
    names = ", ".join(f"case{case.number}" for case in every)
    return (f'#include "fixture.h"\n{functions}void (*cases[])() = {{{names}}};\n'
            "int main(int, char** words) { cases[std::atoi(words[1])](); }\n")


def answers(table: str) -> dict[str, str]:
    lines = (HERE / "answers" / f"{table}.txt").read_text().splitlines()
    return {name: answer for name, _, answer in (line.partition(" | ") for line in lines)}
