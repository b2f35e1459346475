"""The functions and types of the toolkit's headers, as much as it takes to call them through ctypes."""

import ctypes
import functools
import re
import subprocess
from dataclasses import dataclass, replace

SCALARS = {
    "char": ctypes.c_byte,
    "short": ctypes.c_short,
    "int": ctypes.c_int,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "long": ctypes.c_long,
    "void": ctypes.c_byte,
}
# Integers that name something.
NUMBERED = r"CUdeviceptr|CU(tex|surf)Object|cuda\w+Object_t|CUmemGenericAllocationHandle|\w+ConditionalHandle"


@dataclass(frozen=True)
class Variable:
    """A parameter or a field. Its type is a key of SCALARS, `enums` or `records`, or else a kind of handle."""

    name: str
    type: str
    pointers: int = 0
    is_const: bool = False
    length: int | None = None

    def target(self):
        return replace(self, pointers=self.pointers - 1)


class Toolkit:
    def __init__(self):
        command = ["nvcc", "-E", "-x", "c", "-Xcompiler=-P", "-include=cuda.h,cuda_runtime_api.h", "/dev/null"]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        text = re.sub(r"__attribute__\s*\(\(.*?\)\)+|__extension__|#.*", "", text)
        text = re.sub(r"\b(long|short)( unsigned)? int\b", r"\1", text)
        self.enums, self.records, self.functions, self.aliases = {}, {}, {}, {}
        self.unions = set()
        count = 1
        while count:
            text, count = re.subn(r"\b(struct|union|enum)\s*(\w*)\s*\{([^{}]*)\}", self.define, text)
        for statement in (" ".join(part.split()) for part in text.split(";")):
            if match := re.fullmatch(r"typedef \w+ ?\( ?\* ?(\w+) ?\).*", statement):
                self.aliases[match[1]] = "callback"
            elif match := re.fullmatch(r"typedef (?:const )?struct (\w+) ?\* ?(\w+)", statement):
                self.aliases[match[2]] = f"handle {match[1]}"
            elif match := re.fullmatch(r"typedef (?:\w+ )*(\w+) (\w+)", statement):
                if match[1] != match[2]:
                    self.aliases[match[2]] = f"handle {match[2]}" if re.fullmatch(NUMBERED, match[2]) else match[1]
            elif match := re.search(r"(?:cudaError_t|CUresult) (cu\w+) ?\((.*)\)$", statement):
                self.functions[match[1]] = [] if match[2].strip() in ("", "void") else match[2].split(",")

    def define(self, match):
        keyword, tag, body = match.groups()
        tag = tag or f"unnamed{len(self.records) + len(self.enums)}"
        if keyword == "enum":
            values, value = {}, -1
            for name, given in re.findall(r"(\w+)\s*(?:=([^,]*))?", body):
                value = int(given, 0) if re.fullmatch(r"\s*(0x\w+|\d+)\s*", given) else value + 1
                values[name] = value
            self.enums[tag] = values
        else:
            self.records[tag] = body
            if keyword == "union":
                self.unions.add(tag)
        return f" {tag} "

    def variable(self, text):
        text, _, size = text.partition("[")
        words = [word for word in re.findall(r"\w+", text) if word not in ("const", "struct", "enum", "union")]
        kind = words[-2] if len(words) > 1 else words[0]
        while kind in self.aliases:
            kind = self.aliases[kind]
        length = int(re.search(r"\d+", size)[0]) - 4 * ("sizeof" in size) if size else None  # less an enum
        return Variable(words[-1], "int" if kind == "unsigned" else kind, text.count("*"), "const" in text, length)

    @functools.cache  # noqa: B019 - there is one toolkit
    def parameters(self, function):
        return [self.variable(text) for text in self.functions[function]]

    @functools.cache  # noqa: B019
    def fields(self, record):
        fields = []
        for declaration in filter(str.strip, self.records[record].split(";")):
            first, *more = declaration.split(",")
            fields.append(self.variable(first))
            fields += [replace(fields[-1], name=name.strip()) for name in more]
        return fields

    @functools.cache  # noqa: B019
    def ctype(self, variable):
        if variable.length is not None:
            return self.ctype(replace(variable, length=None)) * variable.length
        if variable.pointers or variable.type.startswith(("handle", "callback")):
            return ctypes.c_uint64
        if variable.type in self.records:
            base = ctypes.Union if variable.type in self.unions else ctypes.Structure
            fields = [(field.name, self.ctype(field)) for field in self.fields(variable.type)]
            return type(variable.type, (base,), {"_fields_": fields})
        return ctypes.c_int if variable.type in self.enums else SCALARS[variable.type]
