#include "device/numbering.h"

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace warpsan::device {
namespace {

int position_in(const std::vector<size_t>& list, size_t gpu) {
  const auto found = std::ranges::find(list, gpu);
  return found == list.end() ? -1 : static_cast<int>(found - list.begin());
}

/// An index, or enough of a UUID to tell one GPU from the others.
std::optional<size_t> find_gpu(const Machine& machine, const std::vector<size_t>& order, std::string_view entry) {
  if (const std::optional<unsigned> index = whole_number(entry))
    return *index < order.size() ? std::optional(order[*index]) : std::nullopt;
  if (!entry.starts_with("GPU-")) return std::nullopt;
  const auto matches = [&](size_t gpu) {
    return lower_case(machine.gpus[gpu].uuid.text()).starts_with(lower_case(entry));
  };
  if (std::ranges::count_if(order, matches) != 1) return std::nullopt;
  return *std::ranges::find_if(order, matches);
}

/// Schedulers and containers name the real cards, which says nothing about models. A MIG instance has been chosen by
/// the time that a profile is recorded.
bool names_other_cards(const Machine& machine, const std::vector<size_t>& order, std::string_view first_entry) {
  if (first_entry.starts_with("MIG-")) return true;
  return first_entry.starts_with("GPU-") && !machine.has_real_uuids && !find_gpu(machine, order, first_entry);
}

void select_visible(const Machine& machine, Numbering& numbering) {
  const std::vector<std::string_view> entries = split(*machine.visible_devices, ',');
  if (names_other_cards(machine, numbering.visible, trimmed(entries.front()))) return;
  const std::vector<size_t> order = std::exchange(numbering.visible, {});
  for (const std::string_view entry : entries) {
    const std::optional<size_t> gpu = find_gpu(machine, order, trimmed(entry));
    if (!gpu) {
      const bool is_the_end = entry.empty() && entry.data() == entries.back().data();
      if (!is_the_end) numbering.bad_entry = entry;
      return;
    }
    numbering.has_repeat |= numbering.ordinal_of(*gpu) >= 0;
    numbering.visible.push_back(*gpu);
  }
}

}  // namespace

int Numbering::ordinal_of(size_t gpu) const { return position_in(visible, gpu); }

int Numbering::bus_index_of(size_t gpu) const { return position_in(on_bus, gpu); }

Numbering number_gpus(const Machine& machine) {
  Numbering numbering;
  for (size_t gpu = 0; gpu < machine.gpus.size(); ++gpu) {
    const bool is_driven = machine.driver.drives(architecture_of(machine.gpus[gpu].capability));
    if (is_driven) numbering.visible.push_back(gpu);
  }
  numbering.on_bus = numbering.visible;
  std::ranges::sort(numbering.on_bus, {}, [&](size_t gpu) { return machine.gpus[gpu].address; });

  const std::string order = machine.device_order.value_or("FASTEST_FIRST");
  if (order == "PCI_BUS_ID") {
    numbering.visible = numbering.on_bus;
  } else if (order != "FASTEST_FIRST") {
    numbering.bad_order = order;
  }
  numbering.is_in_pci_order = numbering.visible == numbering.on_bus;
  if (machine.visible_devices) select_visible(machine, numbering);
  if (numbering.is_refused()) numbering.visible.clear();
  return numbering;
}

}  // namespace warpsan::device
