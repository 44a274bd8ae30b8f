#include <weft/reduce.hpp>
#include <weft/vector.hpp>

int sum_on_gpu(const weft::device_vector<int>& x) { return weft::reduce(weft::gpu, x); }
