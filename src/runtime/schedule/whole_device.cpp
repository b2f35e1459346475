#include "runtime/schedule/whole_device.h"

namespace warpsan::runtime {
namespace {

Stream& at_first_use(std::shared_ptr<Stream>& stream, const Device& device, Stream::Kind kind) {
  if (stream) return *stream;
  stream = std::make_shared<Stream>();
  stream->device = device.ordinal();
  stream->kind = kind;
  return *stream;
}

}  // namespace

void record_after_all(Call& call, Device& device, std::shared_ptr<Event> event) {
  submit(call, at_first_use(device.after_all, device, Stream::Kind::after_all), EventRecord{std::move(event)});
}

void wait_before_all(Call& call, Device& device, std::shared_ptr<Event> event) {
  submit(call, at_first_use(device.before_all, device, Stream::Kind::before_all), EventWait{std::move(event)});
}

}  // namespace warpsan::runtime
