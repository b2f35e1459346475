warpsan_component(fatbin)
