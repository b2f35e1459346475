// One variable of each kind. Tests find a line by the word in its comment.
enum Colour { red, green = 5, blue = -2 };
enum class Mode : unsigned char { off, on };
typedef float real;
struct Base {
  int id;
};
struct Point : Base {
  real x, y;
  __device__ float scaled(int by) const {
    auto scale = [this, by] {
      return x * by;  // lambda
    };
    return scale() + y;  // method
  }
};
union Word {
  int i;
  float f;
  struct {
    short low, high;
  };
};
struct Flags {
  unsigned a : 3;
  int b : 5;
  unsigned long long c : 40;
};
template <class T>
struct Link {
  T value;
  Link* next;
  char name[8];
};
namespace outer {
__device__ int counter = 3;
}
namespace other {
__device__ int counter = 4;
}
__constant__ float weights[4] = {1, 2, 3, 0.1f};

__device__ __forceinline__ int twice(int n, int& out) {
  out = 2 * n;  // inlined
  return out;
}

__global__ void kernel(const float* data, int n) {
  __shared__ float tile[4][8];
  extern __shared__ int spill[];
  Point p;
  Word word;
  Flags flags;
  Link<double> link;
  Colour colours[2];
  Mode modes[1];
  int out;
  const int limit = -7;
  int x = data[0];
  tile[n][0] = x;
  if (n > 2) {  // before
    x = data[1];
    spill[0] = x + tile[0][n];
  } else {
    spill[1] = x;  // else
  }
  int last = spill[x];
  if (n > 3) {  // choice
    last = spill[2];
    spill[3] = last;  // chosen
  }
  int first = spill[5], second = spill[6];
  spill[7] = n < 9 ? first : second;  // pick
  int sum = 0;                        // picked
  for (int i = 0; i < n; ++i) {
    if (spill[i] > 0) sum += i;
    spill[i] = sum;  // merged
    int x = twice(i + 1, out);
    tile[0][i] = x;  // loop
  }
  tile[1][0] = p.scaled(limit) + weights[n] + outer::counter + other::counter + colours[n] + int(modes[n]);  // end
  spill[4] = word.f + flags.b + link.value;
}
