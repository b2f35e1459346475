"""Prints the lane-wise PTX instruction forms that record.cpp runs on a GPU, one a line.

`$kind` stands for a register, and says which values it is tried with (see probe.h).
An approximate form ends with `~ RELATIVE ABSOLUTE`: how far a result may be from the GPU's.
"""

from collections.abc import Iterator
from itertools import product

UNSIGNED = "u16 u32 u64"
SIGNED = "s16 s32 s64"
INTEGERS = f"{UNSIGNED} {SIGNED}"
BITS = "b16 b32 b64"
WORDS = "u32 s32"
WIDE_INTEGERS = "u32 s32 u64 s64"
F16 = "f16 f16x2"
BF16 = "bf16 bf16x2"
FLOATS = "f16 bf16 f32 f64"
ROUNDINGS = "rn rz rm rp"
ORDERED = "eq ne lt le gt ge"
UNORDERED = "equ neu ltu leu gtu geu num nan"
FTZ = "- ftz"
SAT = "- sat"


def kind(ptx_type: str) -> str:
    """The kind of register that holds a type."""
    if ptx_type in ("u16x2", "s16x2"):
        return "$b16x2"
    if ptx_type[0] in "us":
        return "$b" + ptx_type[1:]
    return "$" + ptx_type


def forms(*parts: str, operands: str) -> Iterator[str]:
    """Every choice of one word from each part, where `-` is nothing. `T` is a register of the last part's type."""
    for words in product(*(part.split() for part in parts)):
        name = ".".join(word for word in words if word != "-")
        yield f"{name} {operands.replace('T', kind(words[-1]))}"


def integer_forms() -> Iterator[str]:
    yield from forms("add sub mul.lo mul.hi div rem min max", INTEGERS, operands="T, T, T")
    yield from forms("mad.lo mad.hi sad", INTEGERS, operands="T, T, T, T")
    yield from forms("abs neg", SIGNED, operands="T, T")
    yield from forms("add.sat sub.sat min.relu max.relu", "s32", operands="T, T, T")
    yield from forms("add min max", "u16x2 s16x2", operands="T, T, T")
    yield from forms("min.relu max.relu", "s16x2", operands="T, T, T")
    for types, wide in (("u16 s16", "$b32"), (WORDS, "$b64")):
        yield from forms("mul.wide", types, operands=f"{wide}, T, T")
        yield from forms("mad.wide", types, operands=f"{wide}, T, T, {wide}")
    yield from forms("mul24", "lo hi", WORDS, operands="T, T, T")
    yield from forms("mad24", "lo hi", WORDS, operands="T, T, T, T")
    yield from forms("mad.hi.sat mad24.hi.sat", "s32", operands="T, T, T, T")
    yield from forms("dp4a dp2a.lo dp2a.hi", WORDS, WORDS, operands="T, T, T, T")
    yield from forms("add.cc addc addc.cc sub.cc subc subc.cc", WIDE_INTEGERS, operands="T, T, T")
    yield from forms("mad", "lo hi", "cc", WIDE_INTEGERS, operands="T, T, T, T")
    yield from forms("madc", "lo hi", "- cc", WIDE_INTEGERS, operands="T, T, T, T")


