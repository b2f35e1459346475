# For code made of handlers (see simd.h). These let the 32-lane loops vectorise, keep a*b+c as two roundings, and drop
# the prologues that some distributions' compilers add.
add_library(warpsan_simd_options INTERFACE)
target_compile_options(warpsan_simd_options INTERFACE
  -fno-math-errno -fno-trapping-math -ffp-contract=off -fno-strict-aliasing
  -fno-stack-protector -fcf-protection=none)
if(NOT WARPSAN_SANITIZE)
  target_compile_options(warpsan_simd_options BEFORE INTERFACE -O3)
endif()

warpsan_component(isa warpsan_ptx)
target_link_libraries(warpsan_isa PRIVATE warpsan_simd_options)
warpsan_precompile(warpsan_isa immintrin.h)
# The names of the meanings must match those in the bitcode of src/codegen.
target_compile_options(warpsan_isa PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fclang-abi-compat=17>)
