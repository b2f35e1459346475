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
                OUTPUT_VARIABLE WARPSAN_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
if(WARPSAN_SANITIZE STREQUAL thread)
  add_compile_definitions(WARPSAN_THREAD_SANITIZER)
endif()
