include(${PROJECT_SOURCE_DIR}/cmake/Toolkit.cmake)
warpsan_component(runtime warpsan_device warpsan_debuggee warpsan_cuda_headers)
add_dependencies(warpsan_runtime warpsan_error_table)
warpsan_precompile(warpsan_runtime memory_resource unordered_set driver_types.h)
if(WARPSAN_SANITIZE)
  # Programs may pass any number for one of CUDA's enumerations.
  target_compile_options(warpsan_runtime PUBLIC -fno-sanitize=enum)
endif()
