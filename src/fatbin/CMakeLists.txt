find_library(ELF_LIBRARY elf REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
warpsan_component(fatbin ${ELF_LIBRARY} ${LZ4_LIBRARY} ${ZSTD_LIBRARY})
