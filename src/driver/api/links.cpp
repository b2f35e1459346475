// A link only gathers its inputs: warpsan links their PTX when the result is loaded.
#include "driver/api/entry.h"
#include "fatbin/linking.h"
#include "runtime/kernels/loading.h"

namespace warpsan::driver {
namespace {

using findings::UnsupportedUse;

struct Link : runtime::Resource {
  static constexpr std::string_view kNoun = "link";
  static constexpr uint64_t kFirstHandle = 0x114c'0000'0000'0000;

  std::vector<std::string> objects;
  std::string result;
};

runtime::HandleTable<Link>& links() {
  static auto& all = *new runtime::HandleTable<Link>;
  return all;
}

void create(Call& call, unsigned count, const int* options, void** values, void** link) {
  void*& result = call.deref(link, "stateOut");
  answer_compiler_options(call, count, options, values);
  result = as_pointer(links().create(call.device().ordinal(), call.origin())->handle);
}

void add(Call& call, Link& link, CUjitInputType type, std::string_view bytes) {
  call.require_at_most(CU_JIT_INPUT_NVVM, "type", type);
  if (type == CU_JIT_INPUT_NVVM)
    call.fail_unsupported(UnsupportedUse::What::feature, "link-time optimisation in cuLink");
  try {
    if (type == CU_JIT_INPUT_OBJECT || type == CU_JIT_INPUT_LIBRARY) {
      for (const std::string_view code : fatbin::containers_within(bytes)) link.objects.emplace_back(code);
      return;
    }
    fatbin::read_loose_code(bytes);
  } catch (const fatbin::DamagedFatbin& error) {
    call.fail_unsupported(UnsupportedUse::What::damaged_fatbin, error.what());
  }
  link.objects.emplace_back(bytes);
}

void add_data(Call& call, void* link, CUjitInputType type, const char* data, size_t size) {
  call.deref(data, "data");
  // PTX ends at a null, whatever size is given.
  add(call, *call.find(links(), link), type,
      type == CU_JIT_INPUT_PTX ? std::string_view(data) : std::string_view(data, size));
}

void add_file(Call& call, void* link, CUjitInputType type, const char* path) {
  add(call, *call.find(links(), link), type, read_code_file(call, path));
}

void complete(Call& call, void* handle, void** image, size_t* size) {
  Link& link = *call.find(links(), handle);
  link.result = fatbin::join_objects(link.objects);
  call.deref(image, "cubinOut") = link.result.data();
  set_if_wanted(size, link.result.size());
}

void destroy(Call& call, void* handle) {
  Link& link = *call.find(links(), handle);
  link.objects = {};
  std::string().swap(link.result);
  links().destroy(link, call.origin());
}

}  // namespace

EntryPoints link_entry_points() {
  return {
      own<create>("cuLinkCreate").in_all_forms().in_context(),
      own<add_data>("cuLinkAddData").in_all_forms(),
      own<add_file>("cuLinkAddFile").in_all_forms(),
      own<complete>("cuLinkComplete"),
      own<destroy>("cuLinkDestroy"),
  };
}

}  // namespace warpsan::driver
