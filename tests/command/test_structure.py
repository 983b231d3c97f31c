"""What the build promises of heddle's own structure, and that no inline PTX crashes its compiler."""
import json
import os
import random
import re
import shlex
import unittest

from harness import BUILD, ROOT, Case

API = (r"cu|nvrtc|nvJitLink|heddle_|__cuda|__nv_|__heddle_"
       r"|heddle::(run|explore|shrink|fail|varied|mark_\w+|name|Report::|operator<<|adapter::)")
STANDS_IN = (r"_[Ee]xit|f?exec|sigaction|signal|pthread_|sem_|sched_yield|\w*sleep|syscall|GOMP_|__kmpc_|omp_"
             r"|\w*alloc$|\w*memalign$|free$")


class Structure(Case):
    def test_the_library_exports_only_its_api_and_its_hooks(self):
        listing = self.shell("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols",
                             BUILD / "lib/libheddle.so").stdout.splitlines()
        self.assertIn("cudaMalloc", listing)
        self.assertEqual([name for name in listing if not re.match(f"{API}|{STANDS_IN}", name)], [])

    def test_a_layer_cannot_include_one_above_it(self):
        entries = json.loads((BUILD / "compile_commands.json").read_text())
        for layer, below, above in [("exec", "memory/memory.h", "schedule/plan.h"),
                                    ("units", "order/ordering.h", "check/checker.h"),
                                    ("ir", "abi/tables.h", "syntax/parse.h")]:
            words = shlex.split(next(entry["command"] for entry in entries if f"heddle_{layer}.dir" in entry["file"]))
            flags = [words[0], "-std=c++20", *(word for word in words if word.startswith("-I")), "-E", "-xc++", "-"]
            self.shell(*flags, stdin=f'#include "{below}"')
            self.assertIn("not found", self.shell(*flags, stdin=f'#include "{above}"', status=1).stderr)

    def test_damaged_ptx_is_translated_or_refused(self):
        cases = "".join(path.read_text() for path in sorted((ROOT / "tests/corpus/conformance").glob("*ptx*.cu")))
        statements = [re.sub(r"%(\d+)", lambda found: f"${int(found[1]) % 6}", text)
                      for text in re.findall(r'"([a-z{@][^"\\]*;[ }]*)"', cases)]
        self.assertGreater(len(statements), 100)
        pieces = sorted({piece for text in statements for piece in re.findall(r"\.?[\w$%]+|\S", text)})
        lower = BUILD / "lib/heddle/heddle-lower"
        for seed in range(int(os.environ.get("HEDDLE_PTX_ROUNDS", 10))):
            pick = random.Random(seed)
            module = {}
            for index in range(200):
                parts = re.findall(r"\.?[\w$%]+|\S| ", pick.choice(statements))
                for _ in range(pick.randrange(3)):
                    at = pick.randrange(len(parts) + 1)
                    parts[at:at + pick.randrange(2)] = [pick.choice(pieces)] * pick.randrange(2)
                kinds = pick.choice(["=r,=l,r,l,f,h", "=r,=r,r,r,r,r", "=r,=r,r,r,r,r"])
                result, given = ("{i32, i64}", "(i32 %a, ptr %p, float %x, i16 %h)") if "l" in kinds else \
                    ("{i32, i32}", "(i32 %a, i32 %b, i32 %c, i32 %d)")
                module[f"f{index}"] = (f"define {result} @f{index}{given} {{\n"
                                       f'  %r = call {result} asm sideeffect "{"".join(parts)}", "{kinds}"{given}\n'
                                       f"  ret {result} %r\n}}\n")
            # What ptxas rejects is an error. What heddle cannot simulate is left for when it is reached.
            for status in (1, 0):
                done = self.shell(lower, self.write(f"{seed}.ll", "".join(module.values())), "-o", "ptx.o",
                                  f"-heddle-library={lower.parent}", "-heddle-relocatable", "-heddle-debug",
                                  status=status)
                for name in re.findall(r"^(f\d+): error: ", done.stderr, re.M):
                    module.pop(name, None)
            self.assertGreater((self.folder / "ptx.o").stat().st_size, 10_000)


if __name__ == "__main__":
    unittest.main()
