// The likely mistake behind an out-of-bounds access. Each rule speaks only if the numbers, and the source where it
// can be read, fit its mistake; the first that speaks is shown.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "report/explain/device_access.h"
#include "report/source/sources.h"
#include "report/source/syntax.h"
#include "report/source/underline.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using findings::BadAccessSite;
using findings::ObjectKind;
using syntax::kNowhere;

constexpr uint32_t kGuardDistance = 12;  ///< How many lines above an access its guard or loop is looked for.

/// The position of `comparison` if the code compares `variable` by it.
size_t find_comparison(std::string_view code, std::string_view variable, std::string_view comparison) {
  for (size_t at = syntax::find_word(code, variable); at != kNowhere; at = syntax::find_word(code, variable, at + 1)) {
    const size_t next = code.find_first_not_of(' ', at + variable.size());
    if (next != kNowhere && code.substr(next, code.find_first_not_of("<>=", next) - next) == comparison) return next;
  }
  return kNowhere;
}

std::string_view sizeof_operand(std::string_view expression) {
  const size_t keyword = syntax::find_word(expression, "sizeof");
  if (keyword == kNowhere) return "";
  const size_t open = expression.find_first_not_of(' ', keyword + std::string_view("sizeof").size());
  if (open == kNowhere || expression[open] != '(') return "";
  return trimmed(expression.substr(open + 1, syntax::after_brackets(expression, open) - open - 2));
}

class Advisor {
 public:
  Advisor(const findings::BadAccess& access, const Label& label, const Context& context)
      : object_(*access.object),
        first_(access.sites.front()),
        label_(label),
        context_(context),
        trapped_(access.traps),
        size_(static_cast<int64_t>(object_.size)),
        width_(std::max<int64_t>(first_.bytes, 1)) {
    for (const BadAccessSite& site : access.sites) {
      lowest_ = std::min(lowest_, site.lowest_offset);
      needed_ = std::max(needed_, site.highest_offset + site.bytes);
    }
    if (label.place.has_line()) at_ = label.place.frames.front();
    if (const auto subscript = find_subscript(file().code(at_.line), label.focus)) index_ = subscript->index;
    read_size_argument();
    if (trapped_ && is_dynamic_shared() && index_is_own_thread()) {
      needed_ = std::max(needed_, static_cast<int64_t>(context.launch()->block.volume()) * width_);
    }
  }

  Help advise() const {
    for (const auto rule :
         {&Advisor::no_dynamic_size, &Advisor::matrix_tile, &Advisor::wrapped_index, &Advisor::negative_index,
          &Advisor::sizeof_of_wrong_thing, &Advisor::sized_in_elements, &Advisor::inclusive_bound,
          &Advisor::wide_access, &Advisor::spare_threads, &Advisor::neighbour, &Advisor::one_past_the_end}) {
      if (const std::optional<Help> help = (this->*rule)()) return *help;
    }
    return too_small();
  }

 private:
  const SourceFile& file() const { return context_.sources().file(at_.file); }
  bool is_dynamic_shared() const { return object_.kind == ObjectKind::dynamic_shared && context_.launch(); }
  std::string mention() const { return context_.mention(object_); }

  /// Whether the subscript is `threadIdx.x`, or a variable set to it.
  bool index_is_own_thread() const {
    return index_ == "threadIdx.x" || file().value(index_, at_.line) == "threadIdx.x";
  }

  std::string index_mention() const { return index_.empty() ? "the index" : fmt::format("`{}`", index_); }

  void read_size_argument() {
    if (is_dynamic_shared()) {
      size_place_ = context_.place(*context_.launch());
      const auto launch = context_.call(size_place_, syntax::unqualified(function_name(context_.launch()->kernel)));
      if (launch && launch->configuration.size() >= 3) size_argument_ = launch->configuration[2];
    } else if (object_.allocated) {
      size_place_ = context_.place(*object_.allocated);
      const std::vector<std::string> arguments = context_.arguments(size_place_, object_.allocated->call);
      const size_t position = object_.kind == ObjectKind::device_heap ? 0 : 1;
      if (arguments.size() > position) size_argument_ = arguments[position];
    }
  }

