"""Lane-wise PTX whose result the ISA fixes to the bit.

`<a|b>` is a choice, which a form's later `<=>` repeats. `$R` is a register to write and `$r` a register or constant to
read, where the letter is the type: h, r and d for 16, 32 and 64 bits, f and g for f32 and f64, and p for predicates.
`$n` is a small number. No form looks at the bits of a NaN, since the assembler's choice of operand order decides them.
"""

ROUNDING = "<rn|rn|rz|rm|rp>"
WHOLE = "<rni|rzi|rmi|rpi>"
FLUSH = "<|||.ftz>"
ORDER = "<eq|ne|lt|le|gt|ge>"
FLOAT_ORDER = "<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>"


def integer_forms(bits: int, letter: str) -> list[str]:
    out, source, kind = f"${letter.upper()}", f"${letter}", f"<s|u>{bits}"
    two = f"{out}, {source}, {source}"
    return [
        f"<add|add|sub|min|max|mul.lo|mul.hi>.{kind} {two};",
        f"<and|or|xor|xor>.b{bits} {two};",
        f"mad.<lo|lo|hi>.{kind} {two}, {source};",
        f"<neg.s|abs.s|not.b|cnot.b|mov.b>{bits} {out}, {source};",
        f"<shl.b|shr.u|shr.s>{bits} {out}, {source}, $n;",
        f"and.b32 %t0, $r, <15|31|63|127>; <shl.b|shr.u|shr.s>{bits} {out}, {source}, %t0;",
        # The divisor is neither 0 nor -1.
        f"or.b{bits} %{letter}t, {source}, <1|4|64>; and.b{bits} %{letter}t, %{letter}t, <-3|253>;"
        f" <div|rem>.{kind} {out}, {source}, %{letter}t;",
        f"<div|rem>.{kind} {out}, {source}, <2|3|7|10|32|100|1000>;",
        f"setp.{ORDER}.{kind} $P, {source}, {source};",
        f"setp.{ORDER}.<and|or|xor>.{kind} $P, {source}, {source}, <|!>$p;",
        f"selp.b{bits} {two}, $p;",
    ]


def float_forms(bits: int, letter: str, flush: str) -> list[str]:
    out, source, kind = f"${letter.upper()}", f"${letter}", f"f{bits}"
    two = f"{out}, {source}, {source}"
    return [
        f"<add|sub|mul>.{ROUNDING}{flush}.{kind} {two};",
        f"<add|sub|mul>.rn.{kind} {two};",
        f"fma.{ROUNDING}{flush}.{kind} {two}, {source};",
        f"<min|max>{flush}.{kind} {two};",
        f"<neg|abs>{flush}.{kind} {out}, {source};",
        f"setp.{FLOAT_ORDER}{flush}.{kind} $P, {source}, {source};",
        f"selp.{kind} {two}, $p;",
        f"cvt.{WHOLE}.{kind}.{kind} {out}, {source};",
        f"cvt.{ROUNDING}.{kind}.<s|u>32 {out}, $r;",
        f"cvt.{ROUNDING}.{kind}.<s|u>64 {out}, $d;",
        f"cvt.rn.{kind}.<s|u>16 {out}, $h;",
        f"cvt.{WHOLE}.<s|u>32.{kind} $R, {source};",
        f"cvt.{WHOLE}.<s|u>64.{kind} $D, {source};",
        f"testp.<finite|infinite|number|notanumber|subnormal>.{kind} $P, {source};",
    ]


# The assembler makes long subroutines of these, so they come less often.
SLOW_FORMS = [
    f"div.{ROUNDING}{FLUSH}.f32 $F, $f, $f;",
    f"<sqrt|rcp>.{ROUNDING}{FLUSH}.f32 $F, $f;",
    "div.rn.f64 $G, $g, $g;",
    "<sqrt|rcp>.rn.f64 $G, $g;",
]

FORMS = [
    *integer_forms(32, "r") * 3,
    *integer_forms(64, "d"),
    *integer_forms(16, "h"),
    *float_forms(32, "f", FLUSH),
    *float_forms(64, "g", ""),
    "<popc|clz|brev>.b32 $R, $r;",
    "<popc|clz>.b64 $R, $d;",
    "bfind<|.shiftamt>.<s|u>32 $R, $r;",
    "bfe.<s|u>32 $R, $r, $n, $n;",
    "bfe.<s|u>64 $D, $d, $n, $n;",
    "bfi.b32 $R, $r, $r, $n, $n;",
    "and.b32 %t0, $r, 65535; prmt.b32 $R, $r, $r, %t0;",
    "shf.<l|r>.<wrap|clamp>.b32 $R, $r, $r, $r;",
    "lop3.b32 $R, $r, $r, $r, <0x96|0xe8|0xca|0x1e|0x80>;",
    "<add|sub>.sat.s32 $R, $r, $r;",
    "sad.<s|u>32 $R, $r, $r, $r;",
    "mul24.lo.<s|u>32 $R, $r, $r;",
    "dp4a.<s|u>32.<s|u>32 $R, $r, $r, $r;",
    "mul.wide.<s|u>32 $D, $r, $r;",
    "mul.wide.<s|u>16 $R, $h, $h;",
    "mad.wide.<s|u>32 $D, $r, $r, $d;",
    "<add|sub>.cc.u32 $R, $r, $r; <=>c.cc.u32 $R, $r, $r; <=>c.u32 $R, $r, $r;",
    "mad.lo.cc.u32 $R, $r, $r, $r; madc.hi.u32 $R, $r, $r, $r;",
    "add.cc.u64 $D, $d, $d; addc.u64 $D, $d, $d;",
    "cvt.<s|u>64.<=>32 $D, $r;",
    "cvt.u32.u64 $R, $d;",
    "cvt.u16.u32 $H, $r;",
    "cvt.<s|u>32.<=>16 $R, $h;",
    "mov.b32 %t0, $r; cvt.s32.s8 $R, %t0;",
    "cvt.sat.<s|u>16.s32 $H, $r;",
    "cvt.sat.<s|u>32.s64 $R, $d;",
    "mov.b32 %t0, $r; mov.b32 %t1, $r; mov.b64 $D, {%t0, %t1};",
    "mov.b64 %dt, $d; mov.b64 {%t0, $R}, %dt;",
    "mov.b32 %t0, $r; mov.b32 {$H, %ht}, %t0;",
    "set.<lt|ge|eq>.<u32|s32>.<s32|u32> $R, $r, $r;",
    "slct.b32.s32 $R, $r, $r, $r;",
    "<and|or|xor>.pred $P, $p, $p;",
    "not.pred $P, $p;",
    "xor.b32 $R, $r, %sum;",
    "mov.b32 $F, $r;",
    "mov.b64 $G, $d;",
    "cvt.f64.f32 $G, $f;",
    f"cvt.{ROUNDING}.f32.f64 $F, $g;",
    "<add|mul>.rn.sat.f32 $F, $f, $f;",
    "cvt.sat.f32.f32 $F, $f;",
    f"cvt.{ROUNDING}.f16.f32 %ht, $f; cvt.f32.f16 $F, %ht;",
    "cvt.<rn|rz>.bf16.f32 %ht, $f; cvt.f32.bf16 $F, %ht;",
    "cvt.rn.<f16|bf16>x2.f32 %t0, $f, $f; cvt.rn.<=>x2.f32 %t1, $f, $f; fma.rn.<=>x2 %t0, %t0, %t1, %t0;"
    " mov.b32 {%ht, _}, %t0; cvt.f32.<=> $F, %ht;",
]