def bit_forms() -> Iterator[str]:
    yield from forms("and or xor", f"pred {BITS}", operands="T, T, T")
    yield from forms("not", f"pred {BITS}", operands="T, T")
    yield from forms("cnot", BITS, operands="T, T")
    for table in (0x00, 0x1B, 0x80, 0x96, 0xCA, 0xE8, 0xFE):
        yield from forms("lop3", "b32", operands=f"T, T, T, T, {table}")
    yield from forms("shl", BITS, operands="T, T, $amount")
    yield from forms("shr", f"{BITS} {INTEGERS}", operands="T, T, $amount")
    yield from forms("shf", "l r", "clamp wrap", "b32", operands="T, T, T, $amount")
    yield from forms("popc clz", "b32 b64", operands="$b32, T")
    yield from forms("brev", "b32 b64", operands="T, T")
    yield from forms("bfind", "- shiftamt", WIDE_INTEGERS, operands="$b32, T")
    yield from forms("fns", "b32", operands="T, T, $position, $amount")
    yield from forms("bfe", WIDE_INTEGERS, operands="T, T, $byte, $byte")
    yield from forms("bfi", "b32 b64", operands="T, T, T, $byte, $byte")
    yield from forms("szext", "clamp wrap", WORDS, operands="T, T, $amount")
    yield from forms("bmsk", "clamp wrap", "b32", operands="T, $amount, $amount")


def move_forms() -> Iterator[str]:
    yield from forms("mov", f"pred {BITS} {INTEGERS} f32 f64", operands="T, T")
    for whole, count in product((16, 32, 64), (2, 4)):
        if whole // count >= 8:
            parts = "{" + ", ".join([f"$b{whole // count}"] * count) + "}"
            yield from forms("mov", f"b{whole}", operands=f"T, {parts}")
            yield from forms("mov", f"b{whole}", operands=f"{parts}, T")
    yield from forms("selp", f"{BITS} {INTEGERS} f32 f64", operands="T, T, T, $pred")
    for chosen in ("u16", "b32", "f32", "s64", "f64"):
        registers = ", ".join([kind(chosen)] * 3)
        yield from forms("slct", chosen, "s32", operands=f"{registers}, T")
        yield from forms("slct", FTZ, chosen, "f32", operands=f"{registers}, T")
    yield from forms("copysign", "f32 f64", operands="T, T, T")
    yield from forms("prmt.b32", "- f4e b4e rc8 ecl ecr rc16", operands="$b32, $b32, $b32, $b32")


def comparison_forms() -> Iterator[str]:
    plain = "$pred, T, T"
    yield from forms("setp", "eq ne", BITS, operands=plain)
    yield from forms("setp", ORDERED, INTEGERS, operands=plain)
    yield from forms("setp", "lo ls hi hs", UNSIGNED, operands=plain)
    yield from forms("setp", f"{ORDERED} {UNORDERED}", FLOATS, operands=plain)
    yield from forms("setp", f"{ORDERED} {UNORDERED}", "ftz", "f16 f32", operands=plain)
    yield from forms("setp", "lt ne", "and or xor", f"{INTEGERS} {FLOATS}", operands=f"{plain}, $pred")
    paired = "s16 u32 s64 f32 f64 f16x2 bf16x2"
    yield from forms("setp", "ge", paired, operands=f"$pred|{plain}")
    yield from forms("setp", "gt", "and or xor", paired, operands=f"$pred|{plain}, $pred")
    yield from forms("setp", "eq leu", "ftz", "f32 f16x2", operands=f"$pred|{plain}")
    for results, sources in (
        ("u32 s32 f32", "s16 u32 s64 f32 f64"),
        ("f16 bf16", "u16 s32 u64 f16 f32 f64"),
        ("u16 s16 u32 s32", "f16 bf16"),
        ("f16x2 u32 s32", "f16x2"),
        ("bf16x2 u32 s32", "bf16x2"),
    ):
        for result in results.split():
            yield from forms("set.le", result, sources, operands=f"{kind(result)}, T, T")
            yield from forms("set.ne.xor", result, sources, operands=f"{kind(result)}, T, T, $pred")
    yield from forms("set", "equ gt", "ftz.u32", "f32 f16 f16x2", operands="$b32, T, T")
    yield from forms("testp", "finite infinite number notanumber normal subnormal", "f32 f64", operands="$pred, T")


