# The target bench_programs builds what run.py runs. warpsan itself needs neither nvcc nor OpenCL.
find_package(OpenCL QUIET)
find_program(NVCC nvcc)
if(NOT OpenCL_FOUND OR NOT NVCC)
  return()
endif()

add_library(bench_driver STATIC driver.cpp workloads.cpp)

add_executable(bench_opencl opencl_device.cpp)
target_compile_definitions(bench_opencl PRIVATE WARPSAN_KERNEL_DIR="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_link_libraries(bench_opencl PRIVATE bench_driver OpenCL::OpenCL)

# Builds as a user would, with the static runtime.
function(nvcc_program name source)
  add_custom_command(
    OUTPUT ${name}
    COMMAND ${NVCC} -O2 -lineinfo -std=c++17 -arch=sm_90 -MD -MF ${name}.d -o ${name}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN}
    DEPENDS ${source} ${ARGN}
    DEPFILE ${name}.d
    VERBATIM)
endfunction()
nvcc_program(bench_cuda cuda_device.cu $<TARGET_FILE:bench_driver>)
nvcc_program(small small.cu)

add_custom_target(bench_programs DEPENDS bench_opencl bench_cuda small)
