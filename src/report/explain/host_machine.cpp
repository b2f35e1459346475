// A driver, GPU or operating system that does not allow what the program does.
#include "report/explain/host_machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/explain/host_call.h"
#include "support/cuda_version.h"

namespace warpsan::report {
namespace {

using findings::GpuInfo;
using findings::MachineInfo;
using findings::UnfitMachine;

constexpr const char* kAllCallsFail =
    "every CUDA call fails and no kernel runs; a program that does not check goes on with null pointers and unwritten "
    "results";

void explain_old_for_runtime(const UnfitMachine& unfit, Diagnostic& diagnostic) {
  diagnostic.headline = fmt::format("driver {} is too old for CUDA {}, which the program was built with", unfit.driver,
                                    cuda_version_name(unfit.needed_cuda));
  diagnostic.sections = {
      {"driver", fmt::format("it supports CUDA {}, and runs programs of no later major version than {}",
                             cuda_version_name(unfit.driver_cuda), unfit.driver_cuda / 1000)}};
  const std::string rebuild = fmt::format("build with CUDA {}", cuda_version_name(unfit.driver_cuda));
  if (unfit.last_driver != 0) {
    diagnostic.help = {{fmt::format("no newer driver will do, since {} is the last for {}: {} and `-arch=sm_{}`",
                                    unfit.last_driver, unfit.generation, rebuild, unfit.capability)}};
  } else {
    diagnostic.help = {{fmt::format("install driver {} or later, or {}", unfit.needed_driver, rebuild)}};
  }
  diagnostic.notes = {
      "the runtime is part of the program, so the toolkit that is installed beside the driver makes no difference"};
}

void explain_old_for_ptx(const UnfitMachine& unfit, Diagnostic& diagnostic) {
  diagnostic.kind = Kind::no_kernel_image;
  diagnostic.headline = fmt::format("the {} needs the program's PTX compiled, and driver {} is too old to do it",
                                    unfit.device, unfit.driver);
  diagnostic.sections = {
      {"code",
       fmt::format(
           "there is no machine code for sm_{}. The {} PTX is that of CUDA {}, and the driver reads PTX up to CUDA {}",
           unfit.capability, unfit.subject, cuda_version_name(unfit.needed_cuda),
           cuda_version_name(unfit.driver_cuda))}};
  diagnostic.on_a_gpu = kNeverRuns;
  diagnostic.help = {
      {fmt::format("add machine code, which an older driver can run, with `-gencode arch=compute_{0},code=sm_{0}`",
                   unfit.capability)},
      {fmt::format("or install driver {} or later, or build with CUDA {}", unfit.needed_driver,
                   cuda_version_name(unfit.driver_cuda))}};
}

void explain_missing_gpu(const UnfitMachine& unfit, Diagnostic& diagnostic) {
  const bool is_older = unfit.problem == UnfitMachine::Problem::driver_before_gpu;
  diagnostic.headline = fmt::format("{} finds no device, because driver {} {} the {}", subject(unfit.call),
                                    unfit.driver, is_older ? "is older than" : "has dropped", unfit.device);
  diagnostic.help = {{is_older
                          ? fmt::format("install driver {} or later", unfit.needed_driver)
                          : fmt::format("install driver {}, the last for {}, and build with a CUDA that it supports",
                                        unfit.last_driver, unfit.generation)}};
}

void explain_missing_feature(const UnfitMachine& unfit, Diagnostic& diagnostic) {
  Wording wording{"concurrent managed access", "skip the call where it is 0: it is only a hint"};
  if (unfit.subject == "CooperativeLaunch") {
    wording = {"cooperative launches",
               "where it is 0, end the kernel at each grid-wide barrier and launch the next part"};
  } else if (unfit.subject == "MemoryPoolsSupported") {
    wording = {"memory pools", "fall back on `cudaMalloc` and `cudaFree` where it is 0"};
  } else if (unfit.call.error == "cudaErrorNotSupported") {
    wording.help = "fall back on `cudaMallocManaged` where it is 0";
  }
  const bool is_the_systems = unfit.is_windows && unfit.subject == "ConcurrentManagedAccess";
  diagnostic.headline =
      fmt::format("{} needs {}, which {}", subject(unfit.call), wording.headline,
                  is_the_systems ? "no GPU has under Windows" : fmt::format("the {} does not have", unfit.device));
  diagnostic.on_a_gpu = "the call fails and does nothing, and the next `cudaGetLastError` returns its error";
  diagnostic.help = {{fmt::format("ask for the attribute `cudaDevAttr{}`, and {}", unfit.subject, wording.help)}};
}

std::string describe_numbering(const MachineInfo& machine) {
  std::vector<GpuInfo> visible = machine.gpus;
  std::erase_if(visible, [](const GpuInfo& gpu) { return gpu.ordinal < 0; });
  std::ranges::sort(visible, {}, &GpuInfo::ordinal);
  std::vector<std::string> parts;
  for (const GpuInfo& gpu : visible) {
    parts.push_back(fmt::format("device {} is the {}", gpu.ordinal, gpu.name));
    if (gpu.ordinal != gpu.bus_index)
      parts.back() += fmt::format(" (GPU {} in nvidia-smi, at {})", gpu.bus_index, gpu.pci_address);
  }
  return listed(parts);
}

/// Whether a number alone could leave the reader of a finding in doubt about the GPU.
bool numbers_need_names(const MachineInfo& machine) {
  return std::ranges::any_of(machine.gpus, [&](const GpuInfo& gpu) {
    return gpu.ordinal >= 0 && (gpu.ordinal != gpu.bus_index || gpu.name != machine.gpus.front().name);
  });
}

}  // namespace

Diagnostic explain(const UnfitMachine& unfit, const Context& context) {
  Diagnostic diagnostic = diagnose_call(Kind::api_error, unfit.call, context);
  diagnostic.on_a_gpu = kAllCallsFail;
  switch (unfit.problem) {
    case UnfitMachine::Problem::driver_before_runtime:
      explain_old_for_runtime(unfit, diagnostic);
      break;
    case UnfitMachine::Problem::driver_before_ptx:
      explain_old_for_ptx(unfit, diagnostic);
      break;
    case UnfitMachine::Problem::driver_before_gpu:
    case UnfitMachine::Problem::driver_after_gpu:
      explain_missing_gpu(unfit, diagnostic);
      break;
    case UnfitMachine::Problem::missing_feature:
      explain_missing_feature(unfit, diagnostic);
      break;
  }
  diagnostic.merge_key = diagnostic.headline;
  return diagnostic;
}

Diagnostic explain(const findings::BusyManagedAccess& access, const Context& context) {
  const char* verb = access.is_write ? "writes" : "reads";
  const std::string kernel =
      fmt::format("`{}`", access.kernel.empty() ? access.launch.call : function_name(access.kernel));
  const Place launch = context.place(access.launch);
  const Focus on_launch{Focus::On::call, access.kernel.empty() || access.launch.call != "cudaLaunchKernel"
                                             ? access.launch.call
                                             : function_name(access.kernel)};
  Diagnostic diagnostic{
      .kind = Kind::host_access,
      .headline =
          fmt::format("host code {} {} while {} may be running, which {} does not allow for managed memory", verb,
                      context.mention(access.object), kernel, access.is_windows ? "Windows" : "the " + access.device),
      .labels = {{context.place(access.stack),
                  access.is_write ? "write" : "read",
                  fmt::format("{} byte {}", verb, access.offset),
                  {access.is_write ? Focus::On::store : Focus::On::load, context.name(access.object)}}},
      .sections = {context.describe(access.object),
                   {"launch",
                    "the call returns at once, and the host has not waited since",
                    {{launch, "launch", "launched here", on_launch}}}},
      .on_a_gpu =
          "the program crashes here, even if the kernel has finished or never uses this memory. Under Linux, "
          "from Pascal on, the host may use what no kernel is using"};
  if (access.is_attached) {
    diagnostic.help = {{"the memory is attached to the kernel's stream: call `cudaStreamSynchronize` on it first"}};
  } else {
    diagnostic.help = {{"call `cudaDeviceSynchronize()` first, or move the access before the launch"},
                       {"if this kernel never uses the memory, give it to another stream with "
                        "`cudaStreamAttachMemAsync`, or use pinned memory from `cudaMallocHost`"}};
  }
  return diagnostic;
}

void add_notes_on_machine(Report& report) {
  const MachineInfo& machine = report.platform.machine;
  const bool has_devices = !report.platform.devices.empty();
  for (const GpuInfo& gpu : machine.gpus) {
    if (gpu.bus_index < 0 && has_devices)
      report.notes.push_back(
          fmt::format("driver {} does not support the {}, so the program does not see it", machine.driver, gpu.name));
  }
  if (machine.bad_entry) {
    report.notes.push_back(
        fmt::format("CUDA_VISIBLE_DEVICES ends at `{}`, which names no GPU or more than one", *machine.bad_entry));
  }
  if (machine.bad_order) report.notes.push_back(fmt::format("CUDA_DEVICE_ORDER is `{}`", *machine.bad_order));
  if (has_devices && !machine.is_in_pci_order) {
    report.notes.push_back(
        fmt::format("CUDA numbers the GPUs fastest first, and nvidia-smi by PCI address: here {}. Set "
                    "`CUDA_DEVICE_ORDER=PCI_BUS_ID` to make them agree",
                    describe_numbering(machine)));
  } else if (!report.diagnostics.empty() && numbers_need_names(machine)) {
    report.notes.push_back(describe_numbering(machine));
  }
  if (machine.is_local && report.errors() != 0 && report.launches == 0) {
    report.notes.emplace_back(
        "warpsan modelled this machine's GPU and driver. `warpsan doctor PROGRAM` shows where the "
        "program runs, and `--device` checks it there");
  }
}

std::string where_it_ran(const findings::Platform& platform) {
  const MachineInfo& machine = platform.machine;
  std::string text;
  if (!platform.devices.empty())
    text = fmt::format(" on {}{}", machine.is_local ? "this machine's " : "", fmt::join(platform.devices, ", "));
  if (!machine.driver.empty()) text += " with driver " + machine.driver;
  if (machine.is_windows) text += " under Windows";
  return text;
}

}  // namespace warpsan::report
