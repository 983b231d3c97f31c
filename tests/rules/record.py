"""On a machine with nvcc and an H100: record.py FOLDER [TABLE...] writes what the GPU answers to each safe case."""
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ledger


def build(table: str, folder: Path) -> None:
    (folder / f"{table}.cu").write_text(ledger.source(table))
    subprocess.run(["nvcc", f"{table}.cu", *ledger.FLAGS, "-o", table], cwd=folder, check=True)


def ask(case: ledger.Case, folder: Path) -> str:
    done = subprocess.run(["timeout", "60", folder / case.row.table, str(case.number)], cwd=folder, capture_output=True,
                          text=True, errors="replace")
    return f"{case.name} | {' '.join(done.stdout.split() + ([] if done.returncode == 0 else ['crashes']))}\n"


def main() -> None:
    tables = sys.argv[2:] or ledger.tables()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(12) as pool:
        folder = Path(name)
        list(pool.map(lambda table: build(table, folder), tables))
        for table in tables:
            safe = [case for case in ledger.cases(table) if case.runs_on_gpu]
            Path(sys.argv[1], f"{table}.txt").write_text("".join(pool.map(lambda case: ask(case, folder), safe)))


if __name__ == "__main__":
    main()
