cmake_minimum_required(VERSION 3.22)
project(warpsan VERSION 0.3.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(WARPSAN_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${WARPSAN_WERROR}>:-Werror>)
add_compile_options(-Wno-restrict)  # GCC 12 misfires on std::string (its bug 105329).
include_directories(src)
include(cmake/Sanitizers.cmake)

find_package(cereal REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Components.cmake)

# Each component may use only those listed before it.
foreach(component support fatbin ptx device findings memory isa values remote matrix texture races streams compile jit
                  codegen engine debuggee runtime capture replay driver libraries building preload gpu report
                  doctor vary cli)
  if(EXISTS ${CMAKE_SOURCE_DIR}/src/${component}/CMakeLists.txt)
    add_subdirectory(src/${component})
  endif()
endforeach()

add_subdirectory(packaging)
add_subdirectory(tests/unit)
add_subdirectory(tests/fuzz)
add_subdirectory(tests/coverage EXCLUDE_FROM_ALL)
add_subdirectory(bench EXCLUDE_FROM_ALL)