  /// The size argument, with a variable replaced by what was assigned to it.
  std::string size_expression() const {
    if (!syntax::is_identifier(size_argument_)) return size_argument_;
    const Frame& frame = size_place_.frames.front();
    const std::string value = context_.sources().file(frame.file).value(size_argument_, frame.line);
    return value.empty() ? size_argument_ : value;
  }

  std::optional<Edit> replace_last(const Place& place, std::string_view old_text, std::string_view new_text) const {
    std::string code = context_.code(place);
    const size_t at = code.rfind(old_text);
    if (at == kNowhere) return std::nullopt;
    return Edit{Edit::Action::replace, place.frames.front(), code.replace(at, old_text.size(), new_text)};
  }

  std::optional<Help> no_dynamic_size() const {
    if (!is_dynamic_shared() || size_ != 0) return std::nullopt;
    Help help{"an `extern __shared__` array gets its size, in bytes, from the third launch parameter"};
    if (!index_is_own_thread()) return help;
    help.text += fmt::format(". With an element for each thread, this launch needs at least {}",
                             bytes(static_cast<uint64_t>(needed_)));
    if (size_argument_.empty()) help.edit = replace_last(size_place_, ">>>", fmt::format(", {}>>>", needed_));
    return help;
  }

  std::optional<Help> matrix_tile() const {
    if (first_.site.ptx.starts_with("wgmma")) {
      return Help{
          fmt::format("the tile does not fit in {}: check the start and the two offsets in its descriptor "
                      "against the instruction's shape",
                      mention())};
    }
    if (!first_.site.ptx.starts_with("wmma")) return std::nullopt;
    return Help{
        "a fragment always covers its whole tile, even at the edge of a matrix. Check the pointer and the leading "
        "dimension, and pad the matrix to whole tiles or take the edges through shared memory"};
  }

  std::optional<Help> wrapped_index() const {
    constexpr int64_t kWrap = int64_t{1} << 32, kNear = 1 << 20;
    const int64_t index = first_.offset / width_;
    if (index >= kWrap - kNear && index < kWrap) {
      return Help{
          fmt::format("the index is {} as an unsigned number. `threadIdx` and `blockIdx` are unsigned, so "
                      "subtracting from them wraps around: test before you subtract",
                      index - kWrap)};
    }
    if (index > -kNear * 256 || size_ / width_ < kWrap / 2) return std::nullopt;
    return Help{"the index has overflowed an `int`. Compute it in `size_t`, from the first multiplication on"};
  }

  std::optional<Help> negative_index() const {
    if (first_.offset >= 0) return std::nullopt;
    const std::string kernel = context_.launch() ? demangle(context_.launch()->kernel) : "";
    const bool reads_chars = syntax::has_word(kernel, "char") && kernel.find("unsigned char") == kNowhere;
    if (reads_chars && lowest_ < -width_ && lowest_ >= std::numeric_limits<int8_t>::min() * width_) {
      return Help{
          "the index is negative. If it comes from a `char`, bytes above 127 are negative numbers: use `unsigned "
          "char`"};
    }
    const std::string index = index_mention();
    if (needed_ > size_)
      return Help{fmt::format("{} leaves {} at both ends: skip or clamp it at the borders", index, mention())};
    return Help{fmt::format("{} is negative here: skip or clamp it where it falls below 0", index)};
  }

  std::optional<Help> sizeof_of_wrong_thing() const {
    const std::string expression = size_expression();
    const std::string_view operand = sizeof_operand(expression);
    const std::string name = context_.name(object_);
    if (!operand.empty() && operand == name && object_.allocated) {
      return Help{
          fmt::format("`sizeof({0})` is the size of the pointer, not of the data: ask for the number of elements times "
                      "`sizeof(*{0})`",
                      name)};
    }
    const std::optional<uint32_t> written = syntax::size_of_type(operand), element = context_.element_size(object_);
    if (!written || !element || *written >= *element || needed_ * *written > size_ * *element) return std::nullopt;
    return Help{fmt::format("the size is computed with `sizeof({})`, but the elements of {} have {} bytes", operand,
                            mention(), *element)};
  }

