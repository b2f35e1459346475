find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
warpsan_component(ptx warpsan_support fmt::fmt ${DW_LIBRARY} ${ELF_LIBRARY})
target_compile_options(warpsan_ptx PRIVATE -fwrapv)  # Offsets are the program's, and wrap as they do on a GPU.
warpsan_precompile(warpsan_ptx)
