# `warpsan explain` prints from the manual's pages on the checks and on errors, which are compiled in as strings.
foreach(page checks errors)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  file(READ ${PROJECT_SOURCE_DIR}/docs/${page}.md text)
  file(CONFIGURE OUTPUT ${page}_page.inc CONTENT "R\"page(@text@)page\"\n" @ONLY)
endforeach()

find_package(pugixml REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpsan ${sources})
target_include_directories(warpsan PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(warpsan PRIVATE WARPSAN_VERSION="${PROJECT_VERSION}")
if(WARPSAN_SANITIZE)
  set_source_files_properties(run/programs.cpp PROPERTIES
    COMPILE_DEFINITIONS WARPSAN_SANITIZER_RUNTIME="${WARPSAN_SANITIZER_RUNTIME}")
endif()
target_compile_options(warpsan PRIVATE -O1)
target_link_libraries(warpsan PRIVATE warpsan_capture warpsan_doctor warpsan_vary warpsan_report warpsan_remote warpsan_values
                      warpsan_device warpsan_cuda_headers pugixml ${EDIT_LIBRARY})
warpsan_precompile(warpsan filesystem fstream fmt/format.h)
add_dependencies(warpsan warpsan_error_table)
# In a build, links take the place of the stand-ins' scripts.
foreach(tool compute-sanitizer cuda-memcheck)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
  file(CREATE_LINK ../warpsan ${PROJECT_BINARY_DIR}/stand-ins/${tool} SYMBOLIC)
endforeach()
set_target_properties(warpsan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
