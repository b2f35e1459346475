// Device code as a program hands it over: a container, a cubin, PTX text, or the result of a link.
#include "fatbin/fatbin.h"

#include "fatbin/kept_ptx.h"
#include "fatbin/linking.h"
#include "fuzz.h"

namespace warpsan::fatbin {
namespace {

void unless_damaged(const auto& read) {
  try {
    read();
  } catch (const DamagedFatbin& error) {
    touch(error.what());
  }
}

void read_all(const std::vector<Image>& images) {
  for (const Image& image : images) {
    touch(image.source);
    touch(image.options);
    touch(image.target_name());
    unless_damaged([&] { extract_ptx(image); });
    if (image.kind != Image::Kind::cubin) continue;
    unless_damaged([&] { register_counts(image); });
    unless_damaged([&] { read_cubin(image); });
  }
}

void read_every_way(std::string_view code) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(code.data()), code.size());
  unless_damaged([&] {
    const Fatbin whole = read_loose_code(code);
    read_all(whole.images);
    for (const std::vector<Image>& object : whole.objects) read_all(object);
  });
  unless_damaged([&] { list_containers(bytes); });
  unless_damaged([&] { linked_container_pointers(bytes); });
  unless_damaged([&] {
    for (const std::string_view container : containers_within(code)) touch(container);
  });
  const std::string with_ptx = with_kept_ptx(std::string(code), {".target sm_90"});
  unless_damaged([&] { read_loose_code(join_objects(std::vector{join_objects({&with_ptx, 1})})); });
}

}  // namespace
}  // namespace warpsan::fatbin

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  warpsan::fatbin::read_every_way({data, size});
  return 0;
}
