"""Makes up a call's arguments from their types and names: mostly sensible ones, and some wrong.

What a call must read or write through a pointer is always there, or the pointer is null, so no crash is the caller's.
"""

import collections
import ctypes
import mmap
import re
from dataclasses import replace

MOST_ELEMENTS = 3
ADDRESS = "handle CUdeviceptr"
DULL = "(?i)invalid$|_MAX$|TypeMax$"  # enumerators that are never right
WRONG_NUMBERS = [0, 1, 3, 7, 33, 1025, 65537, -1, -2, -(2**31)]
WRONG_SIZES = [*WRONG_NUMBERS, 2**40, 2**62, 2**63 - 1, 2**63, -4096]
# The first pattern that a name matches gives the values that it may sensibly have.
NUMBERS = {
    r"^p?num(?!Chan|Level|.*Levels|_?Bytes)": range(MOST_ELEMENTS + 1),
    r"idx|paramIndex|bottom|corner": [0],
    r"flag|option": [0, 0, 0, 0, 1, 2],
    r"device$|dev$|ordinal|^id$": [0, 0, 0, 1],
    r"offset|^pos|^(src|dst)[XYZL]|level|lod|shared|align": [0, 0, 0, 1],
    r"dim|^[xyz]$|depth|rank|channels|elementSize|ElementStride": [1, 1, 2, 4],
    r"pitch|stride": [64, 512],
    r"[xy]size|(src|dst)Height": [16],
    r"width|height": [1, 4, 16],
    r"version": [12000, 13000],
    r"": [4, 64, 256, 4096],
}
TEXTS = {
    r"path|fileName|fname": [b"/dev/null", b"/no/such/file"],
    r"BusId": [b"0000:01:00.0", b"zz"],
    r"": [b"fill", b"idle", b"variable", b"constant", b"cuInit", b""],
}


def by_name(table, name):
    return next(values for pattern, values in table.items() if re.search(pattern, name, re.I))


