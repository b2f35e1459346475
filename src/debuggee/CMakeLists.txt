warpsan_component(debuggee warpsan_engine warpsan_remote warpsan_values)
warpsan_precompile(warpsan_debuggee immintrin.h memory_resource list fmt/format.h)
# Only these run for each store, or each instruction.
set_source_files_properties(history/journal.cpp history/write_log.cpp history/saved_page.cpp threads/kept_values.cpp
                            inspection/stepping.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
target_compile_options(warpsan_debuggee PRIVATE -O1)
