// One use of every kernel, to compile for each generation of GPU.
#include <cstdint>
#include <weft/weft.hpp>

float use_primitives(weft::device_vector<float>& x) {
  weft::for_each(weft::gpu, x, [] __device__(float& item) { item += 1; });
  weft::transform(weft::gpu, x, x, std::negate<>{});
  weft::inclusive_scan(weft::gpu, x, x);
  return weft::reduce(weft::gpu, x);
}

void use_sorting(weft::device_vector<float>& x, weft::device_vector<std::int64_t>& y,
                 weft::device_vector<std::uint16_t>& z) {
  weft::sort(weft::gpu, x);
  weft::sort(weft::gpu, z);
  weft::sort_by_key(weft::gpu, x, y, [] __device__(float a, float b) { return a * a < b * b; });
  weft::segmented_top_k(weft::gpu, x, y, 3, x, y);
}

void use_linalg(const weft::device_matrix<float>& a, weft::device_matrix<float>& c, const weft::device_vector<float>& x,
                weft::device_vector<float>& y) {
  weft::linalg::add(weft::gpu, a, a, c);
  weft::linalg::matrix_vector_product(weft::gpu, a, x, y);
  weft::linalg::matrix_product(weft::gpu, a, a, c);
}
