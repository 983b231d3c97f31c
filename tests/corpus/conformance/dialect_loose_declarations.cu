// nvcc takes all of this, at most with a warning.
#include <vector>

#include "case.h"

struct Shape {
  __device__ Shape() = default;
  __host__ __device__ int both() const;
  __device__ int deviceOnly() const;
  int addedLater() const;
  int side = 3;
};
int Shape::both() const { return side; }
int Shape::deviceOnly() const { return side + threadIdx.x; }
__device__ int Shape::addedLater() const { return 2 * side; }

template <class T>
struct Box {
  __host__ __device__ Box(T);
  T content;
};
template <class T>
Box<T>::Box(T given) : content(given) {}

__host__ __device__ int twice(int);
__device__ int twice(int x) { return 2 * x; }

template <class T>
__device__ int widthOf(T) { return 0; }
template <>
int widthOf<int>(int) { return blockDim.y; }

__device__ float saturate(float x) { return x + 1; }

template <class List>
__host__ __device__ int sizeOr(const List* list, int otherwise) {
  if (otherwise < 0) exit(1);
  return list != nullptr ? list->size() : otherwise;
}

int fallback() { return 1; }
__host__ __device__ int positive(int x) { return x > 0 ? x : fallback(); }

struct Counter {
  __device__ Counter() : count(0) {}
  int count;
};

__global__ void loose(int* out, void* bytes) {
  if (threadIdx.y != 0 || blockIdx.y != 0) return;
  extern __shared__ int sized[4];
  __shared__ Counter one, two[2];
  const Shape shape;
  one.count = shape.both(), two[1].count = shape.deviceOnly(), sized[0] = shape.addedLater();
  out[0] = one.count, out[1] = two[1].count, out[2] = sized[0];
  out[3] = twice(Box<int>(4).content) + widthOf(1) + saturate(5);
  switch (out[0]) {
    case 3:
      int doubled = 2 * out[0];
      out[4] = doubled;
      break;
    case 4:
      out[4] = 0;
  }
  void* next = bytes + 3 * sizeof(int) + 12;
  next -= 8 - 4;
#pragma nounroll
  *static_cast<int*>(next) = ((char*)next - (char*)bytes) + (out > 0) + (unsigned char)out % 4;
  out[6] = sizeOr<std::vector<int>>(nullptr, positive(9));
}

int main(int count, char**) {
  int* out = filled(7);
  loose<<<{1, 2}, {1, 5}, 16>>>(out, out);
  show("values", out, 7);
  int zeros[count + 1] = {0};
  const std::vector<int> list(6);
  std::printf("%d %d %d %d\n", Shape().both(), zeros[count], sizeOr(&list, 0), positive(0));
}
