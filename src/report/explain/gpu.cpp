// What a real GPU refused or faulted on, and where it parted from the emulator.
#include "report/explain/gpu.h"

#include <fmt/format.h>

#include "report/explain/host_call.h"

namespace warpsan::report {
namespace {

using findings::Difference;
using findings::Obstacle;

constexpr const char* kEmulateAll = "check the whole program on the emulator, with `warpsan PROGRAM` and a small input";

/// The headline is a clause that says why.
Wording word(const findings::Replay& replay) {
  switch (replay.obstacle) {
    case Obstacle::none:
      break;
    case Obstacle::no_ptx:
      return {"the kernel has no PTX",
              "if it is yours, build it with `-lineinfo` and a target that keeps PTX, such as `-arch=sm_90`; for a "
              "PyTorch extension, set TORCH_CUDA_ARCH_LIST to `9.0+PTX`. If it is a library's, check the pointers and "
              "sizes that the call was given"};
    case Obstacle::unreadable_code:
      return {"its code cannot be read: " + replay.detail, ""};
    case Obstacle::too_large:
      return {"the memory that it can reach is too large" + (replay.detail.empty() ? "" : ": " + replay.detail),
              "run a smaller input, or on a machine with more memory"};
    case Obstacle::unreadable_memory:
      return {"the driver would not give up its memory: " + replay.detail, ""};
    case Obstacle::textures:
      return {"it uses textures, surfaces or tensor maps, which a capture does not hold", kEmulateAll};
    case Obstacle::foreign_memory:
      return {"it uses memory that a capture does not hold, such as what an earlier kernel took with `malloc`",
              kEmulateAll};
    case Obstacle::function_pointers:
      return {"it calls a function whose address is the GPU's own", kEmulateAll};
    case Obstacle::waits_for_others:
      return {"it waits for memory that the host, another stream or a block that was left out must change",
              kEmulateAll};
    case Obstacle::graph:
      return {fmt::format("its graph has {}", replay.detail), kEmulateAll};
    case Obstacle::unsupported_code:
      return {fmt::format("a replay cannot have {}", replay.detail), kEmulateAll};
    case Obstacle::no_such_block:
      return {"its grid ends before the blocks that `--blocks` names", ""};
    case Obstacle::no_fault_again:
      return {"a second run did not fault there",
              "keep its inputs during the first run, with `--keep` and the kernel's name"};
    case Obstacle::not_kept:
      return {"`--keep` names other kernels", "name this one too"};
  }
  return {};
}

std::string_view meaning_of(std::string_view error) {
  constexpr std::pair<std::string_view, std::string_view> kMeanings[] = {
      {"cudaErrorIllegalAddress", "uses an address that is not its to use"},
      {"cudaErrorMisalignedAddress", "uses a misaligned address"},
      {"cudaErrorInvalidAddressSpace", "uses an address that is not its to use"},
      {"cudaErrorAssert", "fails an assertion"},
      {"cudaErrorIllegalInstruction", "runs an illegal instruction"},
      {"cudaErrorHardwareStackError", "overflows its stack"},
      {"cudaErrorLaunchTimeout", "runs for too long"},
  };
  for (const auto& [name, meaning] : kMeanings) {
    if (name == error) return meaning;
  }
  return "faults";
}

std::vector<std::string> quoted_names(const std::vector<std::string>& kernels) {
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const std::string& kernel : kernels) names.push_back(fmt::format("`{}`", function_name(kernel)));
  return names;
}

std::string describe_values(const Difference& difference, const Context& context) {
  std::vector<std::string> rows;
  rows.reserve(difference.shown.size() + 1);
  for (const Difference::Element& element : difference.shown) {
    rows.push_back(
        fmt::format("{}: {} on the GPU, {} on the emulator",
                    context.element(difference.object, static_cast<int64_t>(element.offset), difference.element_bytes),
                    element.on_gpu, element.emulated));
  }
  if (difference.differing > rows.size())
    rows.push_back(fmt::format("and {} more", number(difference.differing - rows.size())));
  return fmt::to_string(fmt::join(rows, "; "));
}

}  // namespace

std::string what_happened(const findings::GpuFault& fault) {
  return fmt::format("launch {} of the run failed with {} on the {}, and this is what its replay found",
                     number(fault.number), fault.call.error, fault.gpu);
}

void add_outcome(Diagnostic& fault, const findings::Replay& replay) {
  if (replay.obstacle == Obstacle::none) {
    fault.notes.emplace_back("a replay of this launch, from the same memory, found nothing that would fault");
    fault.help.push_back({"if the replay has other findings, fix those first; if not, " + std::string(kEmulateAll)});
    return;
  }
  const Wording why = word(replay);
  fault.notes.push_back("no replay names the line, since " + why.headline);
  if (!why.help.empty()) fault.help.push_back({why.help});
}