def float_forms() -> Iterator[str]:
    for opcodes, roundings, saturations, operands in (
        ("add sub mul", f"- {ROUNDINGS}", SAT, "T, T, T"),
        ("fma mad", ROUNDINGS, SAT, "T, T, T, T"),
        ("div", ROUNDINGS, "-", "T, T, T"),
        ("rcp sqrt", ROUNDINGS, "-", "T, T"),
        ("abs neg", "-", "-", "T, T"),
    ):
        yield from forms(opcodes, roundings, FTZ, saturations, "f32", operands=operands)
        yield from forms(opcodes, roundings, "f64", operands=operands)
    yield from forms("min max", FTZ, "- NaN", "- xorsign.abs", f"f32 {F16}", operands="T, T, T")
    yield from forms("min max", "- NaN", "- xorsign.abs", BF16, operands="T, T, T")
    yield from forms("min max", "f64", operands="T, T, T")


def half_forms() -> Iterator[str]:
    yield from forms("add sub mul", "- rn", FTZ, SAT, F16, operands="T, T, T")
    yield from forms("add sub mul", "- rn", BF16, operands="T, T, T")
    yield from forms("fma.rn", FTZ, "- sat relu", F16, operands="T, T, T, T")
    yield from forms("fma.rn", "- relu", BF16, operands="T, T, T, T")
    yield from forms("abs neg", FTZ, F16, operands="T, T")
    yield from forms("abs neg", BF16, operands="T, T")


def approximate_forms() -> Iterator[str]:
    """The tolerances are the documented errors plus our own, and one step of the subnormals."""
    yield from forms("div", "approx full", FTZ, "f32", operands="T, T, T ~ 3e-7 3e-45")
    yield from forms("rcp sqrt rsqrt ex2", "approx", FTZ, "f32", operands="T, T ~ 3e-7 3e-45")
    yield from forms("lg2.approx", FTZ, "f32", operands="T, T ~ 3e-7 3e-7")
    yield from forms("sin cos", "approx", FTZ, "f32", operands="T, $angle ~ 0 2e-6")
    yield from forms("tanh.approx", "f32", operands="T, T ~ 5e-4 0")
    yield from forms("rcp rsqrt", "approx.ftz", "f64", operands="T, T ~ 2e-6 0")
    yield from forms("rsqrt.approx", "f64", operands="T, T ~ 5e-16 0")
    yield from forms("ex2.approx tanh.approx", F16, operands="T, T ~ 1.1e-3 6e-8")
    yield from forms("ex2.approx.ftz tanh.approx", BF16, operands="T, T ~ 8e-3 0")


