#include "runtime/errors.h"

namespace warpsan::runtime {
namespace {

struct ErrorText {
  int code;
  const char* name;
  const char* message;
};

constexpr ErrorText kErrors[] = {
#include <errors.inc>
};
constexpr ErrorText kUnknown{-1, "unrecognized error code", "unrecognized error code"};

const ErrorText& text_of(cudaError_t error) {
  for (const ErrorText& text : kErrors) {
    if (text.code == static_cast<int>(error)) return text;
  }
  return kUnknown;
}

}  // namespace

const char* error_name(cudaError_t error) { return text_of(error).name; }
const char* error_message(cudaError_t error) { return text_of(error).message; }

}  // namespace warpsan::runtime
