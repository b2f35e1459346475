"""Sets up each CUDA framework for checking, as the program imports it. docs/python.md says what changes.

libwarpsan.so holds this file, and runs it as the module `_warpsan` when a Python starts. That is before `site`, and in
every Python of the run, so it imports nothing until a framework is used.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from typing import Any


def call(name: str, result: "Any", *arguments: "Any") -> "Any":
    """Calls a function of src/preload/python.cpp. `result` is a type of ctypes."""
    import ctypes

    function = ctypes.CDLL(None)[f"warpsan_python_{name}"]
    function.restype = result
    return function(*arguments)


def ask_for_path(name: str, *arguments: bytes) -> str:
    import ctypes
    import os

    return os.fsdecode(call(name, ctypes.c_char_p, *arguments))


def cache_folder(framework: str) -> str:
    """Real runs need machine code and no lines, and warpsan needs PTX with lines, so the two share no cache."""
    import atexit
    import pathlib
    import shutil
    import tempfile

    root = ask_for_path("cache_folder")
    if not root:
        root = tempfile.mkdtemp(prefix="warpsan-")
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    folder = pathlib.Path(root, framework)
    folder.mkdir(parents=True, exist_ok=True)
    return str(folder)


def is_emulated() -> bool:
    """False under `warpsan gpu`, where libwarpsan-gpu.so holds this file."""
    import ctypes

    return hasattr(ctypes.CDLL(None), "warpsan_python_runtime_function")


def keeps_pools() -> bool:
    import os

    choice = os.environ.get("WARPSAN_POOLS", "").strip().lower()
    if choice not in ("", "keep", "bypass"):
        call("note", None, b"WARPSAN_POOLS must be `bypass` or `keep`, so it was ignored")
    return choice == "keep"


def edit_arguments(owner: "Any", name: str, edit: "Callable[[dict[str, Any]], None]") -> None:
    """Lets `edit` change the arguments, by name, of each call to one of the owner's functions."""
    import functools
    import inspect

    function = getattr(owner, name)
    signature = inspect.signature(function)

    @functools.wraps(function)
    def wrapper(*arguments: "Any", **keywords: "Any") -> "Any":
        bound = signature.bind(*arguments, **keywords)
        edit(bound.arguments)
        return function(*bound.args, **bound.kwargs)

    setattr(owner, name, wrapper)


def set_up_runtime(cyruntime: "Any") -> None:
    """cuda.bindings holds a copy of the runtime that has no symbols. Cython modules, CuPy's among them, reach it
    through this table, which now gets warpsan's functions."""
    import ctypes
    import functools
    import os

    if not is_emulated():
        return
    major, minor = (int(part) for part in sys.modules["cuda.bindings"].__version__.split(".")[:2])
    per_thread = os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "").strip() not in ("", "0")
    set_pointer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
        ("PyCapsule_SetPointer", ctypes.pythonapi)
    )
    for name, capsule in cyruntime.__pyx_capi__.items():
        symbol = name + ("_v2" if major == 12 and name in RENAMED_BY_CUDA_12 else "") + ("_ptsz" if per_thread else "")
        unsupported = ctypes.c_char_p()
        version = major * 1000 + minor * 10
        function = call("runtime_function", ctypes.c_void_p, symbol.encode(), version, ctypes.byref(unsupported))
        if unsupported:
            refuse = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)(function)
            function = ctypes.CFUNCTYPE(ctypes.c_int)(functools.partial(refuse, unsupported))
            REFUSALS.append(function)
        if function:
            set_pointer(capsule, function)


RENAMED_BY_CUDA_12 = ("cudaGetDeviceProperties", "cudaStreamGetCaptureInfo")
REFUSALS: "list[Any]" = []  # ctypes frees a callback that nothing refers to


def set_up_program_cache(utils: "Any") -> None:
    def redirect(arguments: "dict[str, Any]") -> None:
        arguments["path"] = cache_folder("cuda-core")

    if hasattr(utils, "FileStreamProgramCache"):
        edit_arguments(utils.FileStreamProgramCache, "__init__", redirect)


def set_up_nvvm(nvvm: "Any") -> None:
    """Numba's IR, once it has lines, cannot be linked with NVRTC's: they ask for this flag to be merged differently."""
    add = nvvm.add_module_to_program

    def add_module_to_program(prog: int, buffer: "Any", size: int, name: str) -> None:
        if isinstance(buffer, bytes):
            buffer = buffer.replace(b'i32 2, !"Debug Info Version"', b'i32 1, !"Debug Info Version"')
        add(prog, buffer, size, name)

    nvvm.add_module_to_program = add_module_to_program


def set_up_numba(cuda: "Any") -> None:
    def ask_for_lines(arguments: "dict[str, Any]") -> None:
        debug = arguments.get("debug")
        if (cuda.config.CUDA_DEBUGINFO_DEFAULT if debug is None else debug) or "lineinfo" in arguments:
            return
        # With lines, LTO rejects a kernel that uses Numba's runtime. A `jit` that gets only options ignores `lto`.
        if getattr(cuda.config, "CUDA_ENABLE_NRT", False):
            if arguments.get("lto") or arguments.get("func_or_sig") is None:
                return
            arguments["lto"] = False
        arguments["lineinfo"] = True

    if cuda.config.ENABLE_CUDASIM:
        call("note", None, b"NUMBA_ENABLE_CUDASIM is set, so Numba ran its kernels itself, unchecked")
    else:
        edit_arguments(cuda, "jit", ask_for_lines)