class Arguments:
    def __init__(self, toolkit, source, library, image):
        self.toolkit, self.random, self.library = toolkit, source, library
        self.mistakes = source.choice([0.005, 0.03, 0.1])
        self.handles = collections.defaultdict(list)  # by type; the dead stay
        self.kept = []  # streams and graphs may use an argument long after the call
        self.image = self.keep(ctypes.create_string_buffer(image))
        self.image_bytes = len(image)
        self.host = [self.fenced_buffer(), self.fenced_buffer()]
        self.function = ""

    def keep(self, data):
        self.kept.append(data)
        return ctypes.addressof(data)

    def fenced_buffer(self):
        """A closed page follows it, so a copy that is too long cannot spoil Python."""
        size = 1 << 20
        address = self.keep(ctypes.c_char.from_buffer(mmap.mmap(-1, size + mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)))
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address + size), mmap.PAGESIZE, 0)
        return address

    def errs(self):
        return self.random.random() < self.mistakes

    def handle(self, kind):
        known = self.handles[kind]
        if self.errs() or not known:
            # A kernel's handle is an address in the heap, which a copy would spoil.
            kinds = [other for other in self.handles if kind != ADDRESS or not re.search("kern|func", other)]
            others = [handle for other in kinds for handle in self.handles[other][-1:]]
            return self.random.choice([0, 0, 0, 1, 2, 0xDEAD0, 2**64 - 1, *others] if known or self.errs() else [0])
        return self.random.choice(known[-self.random.choice([1, 2, 8]) :])

    def address(self):
        if self.random.random() < 0.1:
            return self.random.choice(self.host)
        return self.handle(ADDRESS) + (self.random.choice([1, 16, 4096, -1]) if self.errs() else 0)

    def number(self, variable):
        values = by_name(NUMBERS, variable.name)
        if variable.name in ("count", "len") and re.search("Batch|SetAccess|Capabilities|Valid", self.function):
            values = range(MOST_ELEMENTS + 1)
        if variable.name == "size" and re.search("cuMem(Addr|Create|Map|SetAcc|Unmap)", self.function):
            values = [2 << 20]
        if variable.name == "size" and self.function.startswith("cuLinkAddData"):
            values = range(self.image_bytes)
        if self.errs() and not isinstance(values, range):
            return self.random.choice(WRONG_SIZES if variable.type == "long" else WRONG_NUMBERS)
        return self.random.choice(values)

    def untyped(self, name):
        """A pointer to void."""
        if name in ("func", "entryFuncAddr", "symbolPtr"):
            return self.handle("handle CUkern_st") if self.errs() else self.library.kernel(self.random.randrange(2))
        if name == "symbol":
            return self.address() if self.errs() else self.library.symbol(self.random.randrange(2))
        if name in ("image", "code", "fatCubin") or self.function.startswith("cuLinkAddData"):
            return self.random.choice([0, self.host[0]]) if self.errs() else self.image
        if re.search("value|data", name, re.I):
            return 0 if self.errs() else self.keep((ctypes.c_uint64 * 1024)(self.random.randrange(3)))
        if re.search("Host$", name) or (re.search("HostRegister|HostUnreg", self.function) and not self.errs()):
            return self.address() if self.errs() else self.random.choice(self.host)
        return self.address()

    def array(self, variable, length):
        elements = (self.toolkit.ctype(variable) * 8)()
        for i in range(length):
            elements[i] = self.value(variable)
        return elements

    def pointer(self, variable):
        target = variable.target()
        if self.errs() or variable.name == "extra":
            return 0
        if variable.name in ("args", "kernelParams"):
            values = ctypes.c_uint64(self.address()), ctypes.c_uint64(self.random.randrange(20))
            return self.keep((ctypes.c_uint64 * 2)(*map(self.keep, values)))
        if variable.type == "char" and variable.pointers == 1:
            return self.keep(ctypes.create_string_buffer(self.random.choice(by_name(TEXTS, variable.name)), 70000))
        if "dgeData" in variable.name or variable.name == "dependencyData":
            return self.keep(self.array(target, MOST_ELEMENTS * self.errs()))
        return self.keep(self.array(target, MOST_ELEMENTS if variable.type in self.toolkit.records else 8))

    def record(self, variable, tag=None):
        """`tag` is the name of the value that the last enum before it got."""
        record = self.toolkit.ctype(variable)()
        fields = [field for field in self.toolkit.fields(variable.type) if not re.match("reserved|pad", field.name)]
        if variable.type in self.toolkit.unions and tag is None:
            fields = [self.random.choice(fields)]
        elif variable.type in self.toolkit.unions:
            named = [field for field in fields if field.name.lower()[:6] in tag]
            fields = sorted(named, key=lambda field: tag.endswith(field.name.lower()))[-1:]
        if re.match("cudaMemcpy3D(Peer)?Parms", variable.type) and not self.errs():  # an array or a pointer, not both
            unused = [side + self.random.choice(["Array", "Array", "Ptr"]) for side in ("src", "dst")]
            fields = [field for field in fields if field.name not in unused]
        for field in fields:
            is_union = field.type in self.toolkit.unions and not field.pointers
            value = self.record(field, tag) if is_union else self.value(field)
            setattr(record, field.name, value)
            if field.type in self.toolkit.enums and not field.pointers:
                name = next((name for name, known in self.toolkit.enums[field.type].items() if known == value), "")
                tag = name.replace("_", "").lower().split("type")[-1].split("attribute")[-1]
        return record

    def value(self, variable):
        if variable.length is not None:
            element = replace(variable, length=None)
            return self.toolkit.ctype(variable)(*(self.value(element) for _ in range(variable.length)))
        if variable.type == "void" and variable.pointers == 1:
            return self.untyped(variable.name)
        if variable.pointers:
            return self.pointer(variable)
        if variable.type == ADDRESS:
            return self.address()
        if variable.type.startswith("handle"):
            return self.handle(variable.type)
        if variable.type == "callback":
            return 0 if self.errs() else ctypes.cast(self.library.callback, ctypes.c_void_p).value
        if variable.type == "cudaChannelFormatDesc" and not self.errs():
            return self.toolkit.ctype(variable)(self.random.choice([8, 32]), 0, 0, 0, self.random.randrange(3))
        if variable.type in self.toolkit.records:
            return self.record(variable)
        if variable.type in self.toolkit.enums:
            values = [value for name, value in self.toolkit.enums[variable.type].items() if not re.search(DULL, name)]
            if variable.type == "cudaMemcpyKind":
                values += [4] * 20  # cudaMemcpyDefault
            return self.random.choice(
                WRONG_NUMBERS if self.errs() or not values else values[: self.random.choice([2, 5, 999])]
            )
        return self.number(variable)
