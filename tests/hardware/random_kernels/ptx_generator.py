"""Random PTX kernels that end, and whose results neither the schedule nor the assembler can change.

Every loop counts down. Memory that threads share is used in phases between barriers, in each of which a slot has one
owner, or is only read, or only gets one commutative atomic. `%maskN` holds the lanes that are in the N-th nested
statement, for collectives; where jumps may leave a statement, there are none. Results are mixed into `%sum` as they
are made, so that few are dead.
"""

import contextlib
import math
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from kernel import BLOCKS, GRIDS, INPUT_BYTES, SLOT_BYTES, TOTALS_BYTES, Kernel, random_word
from ptx_arithmetic import FORMS, SLOW_FORMS

HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n.extern .shared .align 16 .b8 dynamic[];\n"
REGISTERS = {"r": 6, "d": 2, "h": 2, "f": 3, "g": 2, "p": 3}
DECLARATIONS = """.reg .b32 %r<6>, %t<4>, %u<2>, %left<8>, %mask<8>, %rt, %sum, %thread, %number, %slot, %depth;
.reg .b64 %d<2>, %dt, %at, %in, %out, %own, %slab, %lent; .reg .b16 %h<2>, %ht;
.reg .f32 %f<3>, %ft; .reg .f64 %g<2>, %gt; .reg .pred %p<3>, %q, %q2;
.local .align 16 .b8 frame[32];"""
SIGNATURE = "(.param .b32 result) {}(.param .b64 input, .param .b64 lent, .param .align 8 .b8 pair[8])"
# A type, its size, and the registers that it fills.
ACCESSES = [("u8", 1, "r"), ("s8", 1, "r"), ("u16", 2, "h"), ("s16", 2, "r"), ("u32", 4, "r"), ("u32", 4, "r")]
ACCESSES += [("s32", 4, "d"), ("u64", 8, "d"), ("v2.u8", 2, "hh"), ("v2.u16", 4, "hh"), ("v4.u8", 4, "rrrr")]
ACCESSES += [("v2.u32", 8, "rr"), ("v4.u32", 16, "rrrr"), ("v2.u64", 16, "dd")]
COMMUTATIVE = ["add.u32", "min.s32", "max.u32", "max.s32", "and.b32", "or.b32", "xor.b32"]


@dataclass(frozen=True)
class Place:
    """What the code at some point may do."""

    depth: int = 0
    whole_block: bool = True
    mask: str | None = "%mask0"
    phase: str = "own"  # or "read", "read in warp", or an atomic operation
    exits: tuple[str, ...] = ()  # labels to jump out to
    counters: tuple[str, ...] = ()  # each is at most 8


