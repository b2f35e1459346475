#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "memory/storage.h"

namespace warpsan::engine {

/// Aligned bytes that are reused from block to block.
class Buffer {
 public:
  /// The contents are lost if it has to grow.
  std::byte* reserve(uint64_t bytes) {
    if (data_ == nullptr || bytes > capacity_) {
      storage_.reset();
      data_ = storage_.acquire(bytes, true, 0);
      if (data_ == nullptr) throw std::bad_alloc();
      capacity_ = bytes;
    }
    return data_;
  }
  std::byte* data() const { return data_; }

 private:
  memory::Storage storage_;
  std::byte* data_ = nullptr;
  uint64_t capacity_ = 0;
};

}  // namespace warpsan::engine
