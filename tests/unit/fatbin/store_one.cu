extern "C" __global__ void store_one(int* out) { *out = 1; }
