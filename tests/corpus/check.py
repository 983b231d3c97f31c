#!/usr/bin/env python3
"""Checks one case of the corpus through heddle's command line. README.md says what must hold."""
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Report = dict[str, Any]
SCHEDULES: list[list[str]] = [[], ["--seed", "1"], ["--seed", "2"]]


def require(condition: object, message: str) -> None:
    if not condition:
        sys.exit(message)


def errors(report: Report, kinds: str = "") -> list[Report]:
    return [f for f in report["findings"] if f["severity"] == "error" and (not kinds or f["kind"] in kinds.split("|"))]


def cited(report: Report) -> set[tuple[object, ...]]:
    return {(f["kind"], f["severity"], *sorted(at["line"] for at in f["locations"])) for f in report["findings"]}


class Case:
    def __init__(self, heddle: str, source: Path, folder: Path) -> None:
        self.heddle, self.source, self.folder = heddle, source, folder
        self.text = source.read_text()
        self.says: dict[str, str] = dict(re.findall(r"^// ([a-z-]+): (.*)$", self.text, re.M))
        self.runs: dict[tuple[str, ...], tuple[str, Report]] = {}

    def build(self, *flags: str, source: Path | None = None) -> str:
        program = str(self.folder / ("helped" if source else "fixed" if flags else "program"))
        helpers = f"-I{Path(__file__).parent}"
        own = self.says.get("build", "").split()
        subprocess.run([self.heddle, "cc", helpers, *flags, source or self.source, *own, "-o", program], check=True)
        return program

    def simulate(self, verb: str, program: str, *flags: str) -> tuple[str, Report]:
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        options = [] if "--replay" in flags else self.says.get("options", "").split()
        done = subprocess.run([self.heddle, verb, "--report", path, *options, *flags, program],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        report = json.loads(path.read_text())
        require((done.returncode == 66) == bool(errors(report)), f"exit {done.returncode} disagrees with the report")
        return done.stdout, report

    def run_once(self, program: str, *flags: str) -> tuple[str, Report]:
        key = (program, *flags)
        if key not in self.runs:
            self.runs[key] = self.simulate("run", program, *flags)
        return self.runs[key]

    def compare_checks(self, program: str) -> None:
        """The wide check, the inlined one, and the full one, which also pauses, packs and restarts time often."""
        if "--memory-model" not in self.says.get("options", ""):
            usual, wide = self.run_once(program), self.run_once(program, "--engine", "always-wide", "--stress", "16")
            require(cited(usual[1]) == cited(wide[1]), f"the engines find {cited(usual[1])} and {cited(wide[1])}")
            require(usual[0] == wide[0], "the wide engine changes the output")
        for flags in SCHEDULES[:2]:
            inlined, full = self.run_once(program, *flags), self.run_once(program, *flags, "--stress", "15")
            require(inlined[0] == full[0], f"with {flags} the full check changes the output")
            first, second = cited(inlined[1]), cited(full[1])
            require(first == second, f"with {flags} it finds {first} and {second}")
            if inlined[1]["repeats"] != 0:
                every = self.run_once(program, *flags, "--run-repeats")
                require(every == (inlined[0], dict(inlined[1], repeats=0)), "skipping a repeat changes the run")

    def clean(self, program: str, expected: str, *flags: str) -> None:
        output, report = self.run_once(program, *flags)
        allowed = self.says.get("allow", "").split("|")
        require(all(f["kind"] in allowed for f in errors(report)), f"false alarm with {flags}")
        require(all(f["kind"] != self.says.get("warns") for f in report["findings"]), f"false warning with {flags}")
        require(output == expected, f"with {flags} it prints\n{output}and not\n{expected}")

    def finds(self, verb: str, program: str, kinds: str, *flags: str) -> list[Report]:
        report = (self.run_once(program, *flags) if verb == "run" else self.simulate(verb, program, *flags))[1]
        found = errors(report, kinds)
        require(found, f"{verb} with {flags} finds no {kinds}")
        return found

    def follow_help(self, report: Report) -> None:
        """Puts in each statement that a help names, where it says. Other help is followed by the case's own fix."""
        lines = self.text.splitlines(keepends=True)
        helped = []
        for finding in (one for one in errors(report) if not one["cause"]):
            for remedy in finding["remedies"]:
                line, name = remedy["line"], re.sub(r'^asm volatile\("|;.*', "", remedy["change"])
                said = re.search(rf"put a {re.escape(name)} before (?:line |\S+:){line}\b(?:, and a (\S+) after that)?",
                                 finding["help"])
                if said and not remedy["after"] and Path(remedy["file"]).name == self.source.name:
                    helped.append(finding)
                    lines[line - 1] = f"{remedy['change']} {said[1] or ''};\n#line {line}\n{lines[line - 1]}"
        if helped:
            patched = self.folder / self.source.name
            patched.write_text("".join(lines))
            after = self.simulate("run", self.build("-include", "cooperative_groups.h", "-include", "cuda_pipeline.h",
                                                    source=patched))[1]
            left = cited({"findings": errors(after)}) - (cited(report) - cited({"findings": helped}))
            require(not {one for one in left if one[0] != "exit-status"}, f"following the help leaves {left}")

    def conformance(self) -> None:
        program = self.build()
        self.compare_checks(program)
        for flags in SCHEDULES:
            self.clean(program, self.source.with_suffix(".out").read_text(), *flags)

    def bug(self) -> None:
        program = self.build()
        marked = {n for n, line in enumerate(self.text.splitlines(), 1) if "// <- here" in line}
        for flags in SCHEDULES[:2] if self.says.get("expect", "clean") != "clean" else []:
            found = self.finds("run", program, self.says["expect"], *flags)
            lines = {at["line"] for f in found for at in f["locations"]}
            require(lines & marked, f"it cites lines {lines}, and none of {marked}")
            count = len(errors(self.run_once(program, *flags)[1]))
            require(count <= int(self.says.get("errors", count)), f"{count} errors for one cause")
        if "warns" in self.says:
            seen = cited(self.simulate("run", program)[1])
            require(any(one[:2] == (self.says["warns"], "warning") and marked & set(one[2:]) for one in seen),
                    f"it finds only {seen}")
        self.compare_checks(program)
        self.follow_help(self.run_once(program)[1])
        correct = self.build("-DFIXED") if re.search(r"(BUG|FIX)\(", self.text) else program
        for flags in SCHEDULES:
            self.clean(correct, "ok\n", *flags)
        if "explore" in self.says:
            first = self.finds("explore", program, self.says["explore"], "--schedules", "300")[0]
            again = [self.simulate("run", program, "--replay", first["replay"]) for _ in range(2)]
            require(errors(again[0][1], first["kind"]) and again[0] == again[1], "the token does not repeat the run")
            require(not errors(self.simulate("explore", correct, "--schedules", "100")[1]), "false alarm in a search")
        if self.says.get("lockstep") == "clean":
            self.clean(program, "ok\n", "--warps", "lockstep")
        elif "lockstep" in self.says:
            self.finds("run", program, self.says["lockstep"], "--warps", "lockstep")

    def litmus(self) -> None:
        flags = self.says.get("flags", "").split()
        report = self.simulate("explore", self.build(), "--strategy", "exhaustive", *flags)[1]
        require(report["complete"], "the search is not complete")
        require(len({o["stdout"] for o in report["outcomes"]}) == int(self.says["outcomes"]), "wrong count of outcomes")
        require(report["schedules"] <= int(self.says["at-most"]), f"it took {report['schedules']} schedules")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        case = Case(sys.argv[1], Path(sys.argv[2]), Path(folder))
        if case.source.with_suffix(".out").exists():
            case.conformance()
        elif "outcomes" in case.says:
            case.litmus()
        else:
            case.bug()


if __name__ == "__main__":
    main()