  std::optional<Help> sized_in_elements() const {
    if (width_ == 1 || (!is_dynamic_shared() && !object_.allocated)) return std::nullopt;
    const bool fits_exactly = needed_ == size_ * width_;
    const bool fits = needed_ <= size_ * width_ && needed_ > size_ * width_ / 2 && !size_argument_.empty();
    if (!(fits_exactly || fits) || syntax::has_word(size_expression(), "sizeof")) return std::nullopt;
    Help help{fmt::format("{} counts bytes, and {} looks like a number of elements: multiply it by the size of one, {}",
                          is_dynamic_shared() ? "the third launch parameter" : object_.allocated->call,
                          size_argument_.empty() ? number(object_.size) : fmt::format("`{}`", size_argument_),
                          bytes(first_.bytes))};
    const std::string name = context_.name(object_);
    if (!is_dynamic_shared() && !size_argument_.empty() && context_.element_size(object_) == first_.bytes) {
      const bool is_sum = size_argument_.find_first_of("+-<?") != kNowhere;
      help.edit =
          replace_last(size_place_, size_argument_ + ")",
                       fmt::format("{} * sizeof(*{}))", is_sum ? "(" + size_argument_ + ")" : size_argument_, name));
    }
    return help;
  }

  /// `i <= n` in a loop or guard, or `if (i > n) return`.
  std::optional<Help> inclusive_bound() const {
    if (lowest_ != size_ || needed_ != size_ + width_ || !syntax::is_identifier(index_)) return std::nullopt;
    for (Frame frame = at_; frame.line > 0 && frame.line + kGuardDistance >= at_.line; --frame.line) {
      if (file().code(frame.line).starts_with('}')) break;
      std::string code(trimmed(file().code(frame.line)));
      const bool leaves = syntax::has_word(code, "return") || trimmed(file().code(frame.line + 1)) == "return;";
      const std::string_view wrong = leaves ? ">" : "<=", right = leaves ? ">=" : "<";
      if (const size_t at = find_comparison(code, index_, wrong); at != kNowhere) {
        return Help{fmt::format("`{}` lets `{}` reach {}, but the last valid index is {}. Use `{}`", wrong, index_,
                                size_ / width_, size_ / width_ - 1, right),
                    Edit{Edit::Action::replace, frame, code.replace(at, wrong.size(), right)}};
      }
    }
    return std::nullopt;
  }

  /// The kernel's parameter that the launch sets to the number of elements; may be empty.
  std::string count_parameter() const {
    const std::string kernel = syntax::unqualified(function_name(context_.launch()->kernel));
    const std::optional<Call> head = file().definition(kernel, at_.line);
    const Place launch = context_.place(*context_.launch());
    const std::vector<std::string> passed = context_.arguments(launch, kernel);
    if (!head || syntax::unqualified(at_.function) != kernel || head->arguments.size() != passed.size()) return "";
    const SourceFile& host = context_.sources().file(launch.frames.empty() ? "" : launch.frames.front().file);
    const std::string elements = std::to_string(size_ / width_);
    for (size_t i = 0; i < passed.size(); ++i) {
      const bool sizes_it =
          size_expression().starts_with(passed[i] + " * sizeof") || size_expression().ends_with(") * " + passed[i]);
      if (sizes_it || passed[i] == elements || host.value(passed[i], launch.frames.front().line) == elements) {
        return std::string(syntax::last_word(head->arguments[i]));
      }
    }
    return "";
  }

