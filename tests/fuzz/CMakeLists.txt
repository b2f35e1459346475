# warpsan_fuzzer(NAME [SOURCES FILE...] COMPONENTS NAME...): NAME.cpp as the libFuzzer program NAME_fuzzer.
# The fuzzer is steered by what it covers of these components, and of these files of src/, which stand in for a
# component that is too large to build for the sake of a few.
add_custom_target(fuzzers)
function(warpsan_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;COMPONENTS")
  list(TRANSFORM _SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/)
  list(TRANSFORM _COMPONENTS PREPEND warpsan_)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}.cpp ${_SOURCES})
  target_link_libraries(${name}_fuzzer PRIVATE ${_COMPONENTS} fmt::fmt)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
  if(WARPSAN_SANITIZE MATCHES address)
    foreach(target ${name}_fuzzer ${_COMPONENTS})
      target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
  endif()
endfunction()

warpsan_fuzzer(capture COMPONENTS capture)
warpsan_fuzzer(elf COMPONENTS fatbin device
  SOURCES cli/run/programs.cpp doctor/binary.cpp doctor/elf_object.cpp doctor/provenance.cpp runtime/host/elf_file.cpp)
warpsan_fuzzer(expression COMPONENTS values)
target_compile_definitions(expression_fuzzer PRIVATE WARPSAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
warpsan_fuzzer(fatbin COMPONENTS fatbin)
warpsan_fuzzer(kernel COMPONENTS engine)
warpsan_fuzzer(ptx COMPONENTS ptx compile)
