"""check.py HEDDLE TABLE: runs each case of a table under heddle, and lists those that fall short."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import ledger


def shortfall(heddle: str, case: ledger.Case, recorded: dict[str, str], folder: Path) -> str:
    verdict = case.row.verdict
    options = ["--devices", "2"] if "devices" in verdict else []
    done = subprocess.run([heddle, "run", "--report", "report.json", *options, "./program", "--", str(case.number)],
                          cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode not in (0, 66):
        return f"exit {done.returncode}: {done.stderr.strip()[:200]}"
    found = {("" if one["severity"] == "error" else "warning:") + one["kind"]
             for one in json.loads((folder / "report.json").read_text())["findings"]}
    wanted = set() if case.mended else set(case.row.findings)
    if not wanted <= found or (found and (case.mended or "clean" in verdict)):
        return f"finds {sorted(found)}, and not {sorted(wanted)}"
    said = " ".join(done.stdout.split())
    claimed = [word[5:] for word in verdict if word.startswith("says:") and not case.mended]
    expected = " ".join(claimed * (len(case.row.subjects) if "$" in case.row.program else 1))
    if case.runs_on_gpu:
        if case.name not in recorded:
            return "no answer of a GPU's is recorded"
        # What a kernel leaves undefined, a GPU may let pass.
        is_open = not case.mended and ("undefined" in verdict or (wanted and case.row.table.startswith("ptx")))
        expected = expected if is_open else recorded[case.name]
    return f"says '{said}', and not '{expected}'" if expected and said != expected else ""


def main() -> None:
    heddle, table = sys.argv[1:]
    recorded = ledger.answers(table)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.cu").write_text(ledger.source(table))
        subprocess.run([heddle, "cc", "program.cu", *ledger.FLAGS, "-o", "program"], cwd=folder, check=True)
        results = [(case, shortfall(heddle, case, recorded, folder)) for case in ledger.cases(table)]
    short = [f"{table}.rules:{case.row.line}: {case.name}: {why}" for case, why in results if why]
    print(*short, f"{len(results) - len(short)} of {len(results)} hold", sep="\n")
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    main()
