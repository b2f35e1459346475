#include "driver/entry_points.h"

#include <climits>

#include "driver/api/entry.h"
#include "driver/refusal.h"
#include "runtime/entry_points.h"
#include "runtime/errors.h"

namespace warpsan::driver {

struct Target {
  std::string name;
  const void* function = nullptr;  ///< Null if it is unsupported.
  runtime::DriverCall call;
};

namespace {

struct Form {
  std::string_view function;
  int since;
};

/// The first form of a function has its plain name, the second ends in _v2, and so on.
constexpr Form kForms[] = {
#include <driver_versions.inc>
};

const EntryPoint* find_entry(std::string_view symbol) {
  static const EntryPoints& all = *[] {
    auto* entries = new EntryPoints;
    for (const auto list :
         {context_entry_points, copy_entry_points, device_entry_points, function_entry_points, graph_entry_points,
          link_entry_points, lookup_entry_points, memory_entry_points, stream_entry_points, stream_value_entry_points,
          tensor_map_entry_points, texture_entry_points, virtual_memory_entry_points}) {
      std::ranges::copy(list(), std::back_inserter(*entries));
    }
    return entries;
  }();
  symbol = symbol.substr(0, symbol.find("_pt"));
  const auto found = std::ranges::find_if(all, [&](const EntryPoint& entry) {
    return entry.symbol == (entry.serves_all_forms ? function_name(symbol) : symbol);
  });
  return found != all.end() ? &*found : nullptr;
}

const void* function_of(const EntryPoint* entry) {
  if (entry == nullptr) return nullptr;
  if (entry->function != nullptr) return entry->function;
  const std::string name =
      entry->twin.empty() ? "cuda" + std::string(entry->symbol.substr(2)) : std::string(entry->twin);
  return runtime_function(name, entry->twin_version);
}

/// Never freed: findings and queued work keep the name.
const Target* resolve(std::string_view symbol) {
  const EntryPoint* entry = find_entry(symbol);
  auto* target = new Target{std::string(function_name(symbol)), function_of(entry)};
  target->call.name = target->name.c_str();
  if (symbol.find("_pt") != std::string_view::npos) target->call.default_stream = runtime::DefaultStream::per_thread;
  if (entry != nullptr) target->call.needs = entry->needs;
  return target;
}

}  // namespace

const void* runtime_function(std::string_view name, int version) {
  const auto replacement = runtime::replacement_for(name, version);
  return replacement && replacement->unsupported_name == nullptr ? replacement->function : nullptr;
}

int enter(const char* symbol, CachedTarget& cache, const RegisterWords& registers, const StackWords& stack,
          void* caller) {
  const Target* target = cache;
  if (target == nullptr) cache = target = resolve(symbol);
  if (target->name == "cuInit" && is_from_compiler(caller)) return CUDA_ERROR_NO_DEVICE;
  if (target->function == nullptr) {
    const bool is_outdated = is_supported(symbol_for(target->name, INT_MAX));
    return refuse(target->call.name, is_outdated, caller);
  }
  using Function = cudaError_t (*)(Word, Word, Word, Word, Word, Word, StackWords);
  const auto& [a, b, c, d, e, f] = registers;
  runtime::next_driver_call() = &target->call;
  const cudaError_t error = reinterpret_cast<Function>(const_cast<void*>(target->function))(a, b, c, d, e, f, stack);
  runtime::next_driver_call() = nullptr;
  return runtime::driver_error(error);
}

bool is_supported(std::string_view symbol) { return function_of(find_entry(symbol)) != nullptr; }

std::vector<std::string_view> toolkit_functions() {
  std::vector<std::string_view> names;
  std::ranges::transform(kForms, std::back_inserter(names), &Form::function);
  return names;
}

std::string symbol_for(std::string_view function, int version) {
  const auto count = std::ranges::count_if(
      kForms, [&](const Form& form) { return form.function == function && form.since <= version; });
  if (count == 0) return "";
  return std::string(function) + (count == 1 ? "" : "_v" + std::to_string(count));
}

}  // namespace warpsan::driver