class Body:
    """The statements that kernels and functions have in common."""

    def __init__(self, source: random.Random, name: str, callees: list[str], place: Place) -> None:
        self.random, self.name, self.callees, self.place = source, name, callees, place
        self.lines = [DECLARATIONS]
        self.labels = 0
        self.written = ""

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def register(self, letter: str) -> str:
        return f"%{letter}{self.random.randrange(REGISTERS[letter])}"

    def operand(self, letter: str) -> str:
        if letter == "n":
            return str(self.random.randrange(self.random.choice([9, 32, 40])))
        if letter.isupper():
            self.written = self.register(letter.lower())
            return self.written
        if letter == "p" or self.chance(0.85):
            return self.register(letter)
        word = random_word(self.random)
        high = random_word(self.random)
        constants = {
            "h": str(word & 0xFFFF),
            "r": str(word),
            "d": hex(high << 32 | word),
            "f": f"0f{word & ~(1 << 23):08x}",
        }
        return constants.get(letter, f"0d{high & ~(1 << 20):08x}{word:08x}")

    def emit(self, form: str) -> None:
        """See ptx_arithmetic.py for what a form may hold."""
        choices: list[str] = []

        def choose(match: re.Match[str]) -> str:
            choices.append(choices[0] if match[1] == "=" else self.random.choice(match[1].split("|")))
            return choices[-1]

        self.lines.append(re.sub(r"\$(\w)", lambda match: self.operand(match[1]), re.sub("<(.*?)>", choose, form)))

    def label(self) -> str:
        self.labels += 1
        return f"L{self.labels}"

    @contextlib.contextmanager
    def inside(self, place: Place) -> Iterator[None]:
        outer, self.place = self.place, place
        yield
        self.place = outer

    def bits_of(self, register: str) -> None:
        """Leaves them in %t0. All NaNs give the same."""
        fold = "mov.b64 {%t0, %t1}, %dt; mad.lo.u32 %t0, %t1, 31, %t0;"
        forms = {
            "r": "mov.b32 %t0, X;",
            "h": "cvt.u32.u16 %t0, X;",
            "p": "selp.b32 %t0, 5, 9, X;",
            "d": f"mov.b64 %dt, X; {fold}",
            "f": "setp.nan.f32 %q, X, X; mov.b32 %t0, X; selp.b32 %t0, 77, %t0, %q;",
            "g": f"setp.nan.f64 %q, X, X; mov.b64 %dt, X; selp.b64 %dt, 77, %dt, %q; {fold}",
        }
        self.emit(forms[register[1]].replace("X", register))

    def mix(self, register: str) -> None:
        self.bits_of(register)
        self.emit("mad.lo.u32 %sum, %sum, 16777619, %t0;")

    def start_registers(self, first: str, second: str) -> None:
        self.emit(f"mad.lo.u32 %sum, {first}, 2654435761, {second};")
        for i in range(REGISTERS["r"]):
            self.emit(f"mad.lo.u32 %r{i}, <{first}|{second}|%sum>, <1|1|3|-7|40503>, {random_word(self.random)};")
        for i in range(2):
            self.emit(f"mul.wide.s32 %d{i}, $r, $r; cvt.u16.u32 %h{i}, $r; cvt.rn.f64.s32 %g{i}, $r;")
        for i in range(3):
            self.emit(f"cvt.rn.f32.s32 %f{i}, $r; and.b32 %t0, %sum, {64 << i}; setp.eq.u32 %p{i}, %t0, 0;")
        self.emit("st.local.v4.u32 [frame], {%r0, %r1, %r2, %r3}; st.local.v2.u64 [frame+16], {%d0, %d1};")

    def sequence(self, most: int) -> None:
        for _ in range(self.random.randint(1 + most // 2, most)):
            statements = self.statements()
            self.random.choices(list(statements), list(statements.values()))[0]()

    def statements(self) -> dict[Callable[[], None], float]:
        """Each with its weight."""
        nests = max(0, 3 - self.place.depth) / 3
        return {
            self.arithmetic: 12,
            self.load_constant: 2,
            self.use_own_memory: 3,
            self.branch: 2 * nests,
            self.loop: 1.5 * nests,
            self.switch: 0.4 * nests,
            self.jump_out: 2 * bool(self.place.exits),
            self.call: 1 * bool(self.callees),
        }

    def arithmetic(self) -> None:
        form = self.random.choice(SLOW_FORMS if self.chance(0.02) else FORMS)
        self.emit((self.random.choice(["@$p ", "@!$p "]) if form.count(";") == 1 and self.chance(0.12) else "") + form)
        if self.chance(0.6):
            self.mix(self.written)

    def index(self, count: int) -> None:
        """Leaves a number below `count` in %t0."""
        spaced = self.random.choice(["%tid.x", "%tid.y", "%ctaid.x", "%laneid", *self.place.counters * 2])
        self.emit(f"mov.u32 %t0, {spaced};")
        if self.chance(0.5):
            self.emit("mov.u32 %t1, %tid.x; mad.lo.u32 %t0, %t0, <1|2|3>, %t1;")
            if count >= 1024:
                return
        else:
            self.emit("<mad.lo.u32 %t0, %t0, $n, $n|add.u32 %t0, %t0, $r|sub.u32 %t0, $n, %t0|mov.u32 %t0, $r>;")
        mask = (1 << count.bit_length() - 1) - 1
        self.emit(f"<rem.u32 %t0, %t0, {count}|min.u32 %t0, %t0, {count - 1}|and.b32 %t0, %t0, {mask}>;")

    def access(self, opcode: str, base: str, size: int) -> None:
        """A load or store of any width, somewhere in the `size` bytes at `base`."""
        kind, width, letters = self.random.choice(ACCESSES)
        if opcode.startswith("st"):
            kind = kind.replace("s", "u")
        registers = [f"%{letters[0]}{i}" for i in self.random.sample(range(REGISTERS[letters[0]]), len(letters))]
        data = registers[0] if len(registers) == 1 else "{" + ", ".join(registers) + "}"
        if self.chance(0.25):
            address = f"[{base}+{self.random.randrange(size // width) * width}]"
        else:
            self.index(size // width)
            self.emit(f"mul.wide.<u|s>32 %dt, %t0, {width}; add.u64 %at, {base}, %dt;")
            address = "[%at]"
        guard = "@<|!>$p " if self.chance(0.15) else ""
        if opcode.startswith("st"):
            self.emit(f"{guard}{opcode}.{kind} {address}, {data};")
        else:
            self.emit(f"{guard}{opcode}.{kind} {data}, {address};")
            self.mix(registers[-1])

    def load_constant(self) -> None:
        if self.chance(0.8):
            self.access("ld<.global|.global.nc|.global.cg|>", "%in", INPUT_BYTES)
        else:
            self.emit(f"mov.u64 %at, {self.name}_table;")
            self.access("ld.const", "%at", 64)

    def own_memory(self) -> list[tuple[str, str]]:
        """Each state space where the thread has a slot, and the code that leaves its address in %at."""
        return [("local", "mov.u64 %at, frame;")]

    def point_at_own_memory(self, pointer: str) -> None:
        space, code = self.random.choice(self.own_memory())
        self.emit(f"{code} cvta.{space}.u64 {pointer}, %at;" if space else f"{code} mov.u64 {pointer}, %at;")

    def use_own_memory(self) -> None:
        opcode = self.random.choice(["ld", "st"])
        if self.chance(0.2):  # lanes differ in state space
            self.point_at_own_memory("%dt")
            self.point_at_own_memory("%at")
            self.emit("selp.b64 %at, %at, %dt, $p;")
            self.access(opcode, "%at", SLOT_BYTES)
            return
        space, code = self.random.choice(self.own_memory())
        self.emit(code)
        self.access(f"{opcode}.{space}".rstrip("."), "%at", SLOT_BYTES)

    def condition(self) -> None:
        """Leaves it in %q."""
        self.emit(
            self.random.choice(
                [
                    "mov.pred %q, $p;",
                    "setp.<lt|gt>.<s|u>32 %q, $r, $r;",
                    "shr.u32 %t0, %sum, <9|17|25>; and.b32 %t0, %t0, <1|3|7>; setp.<eq|ne>.u32 %q, %t0, 0;",
                    "mov.u32 %t0, <%tid.x|%tid.y|%laneid|%ctaid.x>; setp.<lt|ge|eq|ne>.u32 %q, %t0, <0|1|2|5|16|32>;",
                ]
            )
        )

    def is_uniform(self) -> bool:
        """Whether the next branch is to go one way for the whole block."""
        return self.place.whole_block and self.chance(0.35)

    def nested(self, uniform: bool) -> Place:
        deeper = replace(self.place, depth=self.place.depth + 1)
        if uniform:
            return deeper
        keeps_mask = self.place.mask and self.chance(0.5)
        return replace(deeper, whole_block=False, mask=f"%mask{deeper.depth}" if keeps_mask else None)

    def branch(self) -> None:
        uniform = self.is_uniform()
        inner, otherwise, end = self.nested(uniform), self.label(), self.label()
        if uniform:
            self.emit("and.b32 %t0, <%u0|%u1>, <1|2|12>; setp.eq.u32 %q, %t0, 0;")
        else:
            self.condition()
        if inner.mask and not uniform:
            self.emit(f"vote.sync.ballot.b32 {inner.mask}, %q, {self.place.mask};")
            self.emit(f"and.b32 {inner.mask}, {inner.mask}, {self.place.mask};")
            self.emit(f"@!%q xor.b32 {inner.mask}, {inner.mask}, {self.place.mask};")
        self.emit(f"@!%q bra{'<.uni|>' if uniform else ''} {otherwise};")
        with self.inside(inner if inner.mask else replace(inner, exits=(*inner.exits, end))):
            self.sequence(4)
            self.emit(f"bra {end}; {otherwise}:")
            if self.chance(0.5):
                self.sequence(3)
        self.emit(f"{end}:")

    def loop(self) -> None:
        uniform = self.is_uniform()
        inner, top, middle, again, end = self.nested(uniform), self.label(), self.label(), self.label(), self.label()
        left = f"%left{inner.depth}"
        inner = replace(inner, counters=(*inner.counters, left))
        count = "<%u0|%u1|2|3>" if uniform else "<$r|%sum|%laneid|5>"
        self.emit(f"mov.u32 {left}, {count}; and.b32 {left}, {left}, <3|7>; add.u32 {left}, {left}, 1;")
        if not inner.mask:
            inner = replace(inner, exits=(*inner.exits, again, end))
            if self.chance(0.15):  # a second way in, which makes the loop irreducible
                self.emit(f"@$p bra {middle};")
        elif not uniform:
            self.emit(f"mov.b32 {inner.mask}, {self.place.mask};")
        self.emit(f"{top}:" + (' .pragma "nounroll";' if self.chance(0.8) else ""))
        with self.inside(inner):
            self.sequence(2)
            self.emit(f"{middle}:")
            self.sequence(3)
        self.emit(f"{again}: sub.u32 {left}, {left}, 1; setp.ne.u32 %q, {left}, 0;")
        if inner.mask and not uniform:
            self.emit(f"vote.sync.ballot.b32 %t0, %q, {inner.mask}; and.b32 {inner.mask}, {inner.mask}, %t0;")
        self.emit(f"@%q bra {top}; {end}:")

    def switch(self) -> None:
        table, end, *cases = (self.label() for _ in range(self.random.randint(4, 6)))
        self.index(len(cases))
        self.emit(f"{table}: .branchtargets {', '.join(cases)}; brx.idx %t0, {table};")
        with self.inside(replace(self.nested(uniform=False), mask=None, exits=(*self.place.exits, end))):
            for case in cases:
                self.emit(f"{case}:")
                self.sequence(2)
                if self.chance(0.7):
                    self.emit(f"bra {end};")
        self.emit(f"{end}:")

    def jump_out(self) -> None:
        self.condition()
        self.emit(f"@%q bra {self.random.choice(self.place.exits)};")

    def call(self, callee: str = "", depth: str = "<0|1|2>") -> None:
        self.point_at_own_memory("%dt")
        self.emit("{ .param .b64 a; .param .b64 b; .param .align 8 .b8 c[8]; .param .b32 back; mov.b32 %t0, $r;")
        self.emit(f"st.param.b64 [a], %in; st.param.b64 [b], %dt; st.param.b32 [c], %t0; st.param.b32 [c+4], {depth};")
        if callee or self.chance(0.8):
            self.emit(f"call (back), {callee or self.random.choice(self.callees)}, (a, b, c);")
        else:
            prototype = self.label()
            self.emit(f"mov.u64 %at, {self.callees[0]}; mov.u64 %dt, {self.callees[-1]}; selp.b64 %at, %at, %dt, $p;")
            self.emit(f"{prototype}: .callprototype {re.sub('result|input|lent|pair', '_', SIGNATURE.format('_'))};")
            self.emit(f"call (back), %at, (a, b, c), {prototype};")
        self.emit("ld.param.b32 $R, [back]; }")
        self.mix(self.written)


class FunctionBody(Body):
    """Its caller lends it a slot, in any state space."""

    def own_memory(self) -> list[tuple[str, str]]:
        return [*super().own_memory(), ("", "mov.u64 %at, %lent;")]

    def text(self, function: str) -> str:
        self.emit("ld.param.b64 %in, [input]; ld.param.b64 %lent, [lent]; ld.param.v2.b32 {%t2, %depth}, [pair];")
        self.start_registers("%t2", "%depth")
        self.sequence(4)
        if self.chance(0.3):
            self.emit("setp.eq.u32 %q, %depth, 0; @%q bra done; sub.u32 %depth, %depth, 1;")
            self.call(function, "%depth")
            self.sequence(2)
        self.emit("done: add.u32 %t0, %sum, $r; st.param.b32 [result], %t0; ret;")
        return "\n".join([".func " + SIGNATURE.format(function), "{", *self.lines, "}\n"])


class KernelBody(Body):
    def __init__(self, source: random.Random, name: str, callees: list[str]) -> None:
        super().__init__(source, name, callees, Place())
        self.grid, self.block = source.choice(GRIDS), source.choice(BLOCKS)
        self.threads = math.prod(self.block)
        self.tile = source.choice(["tile", "tile", "dynamic"])

    def statements(self) -> dict[Callable[[], None], float]:
        place = self.place
        in_mask = bool(place.mask)
        return super().statements() | {
            self.shuffle: 1.5 * in_mask,
            self.vote: 1 * in_mask,
            self.add_to_totals: 1,
            self.use_phase: 1 if place.phase == "own" else 8,
            self.block_phase: 2 * (place.whole_block and place.phase == "own" and place.depth < 3),
            self.warp_phase: 0.5 * (place.whole_block and place.phase == "own" and place.depth < 3),
            self.block_vote: 0.4 * (place.whole_block),
            self.leave: 0.15 * (place.depth == 0),
        }

    def slot_memory(self) -> list[tuple[str, str]]:
        return [("shared", "cvt.u64.u32 %at, %slot;"), ("global", "mov.u64 %at, %own;")]

    def own_memory(self) -> list[tuple[str, str]]:
        return super().own_memory() + (self.slot_memory() * 2 if self.place.phase == "own" else [])

    def take_slot(self) -> None:
        """Threads map to slots one to one."""
        step = self.random.choice([n for n in (1, 1, 3, 5, 11, self.threads - 1) if math.gcd(n, self.threads) == 1])
        if self.chance(0.5):
            self.emit("mov.u32 %t0, %thread;")
        else:
            self.emit(f"mad.lo.u32 %t0, %thread, {step}, $n; rem.u32 %t0, %t0, {self.threads};")
        self.emit(f"mov.u32 %t1, {self.tile}; mad.lo.u32 %slot, %t0, {SLOT_BYTES}, %t1;")
        self.emit(f"mul.wide.u32 %dt, %t0, {SLOT_BYTES}; add.u64 %own, %slab, %dt;")

    def block_phase(self) -> None:
        barrier = "<bar.sync 0|bar.sync 0|barrier.sync 0|bar.sync 1>;"
        self.emit(barrier)
        phase = self.random.choice(["read", "read", self.random.choice(COMMUTATIVE)])
        with self.inside(replace(self.place, depth=self.place.depth + 1, phase=phase)):
            self.sequence(4)
        self.emit(barrier)
        if self.chance(0.5):
            self.take_slot()

    def warp_phase(self) -> None:
        self.emit(f"bar.warp.sync {self.place.mask};")
        with self.inside(replace(self.place, depth=self.place.depth + 1, phase="read in warp")):
            for _ in range(2):
                self.emit("mov.u32 %t2, %slot;")
                self.exchange("%t2", "%t2")
                self.emit("cvt.u64.u32 %at, %t2;")
                self.access("ld.shared", "%at", SLOT_BYTES)
        self.emit(f"bar.warp.sync {self.place.mask};")

    def use_phase(self) -> None:
        if self.place.phase == "own":
            space, code = self.random.choice(self.slot_memory())
            operation = "<exch.b32|add.u32|inc.u32|dec.u32|min.s32|xor.b32>"
            self.emit(f"{code} atom.{space}.{operation} $R, [%at+<0|4|28>], $r;")
            self.mix(self.written)
            return
        space, base = self.random.choice([("shared", self.tile), ("shared", self.tile), ("global", "%slab")])
        self.emit(f"mov.u64 %at, {base};")
        if self.place.phase == "read":
            self.access(f"ld.{space}", "%at", self.threads * SLOT_BYTES)
        else:
            self.index(self.random.choice([2, 8, self.threads * SLOT_BYTES // 4]))
            self.emit(f"mad.wide.u32 %at, %t0, 4, %at; red<|.cta|.gpu>.{space}.{self.place.phase} [%at], $r;")

    def add_to_totals(self) -> None:
        """Each operation has 64 bytes of its own."""
        forms = [f"<red.global.{operation}|atom.global.{operation} %t0,> @, $r;" for operation in COMMUTATIVE]
        forms += [f"red.global.{operation} @, $d;" for operation in ("add.u64", "max.s64", "xor.b64")]
        forms += ["atom.global.inc.u32 %t0, @, 1000;"]
        forms += ["and.b32 %t0, $r, 3; cvt.rn.f32.u32 %ft, %t0; red.global.add.f32 @, %ft;"]  # sums stay exact
        forms += ["and.b32 %t0, $r, 65535; cvt.rn.f64.u32 %gt, %t0; red.global.add.f64 @, %gt;"]
        number = self.random.randrange(len(forms))
        self.index(8)
        self.emit("mad.wide.u32 %at, %t0, 8, %out; " + forms[number].replace("@", f"[%at+{64 * number}]"))

    def exchange(self, result: str, value: str) -> None:
        """A shuffle whose result is dropped where the source lane takes no part."""
        mode, width = self.random.choice(["idx", "up", "down", "bfly"]), self.random.choice([32, 32, 16, 8, 2])
        self.emit(f"and.b32 %t1, <$n|$n|$r>, {width - 1}; mov.u32 %t0, %laneid;")
        self.emit(
            {
                "idx": f"and.b32 %t0, %t0, {32 - width}; or.b32 %t0, %t0, %t1;",
                "up": "sub.u32 %t0, %t0, %t1;",
                "down": "add.u32 %t0, %t0, %t1;",
                "bfly": "xor.b32 %t0, %t0, %t1;",
            }[mode]
        )
        control = (32 - width) << 8 | (0 if mode == "up" else 31)
        self.emit(f"shfl.sync.{mode}.b32 %t3|%q2, {value}, %t1, {control}, {self.place.mask};")
        self.emit(f"shr.u32 %t0, {self.place.mask}, %t0; and.b32 %t0, %t0, 1; setp.ne.or.u32 %q, %t0, 0, !%q2;")
        self.emit(f"selp.b32 {result}, %t3, {value}, %q;")

    def shuffle(self) -> None:
        result = self.register("r")
        self.exchange(result, self.register("r"))
        self.mix(result)

    def vote(self) -> None:
        forms = [
            "vote.sync.<all|any|uni>.pred $P, <|!>$p, M;",
            "vote.sync.ballot.b32 %t0, <|!>$p, M; and.b32 $R, %t0, M;",
            "and.b32 %t0, $r, <1|7|-1>; match.any.sync.b32 $R, %t0, M;",
            "redux.sync.<add.s32|min.u32|max.s32|and.b32|or.b32|xor.b32> $R, %r<0|1|2>, M;",
        ]
        self.emit(self.random.choice(forms).replace("M", str(self.place.mask)))
        self.mix(self.written)

    def block_vote(self) -> None:
        self.emit("bar.red.popc.u32 <%u0|%u1>, 0, $p;" if self.chance(0.5) else "bar.red.<and|or>.pred $P, 0, $p;")

    def leave(self) -> None:
        """Some threads exit, and the rest go on to meet without them."""
        self.emit("shr.u32 %t0, %sum, 13; and.b32 %t0, %t0, 7; mov.u32 %t1, %tid.x;")
        self.emit("<setp.ne.u32 %q, %t0, 0|setp.lt.u32 %q, %t1, 20>; vote.sync.ballot.b32 %t0, %q, %mask0;")
        self.emit("and.b32 %mask0, %mask0, %t0; @!%q <exit|ret>;")

    def start(self) -> None:
        self.emit("ld.param.u64 %in, [input]; ld.param.u64 %out, [output]; ld.param.u32 %u0, [argument];")
        self.emit("cvta.to.global.u64 %in, %in; cvta.to.global.u64 %out, %out;")
        for result, index, size in (("%thread", "%tid", "%ntid"), ("%u1", "%ctaid", "%nctaid")):
            self.emit(f"mov.u32 {result}, {index}.z;")
            for axis in "yx":
                self.emit(
                    f"mov.u32 %t0, {size}.{axis}; mov.u32 %t1, {index}.{axis}; mad.lo.u32 {result}, {result}, %t0, %t1;"
                )
        self.emit(f"mad.lo.u32 %number, %u1, {self.threads}, %thread;")
        self.emit(f"mad.wide.u32 %slab, %u1, {self.threads * SLOT_BYTES}, %out; add.u64 %slab, %slab, {TOTALS_BYTES};")
        self.emit(
            f"and.b32 %t0, %thread, -32; sub.u32 %t0, {self.threads}, %t0; shl.b32 %t0, -1, %t0; not.b32 %mask0, %t0;"
        )
        self.start_registers("%number", "%u0")
        self.take_slot()
        self.emit("st.shared.v4.u32 [%slot], {%r5, %r4, %r3, %sum}; st.shared.v2.u64 [%slot+16], {%d1, %d0};")

    def finish(self) -> None:
        total = self.threads * math.prod(self.grid)
        self.emit("ld.local.v2.u64 {%dt, %at}, [frame]; xor.b64 %d0, %d0, %dt; add.u64 %d0, %d0, %at;")
        self.emit("ld.shared.v2.u64 {%dt, %at}, [%slot+<0|16>]; xor.b64 %d1, %d1, %dt; add.u64 %d1, %d1, %at;")
        self.emit(f"mad.wide.u32 %at, %number, 4, %out; add.u64 %at, %at, {TOTALS_BYTES + total * SLOT_BYTES};")
        self.emit("st.global.u32 [%at], %sum;")
        registers = (f"%{letter}{i}" for letter, count in REGISTERS.items() for i in range(count))
        for plane, register in enumerate(registers, 1):
            if register[1] in "rd" or self.chance(0.4):
                self.bits_of(register)
                self.emit(f"st.global.u32 [%at+{4 * total * plane}], %t0;")

    def text(self) -> str:
        self.start()
        self.sequence(16)
        self.finish()
        head = f".entry {self.name}(.param .u64 input, .param .u64 output, .param .u32 argument)"
        return "\n".join([head, "{", f".shared .align 16 .b8 tile[{self.threads * SLOT_BYTES}];", *self.lines, "}\n"])


def generate(seed: int) -> Kernel:
    source, name = random.Random(seed), f"k{seed}"
    text = f".const .align 16 .u32 {name}_table[16] = {{{', '.join(str(random_word(source)) for _ in range(16))}}};\n"
    functions = [f"{name}_f{i}" for i in range(source.choice([0, 0, 0, 1, 2]))]
    for i, function in enumerate(functions):
        place = Place(depth=1, whole_block=False, mask=None, exits=("done",))
        text += FunctionBody(source, name, functions[:i], place).text(function)
    body = KernelBody(source, name, functions)
    text += body.text()
    dynamic_bytes = body.threads * SLOT_BYTES if body.tile == "dynamic" else 0
    return Kernel(name, text, body.grid, body.block, random_word(source), dynamic_bytes)


def module(kernels: list[Kernel]) -> bytes:
    return (HEADER + "".join(kernel.text for kernel in kernels)).encode()
