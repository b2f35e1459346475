"""Runs random kernels through the driver API, on a GPU or under warpsan, and prints a digest of each one's output."""

import argparse
import ctypes
import importlib
import zlib
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

from kernel import Kernel, input_bytes

KERNELS_IN_A_MODULE = 20
STRIDE = 1 << 18  # between their outputs
CU_JIT_OPTIMIZATION_LEVEL = 7
CU_LIMIT_STACK_SIZE = 0
driver = ctypes.CDLL("libcuda.so.1")


def call(function: str, *arguments: object) -> None:
    if error := getattr(driver, function)(*arguments):
        raise SystemExit(f"{function} gave error {error}")


def allocate(size: int) -> c_uint64:
    address = c_uint64()
    call("cuMemAlloc_v2", byref(address), c_size_t(size))
    return address


def outputs(kernels: list[Kernel], image: bytes, inputs: c_uint64, level: int | None) -> Iterator[bytes]:
    module, function, size = c_void_p(), c_void_p(), STRIDE * len(kernels)
    options: list[object] = (
        [0, None, None] if level is None else [1, byref(c_uint32(CU_JIT_OPTIMIZATION_LEVEL)), byref(c_uint64(level))]
    )
    call("cuModuleLoadDataEx", byref(module), image, *options)
    results = allocate(size)
    call("cuMemsetD8_v2", results, 0, c_size_t(size))
    for i, kernel in enumerate(kernels):
        call("cuModuleGetFunction", byref(function), module, kernel.name.encode())
        values = [inputs, c_uint64(results.value + i * STRIDE), c_uint32(kernel.argument)]
        parameters = (c_void_p * 3)(*map(ctypes.addressof, values))
        call("cuLaunchKernel", function, *kernel.grid, *kernel.block, kernel.shared_bytes, None, parameters, None)
    host = ctypes.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", host, results, c_size_t(size))
    call("cuMemFree_v2", results)
    call("cuModuleUnload", module)
    for i, kernel in enumerate(kernels):
        yield ctypes.string_at(ctypes.addressof(host) + i * STRIDE, kernel.output_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=["ptx", "cuda"])
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--level", type=int, help="how hard a GPU's assembler optimises")
    parser.add_argument("--keep", type=Path, help="a folder for each kernel's text and output")
    options = parser.parse_args()
    generator = importlib.import_module(f"{options.language}_generator")

    context, data = c_void_p(), input_bytes()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuCtxSetLimit", CU_LIMIT_STACK_SIZE, c_size_t(3072))
    inputs = allocate(len(data))
    call("cuMemcpyHtoD_v2", inputs, data, c_size_t(len(data)))
    for first in range(0, len(options.seeds), KERNELS_IN_A_MODULE):
        kernels = [generator.generate(seed) for seed in options.seeds[first : first + KERNELS_IN_A_MODULE]]
        for kernel, output in zip(
            kernels, outputs(kernels, generator.module(kernels), inputs, options.level), strict=True
        ):
            print(f"{kernel.name} {zlib.crc32(output):08x}\n", end="", flush=True)  # in one write
            if options.keep:
                (options.keep / f"{kernel.name}.txt").write_text(kernel.text)
                (options.keep / f"{kernel.name}.bin").write_bytes(output)
    call("cuMemFree_v2", inputs)


if __name__ == "__main__":
    main()
