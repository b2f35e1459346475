// The twin of binary_search.cu.
kernel void binary_search(global uint* places, global const uint* keys, global const uint* table, int size) {
  int i = get_global_id(0);
  uint key = keys[i];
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
