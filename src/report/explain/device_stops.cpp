// A kernel that could not go on: a failed assert, a trap, a bad free, or code that warpsan cannot run.
#include <fmt/core.h>

#include "report/explain/device_access.h"
#include "report/explain/explain.h"

namespace warpsan::report {
namespace {

using findings::DeviceAbort;
using findings::UnsupportedCode;

/// An assert states its own file and line, which serve when the kernel has no line information.
Place place_of(const DeviceAbort& abort, const Context& context) {
  Place place = context.place(abort.site);
  if (place.has_line() || abort.stated_position.line == 0 || place.frames.empty()) return place;
  place.frames.front().file = abort.stated_position.file;
  place.frames.front().line = abort.stated_position.line;
  return place;
}

void explain_bad_operands(DeviceAbort::Cause cause, Diagnostic& diagnostic) {
  using enum DeviceAbort::Cause;
  const auto say = [&](Kind kind, const char* headline, const char* help) {
    diagnostic.kind = kind;
    diagnostic.headline = headline;
    diagnostic.help = {{help}};
  };
  diagnostic.on_a_gpu = cause <= tensor_coordinates ? "the launch fails or hangs, or the copy moves the wrong bytes"
                                                    : "the result is undefined, and the launch may fail";
  if (cause == vector_alignment) {
    say(Kind::misaligned_access, "the address of a vector is not a multiple of the whole vector's size",
        "align the address, as to 16 bytes for an atomic on a `float4`, or work on the elements one by one");
  } else if (cause == discard_alignment) {
    say(Kind::misaligned_access, "the address of a `discard` is not a multiple of 128 bytes",
        "discard only whole cache lines");
  } else if (cause == copy_alignment) {
    say(Kind::misaligned_access, "an address of an asynchronous copy is not aligned",
        "both addresses must be multiples of the size of a `cp.async`, even one that reads less, and of 16 bytes in a "
        "bulk copy or reduction");
  } else if (cause == source_size) {
    say(Kind::bad_copy, "the source size of a `cp.async` is larger than the size of the copy",
        "keep it between 0 and the size of the copy, as with `min(max(bytes_left, 0), 16)`");
  } else if (cause == mbarrier_count) {
    say(Kind::barrier_divergence, "an mbarrier is initialised for more than 1,048,575 arrivals",
        "give it the number of arrivals in each phase");
  } else if (cause == mbarrier_space) {
    say(Kind::invalid_address, "an mbarrier is initialised outside shared memory", "declare the barrier `__shared__`");
  } else if (cause == bulk_size) {
    say(Kind::misaligned_access, "the size of a bulk copy is not a multiple of 16 bytes",
        "round the size down, and copy the rest with ordinary loads and stores");
  } else if (cause == tensor_alignment) {
    say(Kind::misaligned_access, "the shared memory of a tensor copy is not aligned to 128 bytes",
        "declare the tile with `alignas(128)`, and start each stage at a multiple of 128 bytes");
  } else if (cause == tensor_coordinates) {
    say(Kind::misaligned_access, "a tensor copy starts at coordinates that the hardware refuses",
        "the first coordinate times the size of an element must be a multiple of 16 bytes, and a store cannot start "
        "at a negative coordinate");
  } else if (cause == tensor_map_space) {
    say(Kind::invalid_address, "the tensor map of a copy is in local or shared memory",
        "declare the parameter as `const __grid_constant__ CUtensorMap`, or keep the map in global or constant memory");
  } else if (cause == tensor_shape) {
    say(Kind::bad_copy, "a tensor copy does not fit its tensor map",
        "the instruction needs the rank and the mode with which the map was encoded, and a reduction needs a type "
        "that it can work on");
  } else {
    say(Kind::bad_copy, "a tensor copy is given something that is not a valid tensor map",
        "check the result of `cuTensorMapEncodeTiled`, and that the kernel is given the map that it filled in");
  }
}

}  // namespace

Diagnostic explain(const DeviceAbort& abort, const Context& context) {
  const std::string thread = describe_thread(abort.thread, context);
  Diagnostic diagnostic{.kind = Kind::device_assert};
  Label label{place_of(abort, context), "abort", "in " + thread};
  switch (abort.cause) {
    case DeviceAbort::Cause::assertion:
      diagnostic.headline = fmt::format("assertion `{}` failed", abort.expression);
      label.text = "false in " + thread;
      label.focus = {Focus::On::call, "assert"};
      diagnostic.on_a_gpu = launch_fails_with("cudaErrorAssert");
      break;
    case DeviceAbort::Cause::trap:
      diagnostic.headline = "the kernel executed a trap";
      label.text = "reached by " + thread;
      label.focus = {Focus::On::call, "__trap"};
      diagnostic.on_a_gpu = launch_fails_with("cudaErrorLaunchFailure");
      break;
    case DeviceAbort::Cause::stack_overflow:
      diagnostic.kind = Kind::out_of_bounds;
      diagnostic.headline = fmt::format("stack overflow: a thread needs at least {} of stack and has {}",
                                        bytes(abort.stack_bytes), number(abort.stack_limit));
      diagnostic.on_a_gpu = "the launch fails, and every later CUDA call with it";
      diagnostic.help = {
          {"nvcc cannot size the stack for recursion, `alloca` or calls through pointers. Use less of "
           "it, or raise the limit before the launch with `cudaDeviceSetLimit(cudaLimitStackSize, bytes)`"}};
      break;
    case DeviceAbort::Cause::bad_function_pointer:
      diagnostic.kind = Kind::invalid_address;
      diagnostic.headline = "call through a pointer that is not the address of a device function";
      label.text = "called by " + thread;
      diagnostic.on_a_gpu = "the launch fails, and every later CUDA call with it";
      diagnostic.help = {
          {"a function's address taken in host code, and the virtual functions of an object made in host "
           "code, mean nothing on the device. Take the address, or construct the object, in device code"}};
      break;
    default:
      explain_bad_operands(abort.cause, diagnostic);
  }
  diagnostic.labels = {label};
  return diagnostic;
}

Diagnostic explain(const findings::BadDeviceFree& free, const Context& context) {
  Diagnostic diagnostic{
      .kind = Kind::invalid_free,
      .labels = {{context.place(free.site),
                  "free",
                  "called by " + describe_thread(free.thread, context),
                  {Focus::On::call, "free"}}},
      .on_a_gpu =
          "the result is undefined: the launch may fail, or later calls of malloc may hand out the same memory twice"};
  if (!free.object) {
    diagnostic.headline = "a kernel frees a pointer that did not come from malloc";
    diagnostic.help = {{"`free` and `delete` in a kernel take only what `malloc` and `new` in a kernel returned"}};
    return diagnostic;
  }
  const findings::Object& object = *free.object;
  diagnostic.sections = {context.describe(object)};
  if (object.kind != findings::ObjectKind::device_heap) {
    diagnostic.headline =
        fmt::format("a kernel frees {}, which did not come from malloc in a kernel", context.mention(object));
    diagnostic.help = {
        {object.allocated ? "memory that the host allocated must be freed by the host" : "a variable needs no `free`"}};
  } else if (free.offset != 0) {
    diagnostic.headline = fmt::format("a kernel frees a pointer to byte {} of {}, not to its start", free.offset,
                                      context.mention(object));
    diagnostic.help = {{"keep the pointer that `malloc` returned, and free that"}};
  } else {
    diagnostic.headline = fmt::format("{} is freed twice", context.mention(object));
    diagnostic.help = {
        {"free each block once. If several threads share the pointer, let one of them free it, after a barrier"}};
  }
  return diagnostic;
}

Diagnostic explain(const UnsupportedCode& code, const Context& context) {
  Diagnostic diagnostic{.kind = Kind::unsupported, .merge_key = code.detail};
  Label label{context.place(code.site), "instruction", "the launch stopped here"};
  switch (code.what) {
    case UnsupportedCode::What::instruction:
      diagnostic.headline = fmt::format("warpsan cannot run the PTX instruction `{}`", code.detail);
      diagnostic.help = {
          {"if the code has a path for older GPUs that avoids this instruction, build for one, for "
           "example with `-arch=sm_75`"}};
      break;
    case UnsupportedCode::What::function:
      diagnostic.headline = fmt::format("warpsan has no code for the device function `{}`", function_name(code.detail));
      diagnostic.help = {
          {"if the function is yours, build the file that defines it with PTX included, as "
           "`-rdc=true -arch=sm_90` does"}};
      break;
    case UnsupportedCode::What::malformed_ptx:
      diagnostic.headline = fmt::format("warpsan cannot read the program's PTX: {}", code.detail);
      diagnostic.help = {{"rebuild the program, in case the binary is damaged"}};
      break;
  }
  diagnostic.labels = {label};
  diagnostic.notes = {
      "this is a limit of warpsan, not a bug in the program. The rest of the launch was neither run nor "
      "checked, so results that depend on it are wrong"};
  return diagnostic;
}

}  // namespace warpsan::report
