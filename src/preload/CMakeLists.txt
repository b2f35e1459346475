add_subdirectory(nvml)

# What libwarpsan-gpu.so needs too. Nothing refers to most of it, so it is linked as objects.
file(GLOB common CONFIGURE_DEPENDS jit/*.cpp children.cpp code_patch.cpp fmt_library.cpp modules.cpp python.cpp
  test_scopes.cpp)
add_library(warpsan_preload_common OBJECT ${common})
target_link_libraries(warpsan_preload_common PUBLIC warpsan_runtime)
# python.cpp holds this script as a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/frameworks.py)
file(READ ${PROJECT_SOURCE_DIR}/python/frameworks.py text)
file(CONFIGURE OUTPUT frameworks.inc CONTENT "R\"script(@text@)script\"\n" @ONLY)
set_source_files_properties(python.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(fmt_library.cpp PROPERTIES COMPILE_OPTIONS
  "-fkeep-inline-functions;-fno-inline;-ffunction-sections;-Wno-ignored-optimization-argument")

# warpsan_preloaded(TARGET NAME): libNAME.so, which exports what its folder's exports.map lists.
function(warpsan_preloaded target name)
  # The program may need a newer C++ library than the system's, or replace operator new, so this library has its own.
  # libfmt.so would bring the shared one back in.
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--gc-sections
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:--no-undefined LINKER:--as-needed LINKER:-z,now LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp nvml/*.cpp)
list(REMOVE_ITEM sources ${common})
add_library(warpsan_preload MODULE ${sources})
target_link_libraries(warpsan_preload PRIVATE warpsan_preload_common warpsan_driver warpsan_libraries warpsan_replay
  warpsan_building)
warpsan_preloaded(warpsan_preload warpsan)
# The library also answers to the driver's name. A program that links or opens libcuda.so.1 then starts on a machine
# with no driver, and on a machine with one it cannot reach the real GPU unchecked.
target_link_options(warpsan_preload PRIVATE LINKER:-soname=libcuda.so.1)
# A program may have an allocator of its own. Our malloc is then that one, and so must be the free that we call.
target_link_options(warpsan_preload PRIVATE LINKER:--export-dynamic-symbol=free)

add_executable(warpsan-replay replay/main.cpp)
set_target_properties(warpsan-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It is run as a user's program is, with the sanitizer's runtime preloaded if there is one.
target_compile_options(warpsan-replay PRIVATE -fno-sanitize=all)
target_link_options(warpsan-replay PRIVATE -fno-sanitize=all)
