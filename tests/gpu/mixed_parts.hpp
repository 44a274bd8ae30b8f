#pragma once

#include <weft/vector.hpp>

namespace weft_test {

// Each sorts the values by their keys, and then scans them.
void part_for_oldest_gpu(weft::device_vector<int>& keys, weft::device_vector<int>& values);
void part_for_this_build(weft::device_vector<int>& keys, weft::device_vector<int>& values);

}  // namespace weft_test
