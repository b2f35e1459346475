// A finding put into words. Explainers fill one in; merging, the text report and JSON all work from it.
//
//   error[KIND]: HEADLINE
//     --> file:line:column, in kernel ..., SETTING
//      |  LABELS, under their source lines
//   TITLE: TEXT, for each section, with its labels
//   on a GPU: ...
//   help: ..., with its edit
//   note: ...
//
// All text is plain lower-case prose, with code in `backticks` and no final full stop. The renderer wraps it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsan::report {

enum class Kind : uint8_t {
  out_of_bounds,
  use_after_free,
  misaligned_access,
  invalid_address,
  host_access,
  uninitialized_read,
  invalid_free,
  leak,
  data_race,
  stream_race,
  barrier_divergence,
  warp_mask,
  deadlock,
  device_assert,
  launch_config,
  no_kernel_image,
  bad_copy,
  lifecycle,
  api_error,
  unmet_expectation,
  gpu_fault,
  difference,
  unsupported,
};

/// A finding of kind `unsupported` is never counted as the program's error, whatever its severity.
enum class Severity : uint8_t { warning, error };

struct Frame {
  std::string function;  ///< Demangled, without parameters.
  std::string file;      ///< Empty without line information.
  uint32_t line = 0;
  uint32_t column = 0;       ///< In bytes, from 1; 0 if unknown. In host code, that of nvcc's rewritten source.
  uint64_t address = 0;      ///< Tells host frames apart when they have no line.
  bool is_launched = false;  ///< A kernel, and the next frame is its launch.

  bool operator==(const Frame&) const = default;
};

/// A position in host or device code. Get one from Context::place.
struct Place {
  std::vector<Frame> frames;   ///< The user's own, innermost first; empty if nothing is known.
  std::string library_call;    ///< The library function that the first frame called, if any was folded away.
  std::string library_kernel;  ///< Set if no frame is the user's: the one frame is then inside this kernel.
  std::string ptx;             ///< The instruction, in device code.
  uint32_t ptx_line = 0;
  bool on_device = false;

  bool has_line() const { return !frames.empty() && frames.front().line != 0; }
  /// "sum.cu:19", or else the function, or else "an unknown place": for use in a sentence.
  std::string brief() const;
  /// Equal for places with the same frames, columns aside: a part for a merge key.
  std::string key() const;
};

/// Byte positions in a line.
struct Span {
  size_t begin = 0, end = 0;
};

/// What to underline on a line. Compilers' columns are rough, so a label says what it is looking for.
struct Focus {
  enum class On : uint8_t { statement, load, store, call, name, span };

  On on = On::statement;
  std::string name;      ///< The array or function to prefer, if the line mentions it; may be empty.
  char offset_sign = 0;  ///< '+' prefers `a[i + 1]` to `a[i]` and `a[i - 1]`; '-' the reverse.
  Span span;             ///< For a label from a stored report, which says where it was.
};

struct Label {
  Place place;
  std::string role;  ///< For JSON: "read", "write", "call", "allocation", "free", "launch", ...
  std::string text;  ///< Beside the underline; may be empty.
  Focus focus;
};

/// Unless `labels` has one with the same role and place.
void add_label(std::vector<Label>& labels, const Label& label);

/// A titled paragraph, such as "object" or "launch", and the source lines that go with it.
struct Section {
  std::string title;
  std::string text;
  std::vector<Label> labels;
};

struct Edit {
  enum class Action : uint8_t { insert_before, insert_after, replace };

  Action action = Action::replace;
  Frame at;
  std::string text;  ///< A whole line, without its indentation.
};

struct Help {
  std::string text;
  std::optional<Edit> edit;
};

/// Calls that failed only because of a finding.
struct FailedCalls {
  std::string call, error;
  Place place;
  uint64_t count = 0;
};

/// What a page can draw of a finding.
struct Picture {
  /// Bytes of the object, and who used them or what is the matter with them.
  struct Mark {
    std::string text;
    int64_t begin = 0, end = 0;
    bool is_example = false;  ///< One access, as opposed to the extent of many.
  };
  struct Turn {
    std::string stream, work;
  };

  std::string object;
  uint64_t size = 0;
  uint32_t element_bytes = 1;
  std::vector<Mark> marks;
  std::vector<Turn> turns;  ///< The two sides of a stream race, in the order of the calls.
};

struct Diagnostic {
  Kind kind = Kind::api_error;
  Severity severity = Severity::error;
  std::string headline;
  std::vector<Label> labels;  ///< The first is the primary one.
  std::string setting;        ///< Follows the kernel's name in the `-->` line: "block (0,0,0)".
  /// For a finding with a launch, the kernel's name and a "launch" section are added after the explainer returns.
  std::vector<Section> sections;
  std::string on_a_gpu;
  std::vector<Help> help;
  std::vector<std::string> notes;

  uint64_t count = 1;
  std::string unit = "time";  ///< What `count` counts, in the singular: "bad access", "call".

  /// Diagnostics of one kind and kernel with the same key become one: the first keeps its words, and gains the
  /// others' counts and those of their labels that name new lines. Usually Context::key(object) or Place::key().
  std::string merge_key;

  // Filled in after the explainer has returned.
  std::string kernel;     ///< Demangled, with parameters.
  std::string algorithm;  ///< For a kernel of Thrust or CUB, the function that the user called.
  std::vector<FailedCalls> consequences;
  std::optional<Picture> picture;
  std::string suppressed_by;          ///< "warpsan.toml:12"
  std::vector<std::string> tests;     ///< Those in which it happened, if the program names them.
  std::vector<std::string> programs;  ///< In a report of several runs, those that had it.

  /// A merge key for one that has no better.
  std::string key_of_place() const { return labels.empty() ? headline : labels.front().place.key(); }
  /// Those of the sections too.
  std::vector<const Label*> all_labels() const;
};

std::string_view name_of(Kind kind);
std::vector<std::string> kind_names();
/// In any letter case, and with `_` or a space for `-`.
std::optional<Kind> kind_named(std::string_view name);
std::string_view name_of(Severity severity);

}  // namespace warpsan::report
