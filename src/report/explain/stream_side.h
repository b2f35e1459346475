#pragma once

#include <string>

#include "report/explain/explain.h"

namespace warpsan::report {

/// One of the two accesses of a stream race, in words.
class StreamSide {
 public:
  StreamSide(const findings::StreamAccess& of_race, const Context& context);

  bool is_host() const { return !access.stream; }
  bool is_in(findings::StreamInfo::Kind kind) const { return access.stream && access.stream->kind == kind; }
  /// As opposed to a node that was captured.
  bool is_added_node() const { return access.call.call.starts_with("cudaGraph"); }
  /// Where it enters its stream.
  Place submitted_at() const;

  /// "kernel `sum`", "`cudaMemcpyAsync`", "the host".
  std::string actor() const;
  /// "kernel", "copy", ...
  std::string noun() const;
  std::string verb() const;
  /// "stream `copying`", "the default stream".
  std::string stream() const;
  /// The stream as the program would write it; empty if that is not known.
  std::string stream_code() const;

  /// For the line that touches the memory.
  Label access_label(const std::string& where, const findings::Object& object) const;
  /// For the line of the call.
  Focus focus() const;

  const findings::StreamAccess& access;
  const Place call_place;

 private:
  bool names_kernel() const { return !access.kernel.empty() && !is_added_node(); }
  std::string name_in_kernel(const findings::Object& object, const Place& place) const;

  const Context& context_;
};

}  // namespace warpsan::report
