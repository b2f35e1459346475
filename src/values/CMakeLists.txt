warpsan_component(values warpsan_isa warpsan_support fmt::fmt)
warpsan_precompile(warpsan_values fmt/format.h)
