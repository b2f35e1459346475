#include "report/explain/device_access.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/explain/explain.h"
#include "report/source/syntax.h"
#include "support/driver_names.h"

namespace warpsan::report {
namespace {

using findings::AccessKind;
using findings::BadAccess;
using findings::BadAccessSite;
using findings::Object;
using findings::ObjectKind;
using Problem = BadAccess::Problem;

struct AccessWords {
  std::string_view role, noun, preposition;
};

const AccessWords& words(AccessKind kind) {
  static constexpr std::array<AccessWords, 3> kWords = {
      {{"read", "read", "of"}, {"write", "write", "to"}, {"atomic", "atomic update", "of"}}};
  return kWords.at(static_cast<size_t>(kind));
}

/// Also if the index is unsigned and has wrapped around.
bool has_negative_index(const BadAccessSite& site) {
  return site.offset < 0 || static_cast<int32_t>(site.offset / std::max(site.bytes, 1U)) < 0;
}

/// Completes the diagnostic for one kind of problem.
class Explainer {
 public:
  Explainer(const BadAccess& access, const Context& context, Diagnostic& diagnostic)
      : access_(access), first_(access.sites.front()), context_(context), out_(diagnostic) {}

  void out_of_bounds() {
    out_.kind = Kind::out_of_bounds;
    out_.on_a_gpu = access_.traps ? launch_fails_with("cudaErrorIllegalAddress") : silent_overflow();
    if (!access_.object) {
      out_.headline = fmt::format("{} {}, which is outside every variable", action(), target());
      return;
    }
    const Object& object = *access_.object;
    if (object.kind == ObjectKind::dynamic_shared && object.size == 0) {
      out_.headline = fmt::format("{} {}, but the launch asks for no dynamic shared memory", action(), target());
    } else {
      out_.headline = fmt::format("{} {}, {}", action(), target(), how_far_outside());
    }
    add_reach();
    out_.help = {advise_on_bounds(access_, out_.labels.front(), context_)};
    const std::string call = access_.object && access_.object->allocated ? access_.object->allocated->call : "";
    if (call == kReserveCall || call == kMapCall) out_.on_a_gpu = launch_fails_with("cudaErrorIllegalAddress");
    if (call == kReserveCall) {
      out_.headline =
          fmt::format("{} {}, where nothing is mapped with access", action(), context_.mention(*access_.object));
      out_.help = {{"map memory there with `cuMemMap`, and then open it to the device with `cuMemSetAccess`"}};
    }
  }

  void use_after_free() {
    out_.kind = Kind::use_after_free;
    const bool reset = access_.object && access_.object->freed && access_.object->freed->call == "cudaDeviceReset";
    out_.headline =
        fmt::format("{} {} after {}", action(), target(), reset ? "cudaDeviceReset freed it" : "it was freed");
    out_.on_a_gpu = access_.traps ? launch_fails_with("cudaErrorIllegalAddress")
                                  : "this often seems to work, until a later allocation takes over the memory or the "
                                    "driver unmaps it. Then the data is corrupted, or the launch fails";
    help(reset ? "cudaDeviceReset frees every allocation of the device: allocate and fill this one again after it, or "
                 "reset only at the end of the program"
               : "free the memory after its last use. If it was replaced by a new allocation, take the pointer from "
                 "that one: copies of the old pointer still point here");
  }

  void dead_frame() {
    out_.kind = Kind::use_after_free;
    out_.headline = fmt::format("{} a local variable of a function that has returned", action());
    out_.on_a_gpu = "nothing faults, but the next call reuses that part of the thread's stack and changes the value";
    help("return the value instead of its address, or declare the variable in the caller and pass it in");
  }

  void misaligned() {
    out_.kind = Kind::misaligned_access;
    const uint64_t position = access_.object ? static_cast<uint64_t>(first_.offset) : first_.address;
    const std::string where = access_.object
                                  ? fmt::format("byte {} of {}", first_.offset, context_.mention(*access_.object))
                                  : fmt::format("address {:#x}", first_.address);
    out_.headline = fmt::format("{}-byte {} at {}, which is not aligned to {} bytes", first_.bytes,
                                words(first_.kind).noun, where, first_.bytes);
    out_.on_a_gpu = "every access must be aligned to its size, so " + launch_fails_with("cudaErrorMisalignedAddress");
    const uint64_t aligned = (position + first_.bytes - 1) / first_.bytes * first_.bytes;
    if (access_.object && aligned == position) {
      help(fmt::format("{} itself is not aligned enough: declare it with `__align__({})`",
                       context_.mention(*access_.object), first_.bytes));
    } else if (access_.object && access_.object->kind == ObjectKind::dynamic_shared) {
      help(
          fmt::format("when you divide shared memory into arrays, put those with the largest elements first, or round "
                      "each offset up to a multiple of the element size ({} becomes {})",
                      position, aligned));
    } else {
      help(
          fmt::format("a pointer may be cast to {} {}-byte type only at a multiple of {} bytes. Pad each row or record "
                      "to such a multiple, or access the parts one by one",
                      article(first_.bytes), first_.bytes, first_.bytes));
    }
  }

