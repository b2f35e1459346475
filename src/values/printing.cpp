#include "values/printing.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/text.h"
#include "values/number.h"

namespace warpsan::values {
namespace {

constexpr std::string_view kLetters = "xzdutocfas", kUnits = "bhwg";
constexpr std::string_view kUninitialised = "<uninitialised>";

std::string escaped(char letter, char quote) {
  constexpr std::string_view kSpecial = "\a\b\f\n\r\t\v\\", kEscapes = "abfnrtv\\";
  if (const size_t at = kSpecial.find(letter); at != std::string_view::npos) return {'\\', kEscapes[at]};
  if (letter == quote) return {'\\', quote};
  return letter >= ' ' && letter <= '~' ? std::string{letter} : fmt::format("\\{:03o}", static_cast<uint8_t>(letter));
}

std::string failure_text(const Error& error) { return fmt::format("<error: {}>", error.what()); }

std::string decimal(const Number& number) {
  return number.is_negative_integer() ? fmt::format("-{}", -number.bits) : fmt::format("{}", number.bits);
}

std::string real_text(const Number& number) {
  return number.type->size == 8 ? fmt::format("{}", number.real())
                                : fmt::format("{}", static_cast<float>(number.real()));
}

std::string character_text(const Number& number) {
  return fmt::format("{} '{}'", decimal(number), escaped(static_cast<char>(number.bits), '\''));
}

bool is_character(const TypeRef& type) { return stripped(type)->name == "char" && stripped(type)->size == 1; }

class Printer {
 public:
  Printer(const StoppedThread& thread, const Format& format)
      : thread_(thread), letter_(format.letter), elements_left_(format.max_elements) {}

  std::string text(const Value& value, unsigned depth) try {
    constexpr unsigned kMaxDepth = 20;
    const TypeRef& type = stripped(value.type);
    if (value.is_optimised_out) return leaf("<optimised out>");
    if (is_scalar(*type)) return leaf(scalar(type, bytes_of(value, thread_)));
    if (depth == kMaxDepth) return leaf("{...}");
    if (type->kind == TypeKind::reference) {
      const bool is_unset = bits_in(bytes_of(value, thread_).undefined) != 0;
      return is_unset ? leaf(std::string(kUninitialised)) : text(pointee(value, thread_), depth + 1);
    }
    if (type->kind == TypeKind::array) return array(value, *type, depth);
    if (has_members(*type)) return structure(value, *type, depth);
    return leaf(fmt::format("<{}>", type_name(*value.type)));
  } catch (const Error& error) {
    has_failed_ = true;
    return leaf(failure_text(error));
  }

  /// Up to the first NUL, or the first byte that cannot be shown. `length` becomes the number of bytes used.
  std::string string_at(uint64_t address, uint64_t& length) {
    std::string quoted = "\"";
    for (length = 0; length < elements_left_;) {
      const Bytes byte = thread_.read_memory(address + length++, 1);
      if (bits_in(byte.undefined) != 0)
        return length == 1 ? std::string(kUninitialised) : fmt::format("{}\", {}", quoted, kUninitialised);
      if (byte.data[0] == '\0') return quoted + '"';
      quoted += escaped(byte.data[0], '"');
    }
    return quoted + "\"...";
  }

  std::string address_text(uint64_t address) const {
    const std::string place = address == 0 ? "" : thread_.describe_address(address);
    return place.empty() ? fmt::format("{:#x}", address) : fmt::format("{:#x} <{}>", address, place);
  }

 private:
  std::string leaf(std::string text) {
    elements_left_ -= std::min<uint64_t>(elements_left_, 1);
    return text;
  }

  std::string scalar(const TypeRef& type, const Bytes& bytes) {
    const Bits undefined = bits_in(bytes.undefined);
    if (undefined == extended(~Bits{0}, type->size * 8, false)) return std::string(kUninitialised);
    const Number number = number_from(type, bytes);
    const std::string shown = letter_ == 0 || letter_ == 's' ? natural(number) : formatted(number);
    return undefined == 0 ? shown : shown + " <partly uninitialised>";
  }

