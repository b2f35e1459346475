include(${PROJECT_SOURCE_DIR}/cmake/Toolkit.cmake)
warpsan_component(runtime warpsan_device warpsan_engine warpsan_cuda_headers)
add_dependencies(warpsan_runtime warpsan_error_table)
