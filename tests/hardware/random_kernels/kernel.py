"""What the generators of random kernels give, and what the memory that they work on holds."""

import math
import random
import struct
from dataclasses import dataclass

Shape = tuple[int, int, int]

INPUT_BYTES = 1 << 14
SLOT_BYTES = 32  # what each thread has to itself, in shared and in global memory
RESULT_WORDS = 24
TOTALS_BYTES = 1024  # at the start of the output, for atomics
EDGES = [0, 1, 2, 7, 31, 32, 33, 63, 64, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 0xFFFFFF, 0x800000]
EDGES += [0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0xFFFFFFFE, 0x3F800000, 0x7F800000, 0xFF800000, 0x4F000000]
BLOCKS = [(1, 1, 1), (7, 1, 1), (32, 1, 1), (33, 1, 1), (64, 1, 1), (96, 1, 1), (100, 1, 1), (256, 1, 1), (8, 8, 1)]
BLOCKS += [(16, 4, 1), (16, 16, 1), (32, 3, 1), (5, 7, 1), (12, 3, 2), (3, 5, 7), (4, 4, 4), (1, 40, 1), (8, 2, 3)]
GRIDS = [(1, 1, 1), (2, 1, 1), (3, 1, 1), (5, 1, 1), (2, 2, 1), (1, 3, 1), (2, 1, 2)]


@dataclass
class Kernel:
    """`name(const void* input, void* output, unsigned argument)`. The output starts as zeros."""

    name: str
    text: str
    grid: Shape
    block: Shape
    argument: int
    shared_bytes: int = 0

    @property
    def output_bytes(self) -> int:
        return TOTALS_BYTES + math.prod(self.grid + self.block) * (SLOT_BYTES + 4 * RESULT_WORDS)


def random_word(source: random.Random) -> int:
    """An edge case, a small integer, a float near 1, or any bits."""
    kind = source.randrange(5)
    if kind == 0:
        return source.choice(EDGES)
    if kind == 1:
        return source.randrange(-20, 70) & 0xFFFFFFFF
    if kind == 2:
        return source.getrandbits(32) & 0x83FFFFFF | 0x40000000
    return source.getrandbits(32)


def input_bytes() -> bytes:
    source = random.Random(0)
    return b"".join(struct.pack("<I", random_word(source)) for _ in range(INPUT_BYTES // 4))
