find_package(nlohmann_json REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
warpsan_component(report warpsan_support warpsan_findings nlohmann_json::nlohmann_json fmt::fmt ${DW_LIBRARY})
set_property(SOURCE formats/sarif.cpp PROPERTY COMPILE_DEFINITIONS WARPSAN_VERSION="${PROJECT_VERSION}")
# Its time is spent in libdw.
target_compile_options(warpsan_report PRIVATE -O1)
warpsan_precompile(warpsan_report fmt/format.h)
