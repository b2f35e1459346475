#pragma once

#include <driver_types.h>

namespace warpsan::runtime {

const char* error_name(cudaError_t error);
const char* error_message(cudaError_t error);

}  // namespace warpsan::runtime
