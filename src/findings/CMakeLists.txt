find_package(cereal REQUIRED)
warpsan_component(findings warpsan_support cereal::cereal fmt::fmt)