  std::string natural(const Number& number) {
    if (number.is_float()) return real_text(number);
    if (number.is_pointer()) return pointer(number);
    if (number.type == untyped_byte()) return fmt::format("{:#04x}", number.bits);
    if (number.type->kind == TypeKind::boolean && number.bits <= 1) return number.bits == 1 ? "true" : "false";
    for (const ptx::Enumerator& enumerator : number.type->enumerators) {
      if (extended(enumerator.value, number.type->size * 8, number.type->is_signed) == number.bits)
        return enumerator.name;
    }
    return is_character(number.type) ? character_text(number) : decimal(number);
  }

  std::string pointer(const Number& number) {
    const auto address = static_cast<uint64_t>(number.bits);
    if (number.type->space != ptx::Space::generic || number.is_undefined) return fmt::format("{:#x}", address);
    std::string shown = address_text(address);
    if (address == 0 || !is_character(number.type->target)) return shown;
    try {
      uint64_t length = 0;
      return shown + " " + string_at(address, length);
    } catch (const Error&) {
      return shown;  // It is a buffer of bytes, or wild, and the address already says which.
    }
  }

  /// A format shows the same bits in another way, except that `d`, `u` and `c` take a float's value.
  std::string formatted(const Number& number) const {
    const uint64_t size = number.type->size;
    const Bits bits = extended(number.bits, size * 8, false);
    const auto as_integer = [&](bool is_signed) {
      return converted(number, integer_type(number.is_float() ? 8 : size, is_signed));
    };
    switch (letter_) {
      case 'x':
        return fmt::format("{:#x}", bits);
      case 'z':
        return fmt::format("{:#0{}x}", bits, 2 + 2 * size);
      case 'o':
        return fmt::format("{:#o}", bits);
      case 't':
        return fmt::format("{:b}", bits);
      case 'a':
        return address_text(static_cast<uint64_t>(bits));
      case 'c':
        return character_text(converted(number, char_type()));
      case 'f':
        if (number.is_float()) return real_text(number);
        return size >= 2 && size <= 8 ? real_text({float_type(size), bits}) : decimal(number);
      default:
        return decimal(as_integer(letter_ == 'd'));
    }
  }

  std::string structure(const Value& value, const SourceType& type, unsigned depth) {
    std::vector<std::string> parts;
    for (const ptx::SourceMember& member : type.members) {
      if (elements_left_ == 0 || has_failed_) return fmt::format("{{{}...}}", fmt::join(parts, ", "));
      const std::string label = member.is_base ? "<" + type_name(*member.type) + ">" : member.name;
      parts.push_back((label.empty() ? "" : label + " = ") + text(member_of(value, member), depth + 1));
    }
    return parts.empty() ? leaf("{}") : fmt::format("{{{}}}", fmt::join(parts, ", "));
  }

  /// Nothing unless the array holds text and then only zeros or uninitialised bytes.
  std::optional<std::string> string_in(const Value& value) const try {
    const Bytes bytes = bytes_of(value, thread_);
    const size_t length = std::min(bytes.data.find('\0'), bytes.data.size());
    if (length > elements_left_ || bytes.undefined.find_first_not_of('\0') <= length) return std::nullopt;
    std::string quoted = "\"";
    for (size_t i = 0; i < bytes.data.size(); ++i) {
      if (i < length) quoted += escaped(bytes.data[i], '"');
      if (i > length && bytes.data[i] != '\0' && bits_in(slice(bytes, i, 1).undefined) == 0) return std::nullopt;
    }
    return quoted + '"';
  } catch (const Error&) {
    return std::nullopt;
  }

  /// How many elements from `first` on would be shown alike.
  uint64_t run_length(const Value& value, uint64_t first, uint64_t count) {
    const uint64_t cost = 16 + size_of(stripped(value.type)->target) / 16;
    const auto look = [&](uint64_t index) {
      Bytes bytes = bytes_of(element_of(value, static_cast<int64_t>(index)), thread_);
      bytes.undefined.resize(bytes.data.size());
      for (size_t i = 0; i < bytes.data.size(); ++i)
        bytes.data[i] = static_cast<char>(bytes.data[i] & ~bytes.undefined[i]);
      return bytes.data + bytes.undefined;
    };
    uint64_t length = 1;
    try {
      const std::string model = effort_left_ >= cost ? look(first) : "";
      for (; first + length < count && effort_left_ >= cost && look(first + length) == model; effort_left_ -= cost)
        ++length;
    } catch (const Error&) {
      return length;  // The element that cannot be read will say so itself.
    }
    return length;
  }

