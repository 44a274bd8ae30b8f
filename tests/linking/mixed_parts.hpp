#pragma once

#include <weft/vector.hpp>

namespace weft_test {

struct mixed_data {
  static constexpr int side = 512;
  weft::device_vector<int> keys;
  weft::device_vector<int> values;
  weft::device_vector<float> product;
};

// Each sorts the values by their keys and scans them, and squares a matrix of ones.
void part_for_75(mixed_data& data);
void part_for_90(mixed_data& data);
void part_for_90a(mixed_data& data);

}  // namespace weft_test
