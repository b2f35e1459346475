warpsan_component(support)
