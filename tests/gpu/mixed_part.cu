// Compiled once for each of several architectures, with WEFT_PART naming the function.
#include <weft/scan.hpp>
#include <weft/sort.hpp>

#include "gpu/mixed_parts.hpp"

void weft_test::WEFT_PART(weft::device_vector<int>& keys, weft::device_vector<int>& values) {
  weft::sort_by_key(weft::gpu, keys, values);
  weft::inclusive_scan(weft::gpu, values, values);
}
