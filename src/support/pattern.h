#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace warpsan {

/// A POSIX extended regular expression.
class Pattern {
 public:
  explicit Pattern(const std::string& text) {
    auto compiled = std::make_unique<regex_t>();
    if (regcomp(compiled.get(), text.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return;
    compiled_.reset(compiled.release(), [](regex_t* done) {
      regfree(done);
      delete done;
    });
  }

  bool is_valid() const { return compiled_ != nullptr; }
  bool is_found_in(const std::string& text) const {
    return is_valid() && regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace warpsan
