// The functions of part.cu, under each name that it is built with.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace weft_test {

struct part {
  // On that file's default stream, after a kernel of its own that is slow: scans ones, and sums the result.
  std::int64_t (*sum_of_scan)(int* items, int n);
  // Queues a gather that writes `items[0]` late, from an index that may be bad.
  void (*gather_late)(cudaStream_t stream, int* items, int index);
};

#pragma GCC visibility push(default)
part per_thread_object();
part legacy_object();
part first_library();
part second_library();
part hidden_library();
#pragma GCC visibility pop

}  // namespace weft_test
