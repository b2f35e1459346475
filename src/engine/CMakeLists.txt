warpsan_component(engine warpsan_compile fmt::fmt Threads::Threads)
target_link_libraries(warpsan_engine PRIVATE warpsan_simd_options)
