#include "gpu/cupti.h"

#include <dlfcn.h>

namespace warpsan::gpu {

std::string subscribe(const std::string& library, Callback callback) {
  void* cupti = dlopen(library.c_str(), RTLD_LAZY);
  if (cupti == nullptr) return library + " cannot be loaded";
  const auto call = [&]<typename... Arguments>(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(cupti, name))(arguments...);
  };
  void* subscriber = nullptr;
  int error = call("cuptiSubscribe", &subscriber, callback, nullptr);
  for (const Domain domain : {Domain::driver, Domain::runtime}) {
    if (error == 0) error = call("cuptiEnableDomain", uint32_t{1}, subscriber, domain);
  }
  const char* name = "an unknown error";
  if (error != 0) call("cuptiGetResultString", error, &name);
  return error != 0 ? name : "";
}

}  // namespace warpsan::gpu