  void null_pointer() {
    const std::string offset = first_.address == 0 ? "" : fmt::format(", at offset {}", first_.address);
    invalid_address(fmt::format("{} through a null pointer{}", words(first_.kind).noun, offset));
    if (access_.after_failed_malloc) {
      help(
          fmt::format("`malloc` or `new` in a kernel has returned null, because the device heap of {} was too small. "
                      "Check its result, and enlarge the heap before the first launch with "
                      "`cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes)`",
                      bytes(access_.heap_bytes)));
    } else {
      help(
          "the pointer was never set. Check that its cudaMalloc runs before the launch and succeeds, and that it sets "
          "this pointer and not a copy, such as a function's by-value parameter");
    }
  }

  void host_pointer() {
    invalid_address(fmt::format("{} ordinary host memory in a kernel", action()));
    out_.on_a_gpu += ". Only systems with HMM or ATS let kernels reach such memory";
    help(
        "memory from malloc, new, std::vector or the stack belongs to the CPU. Pass the kernel a pointer from "
        "cudaMalloc and copy the data with cudaMemcpy, or allocate it with cudaMallocManaged");
    const std::string code = context_.code(out_.labels.front().place);
    const auto is_member = [&](const syntax::Subscript& found) {
      return code.compare(found.begin, found.array.size() + 1, found.array + "[") != 0;
    };
    if (std::ranges::any_of(syntax::subscripts(code), is_member) || code.find("][") != std::string::npos) {
      out_.notes.emplace_back(
          "copying a struct or an array of pointers to the device copies only the pointers. What "
          "they point to needs its own device copy");
    }
  }

  void wild_pointer() {
    invalid_address(fmt::format("{} {}, which is in no allocation", action(), target()));
    help(
        "the pointer was never set or was overwritten, or the index is far too large. An unsigned index that goes "
        "below 0, as `threadIdx.x - 1` does in thread 0, becomes about 4 billion");
  }

  void other_device() {
    const int owner = access_.object ? access_.object->device : 0;
    const int runner = context_.launch() ? context_.launch()->device : 0;
    invalid_address(
        fmt::format("{} {}, which is on device {}, by a kernel on device {}", action(), target(), owner, runner));
    if (access_.object && access_.object->allocated && access_.object->allocated->call.ends_with("Async")) {
      help(fmt::format(
          "peer access does not cover a pool's memory: open the pool to device {} with `cudaMemPoolSetAccess`",
          runner));
      return;
    }
    help(
        fmt::format("memory belongs to the device that was current when it was allocated. Call `cudaSetDevice({})` "
                    "before the allocation, or `cudaDeviceEnablePeerAccess({}, 0)` on device {}",
                    runner, owner, runner));
  }

  void wrong_space() {
    const std::string memory = access_.object ? memory_name(access_.object->kind) : "that kind of memory";
    invalid_address(fmt::format("{} {} by an instruction that cannot reach {}", action(), target(), memory));
    out_.on_a_gpu = "the result is undefined; usually the launch fails, and every later CUDA call with it";
    if (first_.kind == AccessKind::atomic && first_.site.ptx.find(".v") != std::string::npos)
      return help(
          "an atomic on a vector, such as a `float4`, works only on global memory. Update each element by itself");
    help(first_.kind == AccessKind::atomic
             ? "atomic functions work only on global and shared memory. A thread's own variables need none"
             : "a pointer to shared or local memory means something only in its own block or thread, and not to "
               "`__ldg` or to a later kernel");
  }

  void read_only() {
    invalid_address(fmt::format("{} {}, which kernels may only read", action(), target()));
    out_.on_a_gpu = "the result is undefined: the launch may fail, and other threads may go on reading the old value";
    if (access_.object && access_.object->kind == ObjectKind::registered)
      return help("register memory that the host can write, without `cudaHostRegisterReadOnly`");
    help(
        "set constant memory from the host with cudaMemcpyToSymbol. Data that a kernel changes belongs in a "
        "`__device__` variable or in memory from cudaMalloc");
  }

