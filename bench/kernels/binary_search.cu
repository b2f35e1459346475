// Dependent, scattered loads: each thread finds where its own key belongs in a sorted table.
__global__ void binary_search(unsigned* places, const unsigned* keys, const unsigned* table, int size) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned key = keys[i];
  int low = 0;
  int high = size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (table[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  places[i] = low;
}
