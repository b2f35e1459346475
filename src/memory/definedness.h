#pragma once

#include <cstdint>

namespace warpsan::memory {

/// Which bytes of an object have been written.
class Definedness {};

}  // namespace warpsan::memory
