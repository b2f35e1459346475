// What the other files would take from libfmt.so. See CMakeLists.txt.
#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>
