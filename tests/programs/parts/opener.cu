// Opens the library that its argument names, calls `answer` and closes it, twice over.
#include <dlfcn.h>

#include <cstdio>

int main(int, char** arguments) {
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(arguments[1], RTLD_NOW);
    printf("%d\n", reinterpret_cast<int (*)()>(dlsym(library, "answer"))());
    dlclose(library);
  }
}
