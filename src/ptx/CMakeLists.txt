find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
warpsan_component(ptx warpsan_support fmt::fmt ${DW_LIBRARY} ${ELF_LIBRARY})
warpsan_precompile(warpsan_ptx)
