// Uses the driver API.
#include <cuda.h>

int main() {
  CUdevice device;
  cuInit(0);
  cuDeviceGet(&device, 0);
}
