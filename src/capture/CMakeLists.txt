find_package(nlohmann_json REQUIRED)
warpsan_component(capture warpsan_findings nlohmann_json::nlohmann_json ${ZSTD_LIBRARY})
set_property(SOURCE description.cpp PROPERTY COMPILE_OPTIONS -O1)
