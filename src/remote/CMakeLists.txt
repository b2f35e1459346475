warpsan_component(remote warpsan_findings warpsan_ptx)
target_compile_options(warpsan_remote PRIVATE -O1)
