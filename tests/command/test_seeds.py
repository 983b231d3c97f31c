"""Large launches under seeds and searches: they stay wide, and the schedule still shows their mistakes."""
import unittest

from harness import engines, find, kinds
from large import SHAPE, Large


class Seeds(Large):
    def test_a_schedule_varies_every_launch_that_it_could_change(self):
        program = self.build(SHAPE.replace("BODY", """\
            if (choice == 0) atomicAdd(&flag[tile[255 - t]], i);
            if (choice == 1) data[i] = atomicAdd(flag, 1);
            if (choice == 2) atomicAdd(reinterpret_cast<float*>(flag), 1.f / (i + 1));
            if (choice == 3) t % 2 == 0 ? atomicAdd(flag, i) : atomicXor(flag, i);
            if (choice == 4) data[i] = tile[t ^ 32] = tile[t] + 1;"""))
        for choice in range(5):
            outputs = set()
            for seed in ("1", "2"):
                report = self.report("run", "--show-engines", "--seed", seed, program, "--", choice)
                outputs.add(self.last.stdout)
                self.assertRegex(engines(report)["kernel"], r"^wide\.$" if choice != 4 else "^wide, but for")
            self.assertEqual(len(outputs), 1 if choice == 0 else 2)
        self.assertEqual(len(self.report("explore", "--schedules", "8", program, "--", 0, status=0)["outcomes"]), 1)
        token = find(self.report("explore", "--schedules", "3", program, "--", 4, status=66), "data-race")["replay"]
        self.assertEqual(kinds(self.report("run", "--replay", token, program, "--", 4, status=66)), {"data-race"})

    def test_seeds_find_mistakes_among_atomics_in_wide_code(self):
        """Each is right if blocks, warps and lanes run one after another. `choice` 0 mends it."""
        for name, body in {
            "blocks": "if (t == 0) choice ? atomicExch(flag, atomicAdd(flag, 0) + 1) : atomicAdd(flag, 1);",
            "warps": """int* own = flag + blockIdx.x;
                        if (t % 32 == 0) choice ? atomicExch(own, atomicAdd(own, 0) + 1) : atomicAdd(own, 1);""",
            "lanes": "if (t < 32) data[i] = atomicAdd(flag + blockIdx.x, 1) * choice;",
            "order of blocks": "if (t == 0) data[i] = atomicAdd(flag, 1) * choice;",
            "flags": """volatile int* own = flag;
                        if (t == 0) own[blockIdx.x] = 1;
                        int seen = 0;
                        while (t == 0 && (seen = own[(blockIdx.x + 1) % 256]) < 0) continue;
                        data[i] = seen * choice;""",
            "retries": """int seen = 0;
                          for (int old; t < 2 && (old = atomicCAS(flag, seen, seen + 1)) != seen; seen = old) {
                            if (choice != 0 && t == 0 && seen != 0) break;
                          }"""}.items():
            with self.subTest(name):
                program = self.build(SHAPE.replace("BODY", body))
                for choice in (0, 1):
                    outputs = {self.heddle("run", "--engine", "scalar", program, "--", choice).stdout}
                    for seed in range(1, 5):
                        report = self.report("run", "--show-engines", "--seed", seed, program, "--", choice, status=0)
                        self.assertEqual((engines(report), report["findings"]), ({"kernel": "wide."}, []))
                        outputs.add(self.last.stdout)
                        again = self.heddle("run", "--jobs", 3, "--seed", seed, program, "--", choice)
                        self.assertEqual(again.stdout, self.last.stdout)
                    self.assertEqual(len(outputs) == 1, choice == 0)

    def test_a_search_runs_atomics_wide_and_its_failure_replays_and_shrinks(self):
        program = self.build(SHAPE.replace("BODY", "if (t == 0) atomicExch(flag, atomicAdd(flag, 0) + 1);").replace(
            'printf("%d\\n", digest);', "return *flag != 256;"))
        wide = []
        for shard in ("1/2", "2/2"):
            report = self.report("explore", "--schedules", 12, "--shard", shard, program, status=66)
            token = find(report, "exit-status")["replay"]
            replayed = self.report("run", "--show-engines", "--replay", token, program)
            self.assertNotEqual(self.last.returncode, 0)
            wide += [token] if engines(replayed) == {"kernel": "wide."} else []
        self.assertIn("exit-status", kinds(self.report("shrink", "--replay", wide[0], program)))

    def test_a_few_blocks_run_as_threads_where_wide_code_cannot_vary_them(self):
        """Each is free of races, and right if nothing interrupts a block or splits a warp. `choice` 0 mends it."""
        bodies = {
            "a lock that is let go too early": """
                const auto take = [&] { while (atomicCAS(flag, 0, 1) != 0) continue; __threadfence(); };
                const auto give = [&] { __threadfence(), atomicExch(flag, 0); };
                if (t != 0) return;
                take();
                const int count = flag[1];
                if (choice != 0) give(), take();
                flag[1] = count + 1;
                give();""",
            "lanes that need not be together": "data[i] = __popc(choice != 0 ? __activemask() : ~0U);"}
        for name, body in bodies.items():
            with self.subTest(name):
                program = self.build(SHAPE.replace("BODY", body))
                for choice in (0, 1):
                    outputs = {self.heddle("run", program, "--", choice).stdout}
                    for seed in range(1, 7):
                        report = self.report("run", "--show-engines", "--seed", seed, program, "--", choice, status=0)
                        self.assertRegex(engines(report)["kernel"], "^wide, but for 4 of its 256 blocks")
                        outputs.add(self.last.stdout)
                    self.assertEqual(len(outputs) == 1, choice == 0)

    def test_blocks_that_wait_for_earlier_ones_stay_wide_and_a_search_still_finds_their_hang(self):
        program = self.build(SHAPE.replace("BODY", """\
            volatile int* own = flag;
            while (t == 0 && blockIdx.x != 0 && own[blockIdx.x - 1] == 0) continue;
            if (t == 0) own[blockIdx.x] = 1;"""))
        for seed in range(1, 5):
            self.assertEqual(engines(self.report("run", "--show-engines", "--seed", seed, program, status=0)),
                             {"kernel": "wide."})
        self.assertEqual(kinds(self.report("explore", "--schedules", "3", program, status=66)), {"livelock"})

    def test_a_race_that_needs_blocks_side_by_side_is_not_lost_when_they_run_in_turn(self):
        program = self.build(SHAPE.replace("BODY", """\
            if (t != 0) return;
            const int slot = atomicAdd(flag, 0);
            atomicExch(flag, slot + 1);
            data[slot * 256] = i;""").replace("tile[t] = data[i];", ""))
        self.heddle("run", program, status=0)
        for seed in (1, 2, 3):
            self.assertEqual(kinds(self.report("run", "--seed", seed, program, status=66)), {"data-race"})


if __name__ == "__main__":
    unittest.main()
