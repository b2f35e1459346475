# libwarpsan-gpu.so is to `warpsan gpu` what libwarpsan.so is to a plain run. It leaves the real CUDA in place.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpsan_gpu MODULE ${sources})
target_link_libraries(warpsan_gpu PRIVATE warpsan_preload_common warpsan_replay)
# It is always preloaded, and reads its thread's state in every callback.
target_compile_options(warpsan_gpu PRIVATE -ftls-model=initial-exec)
warpsan_precompile(warpsan_gpu cuda.h)
warpsan_preloaded(warpsan_gpu warpsan-gpu)
