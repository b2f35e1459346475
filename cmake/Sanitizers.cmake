# Builds warpsan itself under sanitizers, with clang (docs/testing.md).
set(WARPSAN_SANITIZE "" CACHE STRING "What to give -fsanitize: address,undefined or thread")
if(NOT WARPSAN_SANITIZE)
  return()
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
add_compile_options(-fsanitize=${WARPSAN_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
                    -Wno-unknown-warning-option -Wno-unknown-pragmas -Wno-pass-failed "SHELL:-Xclang -fno-pch-timestamp")
# Compiled kernels have no type to check a call against, and vptr needs the shared C++ library.
add_compile_options(-fno-sanitize=function,vptr)
add_link_options(-fsanitize=${WARPSAN_SANITIZE})

# The checked program is built without the sanitizer, so the launcher preloads this as well.
add_link_options($<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>:-shared-libsan>)
string(SUBSTRING ${WARPSAN_SANITIZE} 0 1 initial)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.${initial}san-x86_64.so
                OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET runtime PARENT_PATH CMAKE_BUILD_RPATH)
# Other libraries call warpsan's hooks before its constructors run. This one's starts the sanitizer sooner.
# ThreadSanitizer would set its signal handlers through those hooks while it starts, so it gets none.
file(CONFIGURE OUTPUT start_sanitizer.cpp CONTENT [=[
int instrumented(int* word) { return *word; }
extern "C" [[gnu::visibility("default"), clang::disable_sanitizer_instrumentation]] const char* __tsan_default_options() {
  return "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:die_after_fork=0:report_signal_unsafe=0";
}
]=])
add_library(start_sanitizer SHARED ${PROJECT_BINARY_DIR}/start_sanitizer.cpp)
target_link_options(start_sanitizer PRIVATE -nostartfiles LINKER:-z,initfirst)
if(WARPSAN_SANITIZE STREQUAL thread)
  # First, or the runtime would find its own default options.
  set(WARPSAN_SANITIZER_RUNTIME ${PROJECT_BINARY_DIR}/libstart_sanitizer.so:${runtime})
  add_compile_definitions(WARPSAN_THREAD_SANITIZER)
else()
  set(WARPSAN_SANITIZER_RUNTIME ${runtime}:${PROJECT_BINARY_DIR}/libstart_sanitizer.so)
endif()
