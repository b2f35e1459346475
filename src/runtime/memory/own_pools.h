// What a program says of the pools that it runs itself. A mistake is reported, and changes nothing.
#pragma once

#include "runtime/call.h"

namespace warpsan::runtime {

void open_pool(Call& call, uint64_t address, uint64_t bytes);
void cut_piece(Call& call, uint64_t address, uint64_t bytes);
void resize_piece(Call& call, uint64_t address, uint64_t bytes);
void return_piece(Call& call, uint64_t address);
void mark_written(Call& call, uint64_t address, uint64_t bytes);

}  // namespace warpsan::runtime