def set_up_cupy(cupy: "Any") -> None:
    if keeps_pools():
        return
    cuda, pool = cupy.cuda, cupy.get_default_memory_pool()

    def bypass(size: int, pooled: "Any" = pool.malloc, allocator: "Any" = None) -> "Any":
        # A graph goes on using the temporary arrays of its capture, which only a pool keeps in being.
        stream = cuda.get_current_stream()
        if stream.ptr != 0 and stream.is_capturing():
            return pooled(size)
        return allocator(size) if allocator else cuda.MemoryPointer(cuda.Memory(size), 0)

    class MemoryPool(cuda.MemoryPool):  # type: ignore[name-defined, misc]
        def __init__(self, allocator: "Any" = None) -> None:
            super().__init__(allocator)
            self.allocator = allocator

        def malloc(self, size: int) -> "Any":
            return bypass(size, super().malloc, self.allocator)

    def set_allocator(allocator: "Any" = None, install: "Any" = cuda.set_allocator) -> None:
        install(bypass if allocator == pool.malloc else allocator)

    cuda.MemoryPool, cuda.set_allocator = MemoryPool, set_allocator
    cuda.set_allocator(bypass)
    cuda.set_pinned_memory_allocator(None)


def set_up_pycuda_compiler(compiler: "Any") -> None:
    def ask_for_ptx(arguments: "dict[str, Any]") -> None:
        options = compiler.DEFAULT_NVCC_FLAGS if arguments.get("options") is None else arguments["options"]
        arguments["options"] = [*options] if {"-G", "--device-debug"} & {*options} else [*options, "-lineinfo"]
        arguments.update(target="ptx", code=None)
        if arguments.get("cache_dir") is not False:
            arguments["cache_dir"] = cache_folder("pycuda")
        source = str(arguments["source"])
        if copy := ask_for_path("save_source", b"kernel.cu", source.encode()):
            arguments["source"] = f'#line 1 "{copy}"\n{source}'

    edit_arguments(compiler, "compile", ask_for_ptx)


def set_up_pycuda_pool(tools: "Any") -> None:
    class DeviceMemoryPool(tools.DeviceMemoryPool):  # type: ignore[misc]
        """Passes each request on, and keeps nothing."""

        def allocate(self, size: int) -> "Any":
            return sys.modules["pycuda.driver"].mem_alloc(max(size, 1))

    if not keeps_pools():
        tools.DeviceMemoryPool = DeviceMemoryPool


def prepare_numba(environment: "Any") -> None:
    environment["NUMBA_CACHE_DIR"] = cache_folder("numba")


def prepare_cupy(environment: "Any") -> None:
    environment["CUPY_CACHE_DIR"] = cache_folder("cupy")
    # CuPy's own build of CUB has machine code alone for most GPUs. Without it, CuPy compiles its reductions.
    if is_emulated() or not keeps_pools():
        environment["CUPY_ACCELERATORS"] = ""


def prepare_torch(environment: "Any") -> None:
    if not is_emulated() and not keeps_pools():
        environment["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"


BEFORE_IMPORT = {"numba": prepare_numba, "cupy": prepare_cupy, "torch": prepare_torch}
AFTER_IMPORT = {
    "cuda.bindings": lambda _: None,
    "cuda.bindings.cyruntime": set_up_runtime,
    "cuda.bindings.nvvm": set_up_nvvm,
    "cuda.core.utils": set_up_program_cache,
    "cupy": set_up_cupy,
    "numba.cuda": set_up_numba,
    "pycuda.compiler": set_up_pycuda_compiler,
    "pycuda.tools": set_up_pycuda_pool,
}


class Finder:
    """Lets the other finders find a framework, and takes part in loading it."""

    def __init__(self) -> None:
        self.searching: set[str] = set()

    def find_spec(self, name: str, path: "Sequence[str] | None", target: "Any" = None) -> "ModuleSpec | None":
        if (name not in BEFORE_IMPORT and name not in AFTER_IMPORT) or name in self.searching:
            return None
        self.searching.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self.searching.remove(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            take_part(spec.loader, name)
        return spec


def take_part(loader: "Any", name: str) -> None:
    import os

    execute = loader.exec_module

    def exec_module(module: "Any") -> None:
        if module.__name__ == name and name in BEFORE_IMPORT:
            BEFORE_IMPORT[name](os.environ)
        execute(module)
        if module.__name__ == name and name in AFTER_IMPORT:
            call("uses_framework", None)
            try:
                AFTER_IMPORT[name](module)
            except Exception as error:
                note = f"`{name}` could not be set up for checking, so reports may lack lines or overflows: {error!r}"
                call("note", None, note.encode(errors="replace"))

    loader.exec_module = exec_module


sys.meta_path.insert(0, Finder())
