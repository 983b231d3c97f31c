// expect: clean
// This algorithm's threads store the items that they drop to one element of shared memory, which nothing reads.
#include <cub/device/device_run_length_encode.cuh>

#include "case.h"

int main() {
  const int count = 3000;
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = i / 3;
  int *in = upload(values), *offsets = filled(count), *lengths = filled(count), *runs = filled(1);
  size_t bytes = 0;
  cub::DeviceRunLengthEncode::NonTrivialRuns(nullptr, bytes, in, offsets, lengths, runs, count);
  cub::DeviceRunLengthEncode::NonTrivialRuns(filled<char>(bytes), bytes, in, offsets, lengths, runs, count);
  return verdict(first(runs) == count / 3 && each(offsets, count / 3, [](int i) { return 3 * i; }));
}