Diagnostic explain(const findings::RefusedCall& refused, const Context& context) {
  const findings::HostCall& call = refused.call;
  const auto mentions = [&](std::string_view part) { return call.name.find(part) != std::string::npos; };
  Kind kind = Kind::api_error;
  if (context.launch()) kind = Kind::launch_config;
  if (mentions("Memcpy") || mentions("Memset")) kind = Kind::bad_copy;
  if (call.error == "cudaErrorNoKernelImageForDevice" || call.error == "CUDA_ERROR_NO_BINARY_FOR_GPU")
    kind = Kind::no_kernel_image;
  const std::string next = kind == Kind::no_kernel_image
                               ? "`warpsan doctor PROGRAM` shows which GPUs it is built for, and the flag to add"
                               : fmt::format(
                                     "`warpsan explain {}` lists the usual causes, and `warpsan PROGRAM`, on "
                                     "the emulator, names the one",
                                     call.error);
  Diagnostic diagnostic =
      diagnose_call(kind, call, context, {fmt::format("{} fails: {}", subject(call), refused.message), next});
  if (refused.is_probe) {
    diagnostic.severity = Severity::warning;
    diagnostic.notes = {refused.library.empty()
                            ? "this is only a warning, since a program may make this call just to find out"
                            : fmt::format("this is only a warning, since {} made the call", refused.library)};
  }
  return diagnostic;
}

Diagnostic explain(const findings::GpuFault& fault, const Context& context) {
  const std::string who = context.launch() ? fmt::format("`{}`", function_name(context.launch()->kernel)) : "a graph";
  Diagnostic diagnostic = diagnose_call(
      Kind::gpu_fault, fault.call, context,
      {fmt::format("{} {}, in launch {} of the run", who, meaning_of(fault.call.error), number(fault.number))});
  diagnostic.labels.front().text = "ends with " + fault.call.error;
  diagnostic.unit = "launch";
  diagnostic.on_a_gpu = fmt::format("on the {} this ends the context, and every later call fails", fault.gpu);
  if (!fault.graph_kernels.empty())
    diagnostic.sections.push_back({"graph", "it launches " + listed(quoted_names(fault.graph_kernels))});
  for (const findings::LaunchInfo& other : fault.alongside) {
    Section section = context.describe(other);
    section.title = "or else";
    section.text = fmt::format("`{}`, which had not ended either", function_name(other.kernel));
    diagnostic.sections.push_back(std::move(section));
  }
  return diagnostic;
}

Diagnostic explain(const findings::Replay& replay, const Context& context) {
  const Wording why = word(replay);
  const std::string who = context.launch() ? fmt::format("`{}`", function_name(context.launch()->kernel)) : "a graph";
  Diagnostic diagnostic{.kind = Kind::unsupported,
                        .headline = fmt::format("a launch of {} went unchecked, since {}", who, why.headline),
                        .unit = "launch",
                        .merge_key = why.headline};
  if (context.launch()) diagnostic.labels = context.describe(*context.launch()).labels;
  for (Label& label : diagnostic.labels) label.place.on_device = false;
  if (!why.help.empty()) diagnostic.help = {{why.help}};
  return diagnostic;
}

Diagnostic explain(const Difference& difference, const Context& context) {
  Diagnostic diagnostic{.kind = Kind::difference, .unit = "launch", .merge_key = context.key(difference.object)};
  for (const findings::DeviceSite& store : difference.stores) {
    diagnostic.labels.push_back({context.place(store),
                                 "write",
                                 "stores the first element that differs",
                                 {Focus::On::store, context.name(difference.object)}});
  }
  diagnostic.headline = fmt::format("launch {} leaves other values in {} on the {} than on the emulator",
                                    number(difference.number), context.mention(difference.object), difference.gpu);
  diagnostic.sections = {
      {"values", fmt::format("{} of {} {}. {}", number(difference.differing), counted(difference.compared, "element"),
                             difference.differing == 1 ? "differs" : "differ", describe_values(difference, context))},
      context.describe(difference.object)};
  if (difference.stores.empty()) {
    diagnostic.labels = context.describe(*context.launch()).labels;
    diagnostic.notes.emplace_back("on the emulator, no thread stores to the first of them");
  }
  if (difference.nature == Difference::Nature::unexplained) {
    diagnostic.help = {
        {"no check objects, and neither rounding nor the order of atomics explains it. Look for behaviour that C++ or "
         "PTX leaves undefined, such as a division by zero or a shift that is too wide; if there is none, the fault is "
         "the assembler's or warpsan's, and `--capture` saves the launch for a report"}};
  }
  if (difference.nature == Difference::Nature::maybe_rounding) {
    diagnostic.severity = Severity::warning;
    diagnostic.notes.emplace_back(
        "this is only a warning: the kernel has arithmetic that a GPU may round otherwise, and a comparison or a "
        "cancellation can make that large. `-fmad=false`, without `-use_fast_math`, removes most of it");
  }
  return diagnostic;
}

}  // namespace warpsan::report
