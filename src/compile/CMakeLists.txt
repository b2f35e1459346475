warpsan_component(compile warpsan_ptx warpsan_matrix warpsan_memory warpsan_texture)
target_compile_options(warpsan_compile PRIVATE -fwrapv)  # As in ptx.
warpsan_precompile(warpsan_compile)
