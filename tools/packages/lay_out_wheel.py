"""Lays out a wheel from a conda environment that has heddle, with as much of its compiler as heddle runs.

Usage: lay_out_wheel.py ENVIRONMENT FOLDER. `python -m wheel pack FOLDER` does the rest.
"""
import fnmatch
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = "heddle_prefix"
# Of the other packages, besides the libraries that these load.
WANTED = ["bin/clang", "bin/clang++", "bin/clang-[0-9][0-9]", "bin/*.cfg", "bin/ld.lld", "bin/lld", "include/omp.h",
          "lib/clang/*/include/*", "lib/gcc/*/include/*", "lib/gcc/*.o", "lib/gcc/*/libgcc*", "lib/gcc/*/libstdc++.so",
          "lib/libgcc_s.so*", "lib/libstdc++.so*", "lib/libomp.so", "*/sysroot/usr/include/*", "*/sysroot/*.o",
          "*/sysroot/*/ld-linux*", *(f"*/sysroot/*/lib{name}.*" for name in
                                     ("c", "c_nonshared", "m", "mvec", "pthread", "dl", "rt"))]


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def chosen(environment: Path) -> set[Path]:
    files = set()
    for record in environment.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        files |= {environment / name for name in package["files"] if package["name"] == "heddle"
                  or any(fnmatch.fnmatch(name, pattern) for pattern in WANTED)}
    programs = [path for path in files if path.is_file() and is_elf(path) and "sysroot" not in path.parts]
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    loaded = {Path(os.path.normpath(path)) for path in re.findall(r"=> (\S+)", listing)}
    return files | {path for path in loaded if path.is_relative_to(environment)}


def copy(path: Path, to: Path, files: set[Path]) -> None:
    """A wheel has no links. One that leads to a large file becomes a script, for the shell or for the linker."""
    to.parent.mkdir(parents=True, exist_ok=True)
    target = path.resolve()
    way = os.path.relpath(target, path.parent)
    if path.is_dir():
        shutil.copytree(path, to, dirs_exist_ok=True)
    elif target == path or target not in files or not is_elf(target) or ".so." in path.name:
        shutil.copy(path, to)
    elif path.suffix == ".so":
        to.write_text(f"INPUT({way})\n")
    else:
        to.write_text(f'#!/bin/bash\nexec -a "$0" "${{0%/*}}"/{shlex.quote(way)} "$@"\n')
        to.chmod(0o755)


def main() -> None:
    environment, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    files = chosen(environment)
    for path in sorted(files):
        if path.exists():
            copy(path, folder / PREFIX / path.relative_to(environment), files)
    # The sysroot names its folders in several ways, by links.
    for path in environment.glob("*/sysroot/**/lib*"):
        if path.is_symlink() and path.is_dir():
            shutil.copytree(folder / PREFIX / path.resolve().relative_to(environment),
                            folder / PREFIX / path.relative_to(environment), dirs_exist_ok=True)
    site = Path(PREFIX, "lib/heddle/python")
    (folder / "heddle.pth").write_text(f"{site}\n")
    record = Path(shutil.move(next((folder / site).glob("*.dist-info")), folder))
    shutil.copy(environment / "share/doc/heddle/LICENSE", record)
    (record / "WHEEL").write_text("Wheel-Version: 1.0\nGenerator: heddle\nRoot-Is-Purelib: false\n"
                                  f"Tag: py3-none-manylinux_2_34_{platform.machine()}\n")


if __name__ == "__main__":
    main()