  std::string array(const Value& value, const SourceType& type, unsigned depth) {
    constexpr uint64_t kFewestRepeats = 10;
    if (type.count == 0) return leaf(value.address ? address_text(*value.address) : "{}");
    if (is_character(type.target) && (letter_ == 0 || letter_ == 's')) {
      if (const auto quoted = string_in(value)) return leaf(*quoted);
    }
    std::vector<std::string> parts;
    for (uint64_t i = 0; i < type.count;) {
      if (elements_left_ == 0 || has_failed_) return fmt::format("{{{}...}}", fmt::join(parts, ", "));
      parts.push_back(text(element_of(value, static_cast<int64_t>(i)), depth + 1));
      const uint64_t run = run_length(value, i, type.count);
      if (run >= kFewestRepeats) parts.back() += fmt::format(" <repeats {} times>", run);
      i += run >= kFewestRepeats ? run : 1;
    }
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }

  const StoppedThread& thread_;
  char letter_;
  uint64_t elements_left_;
  uint64_t effort_left_ = 1 << 21;  ///< For finding repeats: about 100,000 small elements.
  bool has_failed_ = false;
};

uint64_t unit_of(const Format& format) {
  if (format.letter == 'a') return 8;
  if (format.unit != 0) return format.unit;
  return format.letter == 'c' ? 1 : 4;
}

}  // namespace

Format take_format(std::string_view& text) {
  constexpr unsigned kMaxCount = 65536;
  Format format;
  text = trimmed(text);
  if (!text.starts_with('/')) return format;
  const std::string_view digits = text.substr(1, text.find_first_not_of("0123456789", 1) - 1);
  if (!digits.empty()) format.count = whole_number(digits).value_or(0);
  if (format.count == 0 || format.count > kMaxCount)
    throw Error(fmt::format("The count must be from 1 to {}.", kMaxCount));
  for (text.remove_prefix(1 + digits.size()); !text.empty() && std::isalpha(static_cast<uint8_t>(text[0])) != 0;
       text.remove_prefix(1)) {
    if (const size_t unit = kUnits.find(text[0]); unit != std::string_view::npos) {
      format.unit = 1U << unit;
    } else if (kLetters.find(text[0]) != std::string_view::npos) {
      format.letter = text[0];
    } else {
      throw Error(fmt::format("`{}` is not a format. There are {}, and the sizes {}.", text[0],
                              fmt::join(kLetters, " "), fmt::join(kUnits, " ")));
    }
  }
  text = trimmed(text);
  return format;
}

std::string to_text(const Value& value, const StoppedThread& thread, const Format& format) {
  return Printer(thread, format).text(value, 0);
}

std::string examine(uint64_t address, const StoppedThread& thread, const Format& format) {
  const bool is_string = format.letter == 's';
  const uint64_t unit = unit_of(format), per_line = is_string ? 1 : std::min<uint64_t>(16 / unit, 8);
  const Format each{.letter = format.letter == 0 || format.letter == 'x' ? 'z' : format.letter};
  std::string lines;
  for (uint64_t i = 0, length = unit; i < format.count; ++i, address += length) {
    Printer printer(thread, each);
    if (i % per_line == 0) lines += fmt::format("{}{}:", i == 0 ? "" : "\n", printer.address_text(address));
    try {
      lines += '\t';
      lines += is_string ? printer.string_at(address, length)
                         : printer.text({integer_type(unit, false), thread.read_memory(address, unit)}, 0);
    } catch (const Error& error) {
      if (i == 0) throw;
      return lines + failure_text(error) + '\n';
    }
  }
  return lines + '\n';
}

}  // namespace warpsan::values
