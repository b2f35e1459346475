"""Random CUDA C++ kernels, for the PTX that nvcc itself makes of structs, arrays, calls and tangled control flow.

They have no undefined behaviour: arithmetic that can overflow is unsigned, divisors and shift counts are masked, every
loop has a fixed bound, and threads meet only at statements that the whole block reaches.
"""

import math
import random
import re
import subprocess
import tempfile
from pathlib import Path

from kernel import BLOCKS, GRIDS, INPUT_BYTES, SLOT_BYTES, TOTALS_BYTES, Kernel, random_word

HEADER = f"""
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
struct Padded {{ u8 a; u32 b; short c[3]; u64 d; u32 low : 5; int high : 11; }};
union Bytes {{ uint4 all; u8 b[16]; u16 h[8]; u32 w[4]; }};
__device__ inline u32 bits(float x) {{ return x == x ? __float_as_uint(x) : 77; }}
__device__ inline u64 bits(double x) {{ return x == x ? __double_as_longlong(x) : 77; }}
constexpr u32 kInput = {INPUT_BYTES}, kTotals = {TOTALS_BYTES} / 4;
"""
# `$` and a letter is an expression of a type, and `$` and its capital is a variable of it. `$n` is a small number.
LEAVES = {
    "u": ["a", "b", "c", "a", "b", "c", "sum", "t", "$n", "$w", "s.b", "u32(s.a)", "u32(s.high)", "u32(s.low)"],
    "l": ["x", "s.d", "u64(a)"],
    "f": ["f", "g", "$n.25f"],
    "d": ["e", "$n.1"],
    "p": ["(a & 4)", "(sum >> 20 & 1)", "(t < $n)", "(t % 3 == 1)"],
}
EXPRESSIONS = {
    "u": [
        *(f"($u {operator} $u)" for operator in "+-*&|^+^"),
        *["($u << ($u & 31))", "($u >> $n)", "u32(int($u) >> ($u & 31))", "($u / ($u | 1))", "($u % ($n + 1))"],
        *["u32(int($u) / int($u & 255 | 2))", "u32(int($u) % ($n + 2))", "($p ? $u : $u)", "u32(bool($p))", "~$u"],
        *["min($u + 0u, $u + 0u)", "u32(max(int($u), int($u)))", "u32(__popc($u))", "u32(__clz($u))", "__brev($u)"],
        *["__umulhi($u, $u)", "__byte_perm($u, $u, $u & 0x7777)", "__funnelshift_l($u, $u, $u)", "u32(__ffs($u))"],
        *["__vaddus4($u, $u)", "__vabsdiffs2($u, $u)", "u32(short($u))", "u32(u8($u))", "u32($l)", "u32($l >> 32)"],
        *["bits($f)", "u32(__float2int_rz($f))", "__double2uint_rn($d)", "list[$u % 7]", "u32(s.c[$u % 3])"],
        *["u32(v.b[$u & 15])", "in[$u % (kInput / 4)]", "in[t + $n]", "u32(((const signed char*)in)[$u % kInput])"],
        *["__ldg(in + ($u & 1023))", "table[$u & 7]"],
    ],
    "l": [
        *(f"($l {operator} $l)" for operator in "+-*^"),
        *["u64($u)", "u64(int($u))", "($l << ($u & 63))", "($l >> $n)", "($l / ($l | 1))", "($l % ($u | 1))"],
        *["bits($d)", "__umul64hi($l, $l)", "((const u64*)in)[$u & 255]", "u64(__int128($l) * $u >> $n)"],
    ],
    "f": [
        *["__fadd_rn($f, $f)", "__fmul_rn($f, $f)", "fmaf($f, $f, $f)", "__fdiv_rn($f, $f)", "__fsqrt_rn(fabsf($f))"],
        *["float(int($u))", "float($u & 1023)", "float($d)", "floorf($f)", "rintf($f)", "roundf($f)", "(-$f)"],
        *["($p ? $f : $f)", "__fsub_rd($f, $f)", "((const float*)in)[$u & 1023]"],
    ],
    "d": ["__dadd_rn($d, $d)", "__dmul_rn($d, $d)", "fma($d, $d, $d)", "double($f)", "double($l)", "trunc($d)"],
    "p": [
        "($u < $u)",
        "(int($u) >= int($u))",
        "($f < $f)",
        "($d != $d)",
        "($l > $l)",
        "($p && $p)",
        "($p || $p)",
        "!$p",
    ],
}
VARIABLES = {"U": ["a", "b", "c"], "L": ["x", "s.d"], "F": ["f", "g"], "D": ["e"]}
# `$B` is a block of statements, `$R` one inside a loop, and `$i` the name of a new variable.
SIMPLE = [
    *["$U = $u;", "$U += $u;", "$U ^= $u;", "sum = sum * 33 + $u;", "sum = sum * 33 + $u;", "$L = $l;", "$F = $f;"],
    *["$D = $d;", "list[$u % 7] = $u;", "s.c[$u % 3] = $u;", "s.a = $u;", "s.high = $u;", "s.low += $u;"],
    *["v.b[$u & 15] = $u;", "v.h[$u & 7] ^= $u;", "v.all = ((const uint4*)in)[$u & 255];", "own[$u & 7] += $u;"],
    *["((u8*)own)[$u & 31] = $u;", "*(uint4*)own = v.all;", "*($p ? own + 1 : $p ? &a : list + 2) ^= $u;"],
    *[
        "{ Padded $i = s; $i.b += $u; if ($p) s = $i; }",
        "{ u32 $i; bool set = $p; if (set) $i = $u; b += $u; if (set) c ^= $i; }",
    ],
    "memcpy(v.b + ($u & 7), (const u8*)in + ($u & 255), 5);",
]
COMPOUND = [
    *["if ($p) $B", "if ($p) $B else $B", "for (u32 $i = 0, end = $u & 7; $i < end; ++$i) { a += $i; $R }"],
    *["for (u32 $i = t % 5; $i < 9; $i += 2) { list[$i % 7] += b; $R }", "{ u32 $i = 4; do $R while (--$i && $p); }"],
    "switch ($u % 6) { case 0: $B case 1: $B break; case 2: case 4: $B break; default: sum += 5; }",
    "{ if ($p) goto $i; $B if ($p) goto $i; $B $i:; }",
]
IN_KERNEL = [
    "atomicAdd(out + ($u & 15), $u);",
    "atomicMax((int*)out + 16 + ($u & 15), int($u));",
    "atomicXor((u64*)out + 16, $l);",
]
IN_KERNEL += [
    "{ u32 *$i = out + 40 + ($u & 3), add = $u, old = *(volatile u32*)$i, seen;"
    " do { seen = old; old = atomicCAS($i, seen, seen + add); } while (old != seen); }"
]
TOGETHER = [
    "tile[thread] = $u; __syncthreads(); $U += tile[$u % threads]; __syncthreads();",
    "tile[threads - 1 - thread] = $u; __syncthreads(); if ($p) sum ^= ((u16*)tile)[$u % (2 * threads)];"
    " __syncthreads();",
    "tile[thread] = 0; __syncthreads(); atomicAdd(tile + $u % threads, $u); __syncthreads(); $U ^= tile[thread];"
    " __syncthreads();",
    "tile[thread] = $u; for (u32 $i = 128; $i; $i /= 2) { __syncthreads();"
    " if (thread < $i && thread + $i < threads) tile[thread] += tile[thread + $i]; }"
    " __syncthreads(); $U += tile[0]; __syncthreads();",
    "tile[thread] = $u; __syncwarp(mask); $U += tile[min(thread ^ $n, threads - 1)]; __syncthreads();",
    "{ u32 $i = __shfl_down_sync(mask, $u, 3); if (thread % 32 + 3 < lanes) sum += $i; }",
    *[
        "$L = __shfl_sync(mask, $l, $u % lanes);",
        "$U += __ballot_sync(mask, $p);",
        "$U += __reduce_add_sync(mask, u32($u));",
    ],
    *[
        "$U += __match_any_sync(mask, $u & 3);",
        "$U += __syncthreads_count(bool($p));",
        "if (__syncthreads_or(bool($p))) $T",
    ],
    "for (u32 $i = 0; $i < (argument + blockIdx.x) % 4; ++$i) $T",
]
START = """u32 a = t * $w, b = in[t & 1023], c = argument, sum = t * 2654435761u + argument; u64 x = u64(b) * $w;
float f = t, g = int(b); double e = c; u32 list[7] = {a, b, $w}; Bytes v; v.all = {a, b, c, sum};
Padded s{u8(a), b, {1, -2, short(c)}, x, 3, -4};
"""
RESULTS = ["sum", "a", "b", "c", "x", "x >> 32", "bits(f)", "bits(g)", "bits(e) >> 20", "list[sum % 7]", "v.w[t & 3]"]
RESULTS += ["s.a + s.b + s.c[t % 3] + s.d + s.low + s.high"]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = 0
        self.extras: list[str] = []  # the statements that only this function has

    def fill(self, form: str, depth: int = 0, size: int = 2, in_loop: bool = False) -> str:
        self.names += 1
        name = f"n{self.names}"

        def part(match: re.Match[str]) -> str:
            letter = match[1]
            if letter in LEAVES:
                forms = EXPRESSIONS if size and self.random.random() < 0.7 else LEAVES
                return self.fill(self.random.choice(forms[letter]), size=max(size - 1, 0))
            if letter in VARIABLES:
                return self.random.choice(VARIABLES[letter])
            if letter in "BRT":
                return self.block(3, depth + 1, in_loop or letter == "R", together=letter == "T")
            return {"i": name, "n": f"{self.random.randrange(32)}", "w": f"{random_word(self.random)}u"}[letter]

        return re.sub(r"\$(\w)", part, form)

    def block(self, most: int, depth: int = 0, in_loop: bool = False, together: bool = False) -> str:
        groups = [(SIMPLE, 6), (self.extras, 1.5 * bool(self.extras)), (COMPOUND, max(0, 3 - depth))]
        groups += [(["if ($p) break;", "if ($p) continue;"], in_loop), (TOGETHER, 3 * (together and depth < 3))]
        forms, weights = zip(*groups, strict=True)
        chosen = self.random.choices(forms, weights, k=self.random.randint(1 + most // 2, most))
        return "{\n" + "\n".join(self.fill(self.random.choice(group), depth, 2, in_loop) for group in chosen) + "\n}"


def generate(seed: int) -> Kernel:
    writer, name = Writer(seed), f"k{seed}"
    grid, block = writer.random.choice(GRIDS), writer.random.choice(BLOCKS)
    threads, total = math.prod(block), math.prod(grid + block)
    text = writer.fill(f"namespace of_{name} {{\n__constant__ u32 table[8] = {{$w, $w, $w, $w, $w}};\n")
    calls: list[str] = []
    for i in range(writer.random.randrange(3)):
        writer.extras = [*calls, "if ($p) return s;"]
        inlining = writer.random.choice(["", "__noinline__"])
        text += f"__device__ {inlining} Padded f{i}(const u32* in, u32* own, u32 t, u32 argument) {{\n"
        text += f"{writer.fill(START)}{writer.block(4, depth=1)}\ns.b += sum + a; return s; }}\n"
        calls.append(f"s = f{i}(in, own, $u & 1023, $u);")
    writer.extras = calls * 2 + IN_KERNEL
    text += f"""extern "C" __global__ void {name}(const u32* __restrict__ in, u32* out, u32 argument) {{
constexpr u32 threads = {threads}; __shared__ u32 tile[threads];
const u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
const u32 t = ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * threads + thread;
const u32 lanes = min(32u, threads - thread / 32 * 32), mask = ~0u >> (32 - lanes);
u32* own = out + kTotals + t * {SLOT_BYTES // 4};
{writer.fill(START)}{writer.block(12, together=True)}
"""
    for plane, result in enumerate(RESULTS, SLOT_BYTES // 4):
        text += f"out[kTotals + {plane * total} + t] = {result};\n"
    return Kernel(name, text + "}\n}\n", grid, block, random_word(writer.random))


def module(kernels: list[Kernel]) -> bytes:
    """One module in four is built for debugging."""
    flag = "-G" if int(kernels[0].name[1:]) // 20 % 4 == 3 else "-lineinfo"
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "kernels.cu"
        source.write_text(HEADER + "".join(kernel.text for kernel in kernels))
        subprocess.run(["nvcc", "-w", "-arch=compute_90", flag, "-ptx", source], cwd=folder, check=True)
        return source.with_suffix(".ptx").read_bytes()
