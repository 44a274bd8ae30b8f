// nvcc's checks are on here, so this fails if `weft::seq` reaches a function that only the host has.
#define WEFT_CHECK_KERNEL_CALLS
#include "execution/in_kernel.cuh"

template __global__ void weft_test::run_call(int, weft_test::arrays, weft_test::outcome*);
template __global__ void weft_test::describe_rows(const float*, float*);
template __global__ void weft_test::use_arrays_and_spans(std::array<int, 4>, int*);
