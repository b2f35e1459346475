// A system call that meets a guarded page raises no signal, and fails. So the C library's usual ways to read and write
// a buffer open it first, and have their access judged afterwards. These, too, may be called before any constructor.
#include <sys/types.h>

#include <algorithm>
#include <cstddef>

#include "preload/next.h"
#include "runtime/schedule/host_access.h"

namespace {

using warpsan::CallName;
using warpsan::preload::call_next;
using warpsan::runtime::SystemBuffer;

enum class Buffer : bool { read, written };

/// Laid out as struct iovec.
struct Piece {
  void* start;
  size_t bytes;
};

/// For a function that says how many items of `unit` bytes it moved.
template <CallName Function>
ssize_t move(Buffer use, Piece piece, size_t unit, auto... arguments) {
  const SystemBuffer buffer(piece.start, piece.bytes);
  const ssize_t count = call_next<Function, ssize_t>(arguments...);
  const size_t moved = count > 0 ? std::min(count * unit, piece.bytes) : 0;
  buffer.judge(Function.text, moved, use == Buffer::written);
  return count;
}

/// Holds each piece open in a frame of its own, since a signal handler may be the caller and cannot allocate.
template <CallName Function>
ssize_t move_pieces(Buffer use, int file, const Piece* pieces, int count, int index = 0, size_t before = 0) {
  constexpr int kMostPieces = 1024;
  if (index >= count || count > kMostPieces || pieces == nullptr)
    return call_next<Function, ssize_t>(file, pieces, count);
  const Piece piece = pieces[index];
  const SystemBuffer buffer(piece.start, piece.bytes);
  const ssize_t moved = move_pieces<Function>(use, file, pieces, count, index + 1, before + piece.bytes);
  if (moved > static_cast<ssize_t>(before)) {
    buffer.judge(Function.text, std::min(moved - before, piece.bytes), use == Buffer::written);
  }
  return moved;
}

}  // namespace

// The arguments after the buffer and its size are all integers or pointers, and are passed on in their registers.
#define WARPSAN_BYTES(name, use)                                                                           \
  ssize_t guarded_##name(int, void*, size_t, size_t, size_t, size_t) asm(#name);                           \
  ssize_t guarded_##name(int file, void* start, size_t bytes, size_t fourth, size_t fifth, size_t sixth) { \
    return move<#name>(Buffer::use, {start, bytes}, 1, file, start, bytes, fourth, fifth, sixth);          \
  }

#define WARPSAN_ITEMS(name, use)                                                            \
  ssize_t guarded_##name(void*, size_t, size_t, void*) asm(#name);                          \
  ssize_t guarded_##name(void* start, size_t unit, size_t count, void* file) {              \
    return move<#name>(Buffer::use, {start, unit * count}, unit, start, unit, count, file); \
  }

#define WARPSAN_PIECES(name, use)                                                           \
  ssize_t guarded_##name(int, const void*, int) asm(#name);                                 \
  ssize_t guarded_##name(int file, const void* pieces, int count) {                         \
    return move_pieces<#name>(Buffer::use, file, static_cast<const Piece*>(pieces), count); \
  }

#pragma GCC visibility push(default)
extern "C" {
WARPSAN_BYTES(read, written)
WARPSAN_BYTES(pread, written)
WARPSAN_BYTES(pread64, written)
WARPSAN_BYTES(recv, written)
WARPSAN_BYTES(recvfrom, written)
WARPSAN_BYTES(write, read)
WARPSAN_BYTES(pwrite, read)
WARPSAN_BYTES(pwrite64, read)
WARPSAN_BYTES(send, read)
WARPSAN_BYTES(sendto, read)
WARPSAN_ITEMS(fread, written)
WARPSAN_ITEMS(fwrite, read)
WARPSAN_PIECES(readv, written)
WARPSAN_PIECES(writev, read)
}
#pragma GCC visibility pop
