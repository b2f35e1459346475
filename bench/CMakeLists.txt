# The target bench_programs builds what run.py runs. warpsan itself needs neither nvcc nor OpenCL.
find_program(NVCC nvcc)
if(NOT NVCC)
  return()
endif()

file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp)
add_library(bench_driver STATIC driver.cpp ${workloads})

# nvcc_output(NAME SOURCE FLAGS ... INPUTS ...) builds as a user would, with the static runtime.
function(nvcc_output name source)
  cmake_parse_arguments(PARSE_ARGV 2 the "" "" "FLAGS;INPUTS")
  add_custom_command(
    OUTPUT ${name}
    COMMAND ${NVCC} ${the_FLAGS} -std=c++17 -arch=sm_90 -MD -MF ${name}.d -o ${name}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${the_INPUTS}
    DEPENDS ${source} ${the_INPUTS}
    DEPFILE ${name}.d
    VERBATIM)
endfunction()

set(optimised -O2 -lineinfo)
nvcc_output(cuda_kernels.o cuda_kernels.cu FLAGS -c ${optimised})
nvcc_output(cuda_debug_kernels.o cuda_debug_kernels.cu FLAGS -c -g -G)
nvcc_output(cuda_thrust.o kernels/thrust.cu FLAGS -c ${optimised})
nvcc_output(bench_cuda cuda_device.cu FLAGS ${optimised}
  INPUTS cuda_kernels.o cuda_debug_kernels.o cuda_thrust.o $<TARGET_FILE:bench_driver>)

set(programs small launches many_kernels footprint bugs growth)
foreach(program ${programs})
  nvcc_output(${program} programs/${program}.cu FLAGS ${optimised})
endforeach()

add_executable(host_triad programs/host_triad.cpp)
target_compile_options(host_triad PRIVATE -O3)
target_link_libraries(host_triad PRIVATE Threads::Threads)

add_custom_target(bench_programs DEPENDS bench_cuda host_triad ${programs})

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(bench_opencl opencl_device.cpp)
  target_compile_definitions(bench_opencl PRIVATE WARPSAN_KERNEL_DIR="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
  target_link_libraries(bench_opencl PRIVATE bench_driver OpenCL::OpenCL)
  add_dependencies(bench_programs bench_opencl)
endif()