  void no_such_block() {
    invalid_address(fmt::format("{} the shared memory of a block that is not in the cluster", action()));
    out_.on_a_gpu = launch_fails_with("cudaErrorLaunchFailure");
    help(
        "a rank counts from 0 within the cluster, up to `cluster.num_blocks() - 1`: it is not `blockIdx`. A launch "
        "that "
        "names no cluster has one block in each");
  }

  void block_not_started() {
    invalid_address(fmt::format("{} {} in another block, which may not have started", action(), target()));
    out_.on_a_gpu = "the blocks of a cluster need not start at once. If the other is late, the launch fails";
    help("call `cluster.sync()` before the first use of another block's shared memory");
  }

  void block_exited() {
    out_.kind = Kind::use_after_free;
    out_.headline = fmt::format("{} {} in another block, which may have exited", action(), target());
    out_.on_a_gpu = "shared memory goes with its block. If that block is the quicker one, the launch fails";
    help("call `cluster.sync()` at the end of the kernel, so that no block exits while others use its shared memory");
  }

  void block_out_of_reach() {
    invalid_address(
        fmt::format("{} {} in another block, by an instruction that reaches only its own", action(), target()));
    out_.on_a_gpu = "the result is undefined";
    help(
        "use a generic address, or `.shared::cluster`. An mbarrier can be initialised and waited for only by its own "
        "block");
  }

  void too_many_arrivals() {
    misused_mbarrier("gets more arrivals than its phase still waits for");
    help(
        "initialise the barrier with the number of arrivals in each phase, and let no thread arrive again before the "
        "phase has ended, or after the barrier is invalidated");
  }

  void completes_phase() {
    misused_mbarrier("has its phase completed by an arrival that is marked `.noComplete`");
    help("drop `.noComplete` from an arrival that may be the last");
  }

 private:
  void misused_mbarrier(std::string_view how) {
    out_.kind = Kind::barrier_divergence;
    out_.headline = fmt::format("the barrier {} {}", target(), how);
    out_.on_a_gpu = "the result is undefined: the launch may fail or hang, or threads may go on too early";
  }

  void help(std::string text) { out_.help.push_back({std::move(text)}); }

  void invalid_address(std::string headline) {
    out_.kind = Kind::invalid_address;
    out_.headline = std::move(headline);
    out_.on_a_gpu = launch_fails_with("cudaErrorIllegalAddress");
  }

  std::string action() const { return fmt::format("{} {}", words(first_.kind).noun, words(first_.kind).preposition); }

  std::string target() const {
    if (!access_.object) return fmt::format("address {:#x}", first_.address);
    return context_.element(*access_.object, first_.offset, first_.bytes);
  }

  bool in_elements() const { return context_.is_element(*access_.object, first_.offset, first_.bytes); }

  std::string how_far_outside() const {
    const auto size = static_cast<int64_t>(access_.object->size);
    const auto distance = [&](int64_t length) {
      return in_elements() ? counted(static_cast<uint64_t>(length) / first_.bytes, "element")
                           : bytes(static_cast<uint64_t>(length));
    };
    if (first_.offset < 0) return distance(-first_.offset) + " before the start";
    if (first_.offset < size)
      return "which runs over the end by " + bytes(static_cast<uint64_t>(first_.offset + first_.bytes - size));
    if (first_.offset == size) return "just past the end";
    return distance(first_.offset - size + (in_elements() ? first_.bytes : 0)) + " past the end";
  }

  void add_reach() {
    const int64_t lowest = std::ranges::min(access_.sites, {}, &BadAccessSite::lowest_offset).lowest_offset;
    const BadAccessSite& highest = *std::ranges::max_element(access_.sites, {}, &BadAccessSite::highest_offset);
    const int64_t unit = in_elements() ? first_.bytes : 1;
    const int64_t valid = static_cast<int64_t>(access_.object->size) / unit;
    if (valid == 0 || lowest == highest.highest_offset || access_.traps) return;  // A trap hides the rest.
    out_.sections.push_back({"extent", fmt::format("valid {} are 0 to {}; the bad ones run from {} to {}",
                                                   in_elements() ? "indices" : "byte offsets", valid - 1, lowest / unit,
                                                   (highest.highest_offset + highest.bytes - 1) / unit)});
  }

