"""Seeded kernels of one instruction each, on edge operands."""
import random
import re
import struct

import forms

THREADS = 64
OPCODES = set("""add addc sub subc mul mad madc mul24 mad24 sad div rem min max abs neg popc clz bfind brev bfe bfi
    szext bmsk dp4a dp2a and or xor not cnot lop3 shf shl shr prmt vabsdiff4 testp copysign fma rcp sqrt rsqrt sin cos
    lg2 ex2 tanh setp set selp slct cvt atom""".split())
REALS = [0.0, 0.5, 1.0, 1.5, 2.5, 3.0, 127.5, 255.5, 448.0, 465.0, 1 / 3, 32767.5, 57344.0, 65504.0, 65520.0, 2.0**-9,
         2.0**-14, 2.0**-24, 2.0**-25, 2.0**24 + 2, 2.0**31, 2.0**32, 2.0**63, 2.0**64, 2.0**-126, 2.0**126, 2.0**127]
EXPONENTS = {"f16": 5, "bf16": 8, "f32": 8, "f64": 11}


def edge(name: str, dice: random.Random) -> int:
    if name.endswith("16x2"):
        return edge(name[:-2], dice) << 16 | edge(name[:-2], dice)
    bits = forms.bits_of(name)
    choice = dice.randrange(4)
    if name not in EXPONENTS:
        near = [dice.getrandbits(bits), dice.randrange(-4, 70), 1 << dice.randrange(bits), 1 << bits - 1][choice]
        return (near - dice.randrange(2)) % (1 << bits)
    fraction = bits - 1 - EXPONENTS[name]
    infinity = (1 << bits - 1) - (1 << fraction)
    if choice == 0:
        size = dice.choice([0, 1, 1 << fraction - 1, (1 << fraction) - 1, 1 << fraction, infinity - 1, infinity,
                            infinity + 1, (1 << bits - 1) - 1])
    elif choice == 1:
        size = dice.getrandbits(bits - 1)
    else:
        code, real = {"f16": "e", "f64": "d"}.get(name, "f"), dice.choice(REALS)
        size = int.from_bytes(struct.pack(code, min(real, 65504) if name == "f16" else real), "little")
        size = max(0, (size >> 16 if name == "bf16" else size) + dice.choice([0, 0, 1, -1]))
    return dice.getrandbits(1) << bits - 1 | size


def statement(seed: int) -> forms.Statement:
    dice = random.Random(seed)
    while True:
        made = forms.statement_of(dice.choice(forms.table()), dice)
        words = set(made.words)
        left_out = {"atom": {"b128", "v2", "v4", "v8", "shared::cluster"}, "lop3": {"and", "or"},
                    "fma": {"oob", "rz", "rm", "rp"} if words & {"bf16", "bf16x2"} else {"oob"},
                    "vabsdiff4": set() if "add" in words else words, "cvt": {"s8", "u8"} if "bf16" in words else set()}
        if made.words[0] in OPCODES and not words & left_out.get(made.words[0], set()):
            return made


def kernel(seed: int) -> str:
    """Each thread takes its operands from a table, and leaves 8 bytes at `out`. The carry is set from the operands."""
    made, dice = statement(seed), random.Random(-seed)
    inputs = [operand for operand in made.operands if operand.type and not operand.is_result]
    divides = made.words[0] in ("div", "rem") and made.words[-1] not in EXPONENTS
    values = [edge(operand.type, dice) or int(divides) for _ in range(THREADS) for operand in [*inputs, inputs[0]]]
    if made.words[0] in ("sin", "cos"):  # the manual bounds their error only near 0
        values = [value if not 100 < abs(real_of("f32", value)) < float("inf") else 1 << 30 for value in values]
    lines = [f"mad.wide.u32 in, t, {8 * (len(inputs) + 1)}, in;"]
    for place, operand in enumerate(inputs):
        bits = forms.bits_of(operand.type)
        lines.append(f"ld.global.b32 t, [in+{8 * place}]; setp.ne.b32 {operand.text}, t, 0;" if bits == 1 else
                     f"ld.global.b{bits} {operand.text}, [in+{8 * place}];")
    result = made.operands[0].text
    bits = forms.bits_of(made.operands[0].type)
    text = re.sub(r"(^lop3.*), 0\b", rf"\1, {dice.randrange(256)}", str(made))
    lines.append(f"ld.global.b64 old, [in+{8 * len(inputs)}];")
    if made.words[0] == "atom":
        space = "shared" if any(word.startswith("shared") for word in made.words) else "global"
        lines += ["mov.u32 t, %tid.x; mov.u64 x64_0, s; mad.wide.u32 x64_0, t, 8, x64_0;" if space == "shared" else
                  "mov.b64 x64_0, out;", f"st.{space}.b64 [x64_0], old;", text,
                  f"ld.{space}.b{bits} {result}, [x64_0];", "st.global.b64 [out], 0;"]
    else:
        carry = {"addc": "add", "madc": "add", "subc": "sub"}.get(made.words[0])
        lines += [f"{carry}.cc.u64 old, old, 0x8000000000000000;" if carry else "", text]
    lines.append(f"selp.b32 t, 1, 0, {result}; st.global.b32 [out], t;" if bits == 1 else
                 f"st.global.b{bits} [out], {result};")
    body = "\n".join(lines)
    return (f".global .b64 table{seed}[] = {{{', '.join(map(str, values))}}};\n"
            f".visible .entry k{seed}(.param .u64 P) {{\n{forms.REGISTERS}\n"
            f".reg .b32 t; .reg .b64 in, out, old; .shared .b64 s[{THREADS}];\n"
            "ld.param.u64 out, [P]; mov.u32 t, %tid.x; mad.wide.u32 out, t, 8, out;\n"
            f"mov.u64 in, table{seed};\n{body}\nret;\n}}\n")


def real_of(name: str, bits: int) -> float:
    code, shift = {"f16": ("e", 0), "bf16": ("f", 16), "f64": ("d", 0)}.get(name, ("f", 0))
    return float(struct.unpack(code, (bits << shift).to_bytes(struct.calcsize(code), "little"))[0])


def agree(seed: int, ours: int, theirs: int) -> bool:
    """Exactly, but for the bits of a NaN, and for an approximation, which may be off by what the manual allows."""
    made = statement(seed)
    name = made.operands[0].type.replace("tf32", "f32")
    if ours == theirs or name.removesuffix("x2") not in EXPONENTS or made.words[0] in ("selp", "slct"):
        return ours == theirs
    halves = [(ours & 0xffff, theirs & 0xffff), (ours >> 16, theirs >> 16)] if "x2" in name else [(ours, theirs)]
    name = name.removesuffix("x2")
    slack = {"f16": 2.0**-8, "bf16": 2.0**-6}.get(name, 2.0**-19) if {"approx", "full"} & set(made.words) else 0
    floor = 1.0 if made.words[0] in ("sin", "cos", "lg2") else 2.0**-14 if name == "f16" else 2.0**-126
    slack = max(slack, 2.0**-10) if made.words[0] in ("tanh", "sin", "cos") else slack

    def close(a: int, b: int) -> bool:
        x, y = real_of(name, a), real_of(name, b)
        return a == b or (x != x and y != y) or (slack > 0 and abs(x - y) <= slack * max(floor, min(abs(x), abs(y))))

    return all(close(a, b) for a, b in halves)
