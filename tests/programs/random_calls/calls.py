"""calls.py LIBRARY PTX SEED...: for each seed, a process calls the runtime and the driver in a random order.

Prints the seeds whose process crashed or hung, and then how many functions have both succeeded and failed. With one
seed, it prints each call too.
"""

import collections
import ctypes
import mmap
import os
import random
import re
import signal
import sys
import traceback
from pathlib import Path

from arguments import ADDRESS, Arguments
from toolkit import Toolkit

CALLS = 300
PATIENCE = 30  # seconds
THEMES = [
    "Graph",
    "Graph|Capture",
    "Stream|Event",
    "Array|Tex|Surf",
    "Memcpy|Memset",
    "Launch|Func|Kernel",
    "Ctx|Device",
]
THEMES += ["Pool|Async$", "Module|Library|Link", "cuMem[A-Z]|Host", "Node", "."]
GIVES_ADDRESS = r"Malloc|Alloc|Reserve|SymbolAddress|GetGlobal|DevicePointer"
COMMON = r"cuda(Malloc(Host|Managed|Async)?|Free|LaunchKernel|MemcpyAsync|Graph(Launch|Instantiate)|StreamCreate)$"


def supported(toolkit):
    page = (Path(__file__).parents[3] / "docs/coverage.md").read_text()
    names = set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*?\|(.*?)\|", page, re.M))))
    return [name for name in toolkit.functions if re.sub(r"_v\d", "", name) in names]


def result_type(function, parameter):
    """The kind of handle that the call may leave in this argument."""
    if parameter.is_const or not parameter.pointers:
        return None
    if parameter.type == "void":
        return ADDRESS if parameter.pointers == 2 and re.search(GIVES_ADDRESS, function) else None
    return parameter.type if parameter.pointers == 1 and parameter.type.startswith("handle") else None


class Caller:
    def __init__(self, library, image, is_verbose):
        self.toolkit, self.library, self.image, self.is_verbose = Toolkit(), library, image, is_verbose
        self.functions = supported(self.toolkit)
        self.outcomes = mmap.mmap(-1, len(self.functions))  # shared with the children: 1 for success, 2 for failure
        self.makers = collections.defaultdict(list)
        for function in self.functions:
            for parameter in self.toolkit.parameters(function):
                self.makers[result_type(function, parameter)].append(function)
        # The library links the runtime, so it leads to its functions.
        self.runtime, self.driver = library, ctypes.CDLL("libcuda.so.1")

    def call(self, function, arguments, depth=0):
        parameters = self.toolkit.parameters(function)
        for parameter in parameters:
            kind = ADDRESS if parameter.type == "void" else parameter.type
            for _ in range(3 if depth < 2 and not result_type(function, parameter) else 0):
                if kind in self.makers and not arguments.handles[kind]:
                    self.call(arguments.random.choice(self.makers[kind]), arguments, depth + 1)
        arguments.function = function
        values = [arguments.value(parameter) for parameter in parameters]
        results = [(result_type(function, each), value) for each, value in zip(parameters, values, strict=True)]
        results = [(kind, ctypes.c_uint64.from_address(value)) for kind, value in results if kind and value]
        before = [result.value for _, result in results]
        entry = getattr(self.runtime if function.startswith("cuda") else self.driver, function)
        entry.argtypes = [self.toolkit.ctype(parameter) for parameter in parameters]
        if self.is_verbose:
            print(function, *(hex(value) if isinstance(value, int) else "..." for value in values), end=" ", flush=True)
        error = entry(*values)
        if self.is_verbose:
            print("=", error, flush=True)
        self.outcomes[self.functions.index(function)] |= 2 if error else 1
        for (kind, result), old in zip(results, before, strict=True):
            if not error and result.value != old:
                arguments.handles[kind].append(result.value)

    def play(self, seed):
        signal.alarm(PATIENCE)
        source = random.Random(seed)
        arguments = Arguments(self.toolkit, source, self.library, self.image)
        theme = "|".join([*source.sample(THEMES, 2), COMMON])
        functions = [name for name in self.functions if re.search(theme, name) or source.random() < 0.03]
        weights = [4 if re.match(COMMON, name) else 0.3 if "Destroy" in name else 1 for name in functions]
        if seed % 8:
            self.runtime.cudaFree(None)
        for function in source.choices(functions, weights, k=CALLS):
            self.call(function, arguments)


def main():
    library = ctypes.CDLL(sys.argv[1])
    library.kernel.restype = library.symbol.restype = ctypes.c_uint64
    seeds = sys.argv[3:]
    caller = Caller(library, Path(sys.argv[2]).read_bytes(), is_verbose=len(seeds) == 1)
    for seed in map(int, seeds):
        if (child := os.fork()) == 0:
            try:
                caller.play(seed)
            except Exception:
                traceback.print_exc()
                os._exit(1)
            ctypes.CDLL(None).exit(0)  # with the runtime's teardown, and without Python's
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            print(f"seed {seed} ended with {status}", flush=True)
    print(caller.outcomes[:].count(3), "of", len(caller.functions))


if __name__ == "__main__":
    main()