  std::string silent_overflow() const {
    const bool only_reads =
        std::ranges::all_of(access_.sites, [](const auto& site) { return site.kind == AccessKind::read; });
    const std::string_view effect = only_reads ? "reads" : "overwrites";
    switch (access_.object ? access_.object->kind : ObjectKind::static_shared) {
      case ObjectKind::static_shared:
      case ObjectKind::dynamic_shared:
        return fmt::format(
            "this silently {} whatever lies there in the block's shared memory. If it leaves that "
            "memory altogether, the launch fails",
            effect);
      case ObjectKind::local_frame:
      case ObjectKind::local_variable:
        return fmt::format(
            "this silently {} the thread's other local variables, or the launch fails. The optimiser "
            "may also drop the access, so the symptom changes with the flags",
            effect);
      case ObjectKind::constant_variable:
      case ObjectKind::kernel_parameter:
        return "usually nothing faults: the kernel reads a neighbouring constant and computes a wrong result";
      default:
        return fmt::format(
            "usually nothing faults: this {} padding or a neighbouring allocation, so the program may "
            "seem to work until a size changes",
            effect);
    }
  }

  const BadAccess& access_;
  const BadAccessSite& first_;
  const Context& context_;
  Diagnostic& out_;
};

void explain_problem(Problem problem, Explainer explainer) {
  switch (problem) {
    case Problem::out_of_bounds:
      explainer.out_of_bounds();
      break;
    case Problem::use_after_free:
      explainer.use_after_free();
      break;
    case Problem::dead_frame:
      explainer.dead_frame();
      break;
    case Problem::misaligned:
      explainer.misaligned();
      break;
    case Problem::null_pointer:
      explainer.null_pointer();
      break;
    case Problem::host_pointer:
      explainer.host_pointer();
      break;
    case Problem::wild_pointer:
      explainer.wild_pointer();
      break;
    case Problem::other_device:
      explainer.other_device();
      break;
    case Problem::wrong_space:
      explainer.wrong_space();
      break;
    case Problem::read_only:
      explainer.read_only();
      break;
    case Problem::no_such_block:
      explainer.no_such_block();
      break;
    case Problem::block_not_started:
      explainer.block_not_started();
      break;
    case Problem::block_exited:
      explainer.block_exited();
      break;
    case Problem::block_out_of_reach:
      explainer.block_out_of_reach();
      break;
    case Problem::too_many_arrivals:
      explainer.too_many_arrivals();
      break;
    case Problem::completes_phase:
      explainer.completes_phase();
      break;
  }
}

}  // namespace

std::string describe_thread(const findings::ThreadId& thread, const Context& context) {
  std::string text = "thread " + coordinates(thread.thread);
  if (context.launch() && context.launch()->grid.volume() == 1) return text;
  return text + " of block " + coordinates(thread.block);
}

bool is_texture_fetch(const findings::DeviceSite& site) {
  return site.ptx.starts_with("tex.") || site.ptx.starts_with("tld4.");
}

Label label_access(const findings::DeviceSite& site, AccessKind kind, uint32_t bytes, const findings::ThreadId& thread,
                   const std::optional<Object>& object, const Context& context) {
  const Place place = context.place(site);
  const Focus focus{kind == AccessKind::read ? Focus::On::load : Focus::On::store,
                    object ? context.name_at(*object, place) : ""};
  const std::string what =
      is_texture_fetch(site) ? "texture fetch" : fmt::format("{}-byte {}", bytes, words(kind).noun);
  return {place, std::string(words(kind).role), fmt::format("{} by {}", what, describe_thread(thread, context)), focus};
}

std::string launch_fails_with(std::string_view error) {
  return fmt::format("the launch stops with {}, and CUDA calls keep returning that error from then on", error);
}

Diagnostic explain(const BadAccess& access, const Context& context) {
  Diagnostic diagnostic{.count = 0, .unit = "bad access"};
  for (const BadAccessSite& site : access.sites) {
    Label label = label_access(site.site, site.kind, site.bytes, site.thread, access.object, context);
    if (access.problem == Problem::out_of_bounds) label.focus.offset_sign = has_negative_index(site) ? '-' : '+';
    add_label(diagnostic.labels, label);  // Unrolling repeats a line.
    diagnostic.count += site.count;
  }
  diagnostic.merge_key =
      fmt::format("{}:{}", static_cast<int>(access.problem), access.object ? context.key(*access.object) : "");
  if (access.object) diagnostic.sections.push_back(context.describe(*access.object));
  explain_problem(access.problem, Explainer(access, context, diagnostic));
  return diagnostic;
}

}  // namespace warpsan::report
