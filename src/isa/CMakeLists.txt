# For code made of handlers (see simd.h). No option here changes a result: they let the 32-lane loops vectorise rather than
# become memcpy, keep a*b+c as two roundings, and drop the prologues that some distributions' compilers add.
add_library(warpsan_simd_options INTERFACE)
target_compile_options(warpsan_simd_options INTERFACE
  -O3 -fno-math-errno -fno-trapping-math -ffp-contract=off -fno-strict-aliasing
  $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns> -fno-stack-protector -fcf-protection=none)

warpsan_component(isa warpsan_ptx)
target_link_libraries(warpsan_isa PRIVATE warpsan_simd_options)
