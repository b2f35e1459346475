// A value that nobody wrote: where it was used, where it came from, and what should have written it.
#include <fmt/core.h>

#include <algorithm>

#include "report/explain/device_access.h"
#include "report/explain/explain.h"

namespace warpsan::report {
namespace {

using findings::ObjectKind;
using findings::UndefinedSource;
using findings::UndefinedUse;
using As = UndefinedUse::As;
using SourceKind = UndefinedSource::Kind;

bool reaches_host(const UndefinedUse& use) {
  return use.as == As::host_copy || use.as == As::host_memory || use.as == As::replay_result;
}

std::string subject(const UndefinedSource& source, const Context& context) {
  if (source.kind == SourceKind::absent_lane)
    return fmt::format("a value shuffled from lane {}, which took no part,", source.offset);
  if (!source.object) return "a variable that was never set";
  if (source.kind == SourceKind::unset_variable) return context.mention(*source.object) + ", which was never set,";
  const std::string element = context.element(*source.object, source.offset, source.bytes);
  return (element.starts_with("bytes") ? "the value in " : "") + element + ", which nobody wrote,";
}

std::string_view effect(const UndefinedUse& use) {
  switch (use.as) {
    case As::branch:
      return "decides a branch";
    case As::address:
      return "decides an address";
    case As::argument:
      return "is passed to printf, malloc, free or a CUDA call";
    case As::synchronization:
      return "decides how threads synchronise";
    case As::replay_result:
      return use.computed ? "goes into a result of the launch" : "is copied to a result of the launch";
    default:
      return use.computed ? "goes into a result that reaches the host" : "is copied to the host";
  }
}

std::string advice_for_allocation(const UndefinedSource& source, const findings::Object& object,
                                  const Context& context) {
  const std::string allocator = object.allocated ? object.allocated->call : "the allocation";
  if (source.is_atomic) {
    return fmt::format(
        "an atomic update starts from what is there, and `{}` does not clear memory. Set {} before the "
        "launch, with `cudaMemset` for example",
        allocator, context.mention(object));
  }
  if (source.bytes > 1 && source.offset > 0 && static_cast<uint64_t>(source.offset) * source.bytes == object.size) {
    return fmt::format(
        "this read is at byte {0} of {1}, just where a copy or memset ends if it is given a count of elements "
        "rather than of bytes. Check the size of the one that should fill it",
        number(source.offset), number(object.size));
  }
  return fmt::format(
      "`{}` does not clear memory. Copy into {} or set it before the launch, and check that the size of "
      "that copy covers all that the kernel reads",
      allocator, context.mention(object));
}

std::string advice(const UndefinedSource& source, const Context& context) {
  if (source.kind == SourceKind::absent_lane) {
    return "let every lane that is read from take part, with a neutral value if it has no data; or use the result only "
           "where the source lane is in the mask";
  }
  if (source.kind == SourceKind::unset_variable || !source.object)
    return "give the variable a value where it is declared";
  switch (source.object->kind) {
    case ObjectKind::static_shared:
    case ObjectKind::dynamic_shared:
      return "shared memory starts as whatever an earlier block left there. Have the block write every element that it "
             "will read, and call `__syncthreads()` before reading";
    case ObjectKind::local_frame:
    case ObjectKind::local_variable:
      return "local variables are not cleared. Initialise it where it is declared, with `= {}` for an array or struct";
    default:
      return advice_for_allocation(source, *source.object, context);
  }
}

Label label_for_source(const UndefinedSource& source, const Context& context) {
  Label label{context.place(*source.site), "read", "this reads a value that nobody wrote", {Focus::On::load}};
  if (source.object) label.focus.name = context.name(*source.object);
  if (source.is_atomic) label.text = "this updates a value that nobody wrote";
  if (source.kind == SourceKind::unset_variable) label.text = "read here before it is set";
  if (source.kind == SourceKind::absent_lane) {
    label.text = fmt::format("reads from lane {}, which has exited or is outside the mask", source.offset);
    label.focus = {};
  }
  return label;
}

Diagnostic explain_unwritten_copy(const UndefinedUse& use, const findings::Object& carrier, const Context& context) {
  return {
      .kind = Kind::uninitialized_read,
      .headline =
          fmt::format("{} copied from {} to the host, and none of them was ever written",
                      use.bytes == 1 ? "1 byte is" : number(use.bytes) + " bytes are", context.mention(carrier)),
      .labels = {{context.place(use.copy), "call", "copies only unwritten memory", {Focus::On::call, use.copy.call}}},
      .sections = {context.describe(carrier)},
      .on_a_gpu = "the host gets whatever the memory held before, often zeros or the results of an earlier run",
      .help = {{fmt::format("check that the kernel which should fill {} is launched before this, and is passed that "
                            "pointer",
                            context.mention(carrier))}},
      .merge_key = context.key(carrier)};
}

Help advise_on_unwritten_end(const UndefinedUse& use, const std::string& carrier) {
  const findings::LaunchInfo& launch = *use.writer;
  if (use.bytes_per_thread != 0) {
    return {fmt::format(
        "the launch has {}, one for each element that was written, but there are {} elements. Round the number of "
        "blocks up, as in `(n + threads - 1) / threads`, or give the kernel a grid-stride loop",
        counted(launch.grid.volume() * launch.block.volume(), "thread"), number(use.bytes / use.bytes_per_thread))};
  }
  return {
      fmt::format("check that `{}` writes all of {} that the host reads. If it writes only in some cases, set {} "
                  "before the launch",
                  function_name(launch.kernel), carrier, carrier)};
}

/// A kernel has left the end of a buffer unwritten, and the host copies or reads it.
Diagnostic explain_unwritten_end(const UndefinedUse& use, const findings::Object& carrier, const Context& context) {
  const std::string name = context.mention(carrier);
  const bool is_copy = use.as == As::host_copy;
  const auto element_bytes = context.element_size(carrier).value_or(use.bytes_per_thread);
  const std::string element =
      context.element(carrier, static_cast<int64_t>(use.carrier_offset), std::max(element_bytes, 1U));
  return {
      .kind = Kind::uninitialized_read,
      // The host may never look at a copy, and may itself be copying what it reads.
      .severity = !is_copy && (use.undefined_bytes == use.bytes || use.bytes_per_thread != 0) ? Severity::error
                                                                                              : Severity::warning,
      .headline =
          is_copy ? fmt::format("the last {} of the {} bytes that are copied from {} to the host were never written",
                                number(use.undefined_bytes), number(use.bytes), name)
                  : fmt::format("the host reads {}, which nobody wrote", element),
      .labels = {is_copy
                     ? Label{context.place(use.copy), "call", "copied here", {Focus::On::call, use.copy.call}}
                     : Label{context.place(use.copy), "read", "read here", {Focus::On::load, context.name(carrier)}}},
      .sections = {context.describe(carrier), context.describe(*use.writer)},
      .on_a_gpu = "the host gets whatever the memory held before, often zeros or the results of an earlier run",
      .help = {advise_on_unwritten_end(use, name)},
      .merge_key = context.key(carrier)};
}

}  // namespace

Diagnostic explain(const UndefinedUse& use, const Context& context) {
  const UndefinedSource& source = use.source;
  if (use.writer && use.carrier) return explain_unwritten_end(use, *use.carrier, context);
  if (!source.site && use.carrier) return explain_unwritten_copy(use, *use.carrier, context);

  Diagnostic diagnostic{
      .kind = source.kind == SourceKind::absent_lane ? Kind::warp_mask : Kind::uninitialized_read,
      .headline = fmt::format("{} {}", subject(source, context), effect(use)),
      .on_a_gpu =
          "nothing faults. The value is whatever was there before: often zero on one machine, and not on the next",
      .help = {{advice(source, context)}},
      .count = use.count,
      .unit = "use"};
  if (reaches_host(use) && !use.computed && use.undefined_bytes != use.bytes) diagnostic.severity = Severity::warning;
  if (use.as == As::replay_result) {
    diagnostic.severity = Severity::warning;
    diagnostic.notes = {"this is only a warning, since a replay cannot see whether the result is ever used"};
  }

  if (source.site) diagnostic.labels.push_back(label_for_source(source, context));
  if (use.site && reaches_host(use)) {
    const Label store{context.place(*use.site), "write", "the result is stored here", {Focus::On::store}};
    if (use.site != source.site) diagnostic.labels.push_back(store);
  } else if (use.site) {
    diagnostic.labels.push_back({context.place(*use.site), "use",
                                 fmt::format("it {} in {}", effect(use), describe_thread(use.thread, context))});
  }
  if (source.object) diagnostic.sections.push_back(context.describe(*source.object));
  diagnostic.merge_key = source.object || !source.site ? context.key(source.object.value_or(findings::Object{}))
                                                       : context.place(*source.site).key();

  if (use.carrier) {
    Section result{"result", fmt::format("{} of {} in {} are affected, from byte {}", number(use.undefined_bytes),
                                         bytes(use.bytes), context.mention(*use.carrier), number(use.carrier_offset))};
    if (use.as == As::host_copy) {
      result.labels = {{context.place(use.copy), "call", "copied to the host here", {Focus::On::call, use.copy.call}}};
    }
    diagnostic.sections.push_back(std::move(result));
  }
  return diagnostic;
}

}  // namespace warpsan::report
