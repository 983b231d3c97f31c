"""Seeded statements of PTX, in the forms that heddle's compiler knows."""
import itertools
import random
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TABLE = Path(__file__).resolve().parents[2] / "tools/compiler/syntax/forms.txt"
TYPE = re.compile(r"pred|(?:[bus]|b?f|tf)(\d+)(x2)?|e\dm\d(x2)?")
HEAD = ".version 8.7\n.target sm_90a\n.address_size 64\n"
REGISTERS = ".reg .pred x1_<9>; .reg .b16 x16_<9>; .reg .b32 x32_<9>; .reg .b64 x64_<9>; .reg .b128 x128_<9>;"


@dataclass
class Form:
    groups: list[str]
    operands: list[str]


@cache
def table() -> list[Form]:
    sets: dict[str, list[str]] = {}

    def expanded(text: str) -> list[str]:
        parts = re.split(r"\b([A-Z_]{3,})\b", text)
        return ["".join(one) for one in itertools.product(*(sets.get(part, [part]) for part in parts))]

    forms = []
    for line in TABLE.read_text().splitlines():
        if line.startswith("= "):
            _, name, body = line.split(" ", 2)
            sets[name] = [one for choice in body.split(" ; ") for one in expanded(choice)]
        elif line and not line.startswith("#"):
            for one in expanded(line):
                groups, operands, *_ = re.split(r" :(?= |$)", one)
                forms.append(Form(groups.split(), operands.split()))
    return forms


def bits_of(type_name: str) -> int:
    match = TYPE.fullmatch(type_name)
    assert match
    if type_name == "pred":
        return 1
    return max(16, int(match[1] or 8) * (2 if match[2] or match[3] else 1))


@dataclass
class Operand:
    text: str
    type: str = ""  # of a lone register
    is_result: bool = False


@dataclass
class Statement:
    words: list[str]
    operands: list[Operand]

    def __str__(self) -> str:
        return f"{'.'.join(self.words)} {', '.join(operand.text for operand in self.operands)};"


def operand_for(spec: str, words: list[str], place: int, dice: random.Random) -> Operand | None:
    spec, _, needs = spec.partition("/")
    if (needs and not set(needs.split("|")) & set(words)) or (spec.endswith("?") and dice.random() < 0.5):
        return None
    is_result, spec = spec.startswith(">"), spec.strip(">?|+")
    types = [word for word in words[1:] if TYPE.fullmatch(word)]
    if spec == "a":
        return Operand("[x64_0]")
    if spec == "_" or spec.endswith("|pred"):
        return Operand("_" if spec == "_" else "x32_1|x1_1")
    if spec.startswith("n"):
        return Operand(dice.choice(spec[2:].split("|") if "=" in spec else ["40"] if "%" in spec else ["0"]))
    if spec[0] in "vx":
        count = next((int(word[1:]) for word in words if re.fullmatch(spec[0] + r"\d", word)), 1)
        names = ", ".join(f"x{32 if spec == 'x' else bits_of(types[0])}_{i + 1}" for i in range(count))
        return Operand(names if count == 1 and spec != "x" else f"{{{names}}}")
    if spec in ("*", "packed"):
        spec = "0" if types else "u64"
    name = re.split("[<%]", spec)[0]
    name = types[int(name[-1])] if len(name) <= 2 else name
    name = name[0] + str(2 * bits_of(name)) if spec.startswith("w") else name
    return Operand(f"x{bits_of(name)}_{place + 1}", name, is_result)


def statement_of(form: Form, dice: random.Random) -> Statement:
    words = [dice.choice(group.strip("[]").split("|")) for group in form.groups
             if not group.startswith("[") or dice.random() < 0.5]
    operands = [operand_for(spec, words, place, dice) for place, spec in enumerate(form.operands)]
    return Statement(words, [operand for operand in operands if operand])