  std::optional<Help> spare_threads() const {
    if (!context_.launch()) return std::nullopt;
    const findings::LaunchInfo& launch = *context_.launch();
    const bool per_block = object_.kind == ObjectKind::static_shared || is_dynamic_shared();
    const auto threads = static_cast<int64_t>(launch.block.volume() * (per_block ? 1 : launch.grid.volume()));
    const int64_t own_index =
        (per_block ? 0 : int64_t{first_.thread.block.x} * launch.block.x) + first_.thread.thread.x;
    if (needed_ != threads * width_ || first_.offset != own_index * width_) return std::nullopt;
    Help help{fmt::format("{} has {}, but {} has room for {}. {}", per_block ? "a block" : "the launch",
                          counted(static_cast<uint64_t>(threads), "thread"), mention(),
                          counted(object_.size / first_.bytes, "element"),
                          per_block ? "Make the two agree" : "Let the spare threads skip the access")};
    const std::string code = context_.code(label_.place);
    const std::string count = per_block || !syntax::is_identifier(index_) ? "" : count_parameter();
    const std::vector<syntax::Subscript> subscripts = syntax::subscripts(code);
    if (!count.empty() && subscripts.front().begin == 0 && code.find(';') == code.size() - 1) {
      help.edit = Edit{Edit::Action::replace, at_, fmt::format("if ({} < {}) {}", index_, count, code)};
    }
    return help;
  }

  std::optional<Help> wide_access() const {
    if (first_.offset >= size_ || needed_ > size_ + width_) return std::nullopt;
    return Help{fmt::format(
        "the size of {}, {}, is not a multiple of this {}-byte access. Handle the last {} separately, or round the "
        "size up to {}",
        mention(), bytes(object_.size), width_, bytes(static_cast<uint64_t>(size_ - first_.offset)), needed_)};
  }

  /// `a[i + 1]` or `a[t + 32]`, in threads for which `a[i]` alone would fit.
  std::optional<Help> neighbour() const {
    const size_t plus = index_.find('+');
    if (plus == kNowhere || !context_.is_element(object_, first_.offset, first_.bytes)) return std::nullopt;
    const std::string_view distance = trimmed(std::string_view(index_).substr(plus + 1));
    int64_t elements = 0;
    if (std::from_chars(distance.begin(), distance.end(), elements).ptr != distance.end()) return std::nullopt;
    if (elements > size_ / width_ || (needed_ - size_) / width_ > elements) return std::nullopt;
    return Help{fmt::format("`{}` is inside {} only while `{} < {}`: let the other threads skip this access", index_,
                            mention(), trimmed(std::string_view(index_).substr(0, plus)), size_ / width_ - elements)};
  }

  std::optional<Help> one_past_the_end() const {
    if (trapped_ || lowest_ != size_ || needed_ != size_ + width_ || size_ < width_) return std::nullopt;
    const std::string index = index_mention();
    return Help{fmt::format("{} is one too large: indices start at 0, so the last of {} is number {}", index,
                            counted(object_.size / first_.bytes, "element"), size_ / width_ - 1)};
  }

  Help too_small() const {
    const auto needed = static_cast<uint64_t>(needed_);
    if (is_dynamic_shared()) {
      return {fmt::format(
          "either keep the index inside the array, or raise the third launch parameter from {} to at least {}", size_,
          bytes(needed))};
    }
    if (object_.kind == ObjectKind::local_frame) {
      return {"an index has left one of the function's local arrays. Build with `-G` to see which"};
    }
    const bool in_elements = context_.is_element(object_, first_.offset, first_.bytes);
    return {fmt::format("either keep {} inside {}, or make room for at least {}", index_mention(), mention(),
                        in_elements ? counted(needed / first_.bytes, "element") : bytes(needed))};
  }

  const findings::Object& object_;
  const BadAccessSite& first_;
  const Label& label_;
  const Context& context_;
  bool trapped_;  ///< The launch stopped, so other threads might have gone further.
  int64_t size_, width_;
  int64_t lowest_ = std::numeric_limits<int64_t>::max();
  int64_t needed_ = 0;  ///< The size that would hold every access.
  Frame at_;
  std::string index_;  ///< As written in the subscript; may be empty.
  Place size_place_;
  std::string size_argument_;  ///< As written in the allocation or launch; may be empty.
};

}  // namespace

Help advise_on_bounds(const findings::BadAccess& access, const Label& first, const Context& context) {
  return Advisor(access, first, context).advise();
}

}  // namespace warpsan::report