def integer_range(ptx_type: str) -> tuple[int, int]:
    size = 1 << int(ptx_type[1:])
    return (-size // 2, size // 2) if ptx_type[0] == "s" else (0, size)


def conversion(modifiers: list[str], to: str, source: str) -> Iterator[str]:
    """Narrow integers go in 32-bit registers, which shows how results are extended."""

    def register(ptx_type: str) -> str:
        is_narrow = ptx_type in ("u8", "s8", "u16", "s16")
        return "$b32" if is_narrow and "bf16" not in (to, source) else kind(ptx_type)

    yield from forms("cvt", *modifiers, to, source, operands=f"{register(to)}, {register(source)}")


def conversion_forms() -> Iterator[str]:
    integers = f"u8 s8 {INTEGERS}".split()
    for to, source in product(integers, integers):
        (to_low, to_high), (low, high) = integer_range(to), integer_range(source)
        yield from conversion(["-" if to_low <= low and high <= to_high else SAT], to, source)
    integral = "rni rzi rmi rpi"
    for integer, floating in product(integers, FLOATS.split()):
        if floating == "bf16" and integer[1:] == "8":
            continue
        yield from conversion([ROUNDINGS], floating, integer)
        yield from conversion([integral, FTZ if floating == "f32" else "-"], integer, floating)
    yield from conversion(["rn", FTZ, "sat"], "f32", "s32")
    yield from conversion(["rzi.sat"], "s32", "f32")
    for to, source in product(FLOATS.split(), FLOATS.split()):
        widens = int(to[-2:]) > int(source[-2:])
        roundings = f"- {integral}" if to == source else "-" if widens else ROUNDINGS
        flushes = FTZ if "f32" in (to, source) else "-"
        yield from conversion([roundings, flushes, "-" if "bf16" in (to, source) else SAT], to, source)


def packed_conversion_forms() -> Iterator[str]:
    clamps = "relu satfinite relu.satfinite"
    for half in ("f16", "bf16"):
        yield from forms("cvt", "rn rz", clamps, half, "f32", operands=f"${half}, T")
        yield from forms("cvt", "rn rz", f"- {clamps}", f"{half}x2", "f32", operands="$b32, T, T")
    yield from forms("cvt", "rna rna.satfinite rn rz rn.relu rz.relu", "tf32", "f32", operands="$b32, T")
    yield from forms("cvt.rn.satfinite", "- relu", "e4m3x2 e5m2x2", "f32", operands="$b16, T, T")
    yield from forms("cvt.rn.satfinite", "- relu", "e4m3x2 e5m2x2", "f16x2", operands="$b16, T")
    yield from forms("cvt.rn", "- relu", "f16x2", "e4m3x2 e5m2x2", operands="$b32, $b16")
    yield from forms("cvt.pack.sat", "u16 s16", "s32", operands="T, T, T")
    yield from forms("cvt.pack.sat", "u2 s2 u4 s4 u8 s8", "s32", "b32", operands="T, T, T, T")


def video_forms() -> Iterator[str]:
    types = "u32.u32.u32 s32.s32.s32 u32.s32.s32 s32.u32.s32"
    compared = "u32.u32 s32.s32 s32.u32"
    three = "$b32, $b32, $b32"
    for count, mask in (("2", "h1"), ("4", "b310")):
        opcodes = " ".join(f"v{name}{count}" for name in ("add", "sub", "avrg", "absdiff", "min", "max"))
        yield from forms(opcodes, types, "- sat add", operands=f"$b32, {three}")
        yield from forms(f"vset{count}", compared, ORDERED, "- add", operands=f"$b32, {three}")
        yield from forms(f"vsub{count}.s32.s32.u32", "- sat add", operands=f"$b32.{mask}, {three}")
    for opcodes, modifiers in (
        ("vadd vsub vabsdiff vmin vmax", [types]),
        ("vshl vshr", ["u32.u32.u32 s32.s32.u32", "clamp wrap"]),
        ("vset", [compared, "lt eq"]),
    ):
        second = "$amount" if "vshl" in opcodes else "$b32"
        yield from forms(opcodes, *modifiers, operands=f"$b32, $b32, {second}")
        yield from forms(opcodes, *modifiers, "add", operands=f"$b32, $b32, {second}, $b32")
        yield from forms(opcodes, *modifiers, "add", operands=f"$b32, $b32.h1, {second}.b0, $b32")
        yield from forms(opcodes, *modifiers, operands=f"$b32.b2, $b32.b3, {second}.h0, $b32")
    for sources in ("$b32, $b32, $b32", "$b32.h1, $b32.b2, $b32"):
        yield from forms("vmad", types, "- po", SAT, "- shr7 shr15", operands=f"$b32, {sources}")
    for sources in ("-$b32, $b32, $b32", "$b32.h0, -$b32.h1, $b32", "-$b32, -$b32, $b32", "$b32, $b32.b1, -$b32"):
        yield from forms("vmad", types, SAT, "- shr15", operands=f"$b32, {sources}")


def main() -> None:
    for family in (
        integer_forms,
        bit_forms,
        move_forms,
        comparison_forms,
        float_forms,
        half_forms,
        approximate_forms,
        conversion_forms,
        packed_conversion_forms,
        video_forms,
    ):
        for form in family():
            print(form)


if __name__ == "__main__":
    main()
