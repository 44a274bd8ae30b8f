// One use of every kernel, to compile for each generation of GPU.
#include <cuda_bf16.h>

#include <cstdint>
#include <weft/group.hpp>
#include <weft/image.hpp>
#include <weft/join.hpp>
#include <weft/weft.hpp>

// To the host compiler, this returns void.
struct twice {
  __device__ auto operator()(float item) const { return 2 * item; }
};

float use_primitives(weft::device_vector<float>& x) {
  weft::for_each(weft::gpu, x, [] __device__(float& item) { item += 1; });
  weft::transform(weft::gpu, x, x, twice{});
  weft::inclusive_scan(weft::gpu, x, x);
  return weft::reduce(weft::gpu, x);
}

void use_selection(const weft::device_vector<float>& x, weft::device_vector<float>& y, weft::device_vector<int>& z) {
  weft::partition_copy(weft::gpu, x, y, z, std::identity{});
  weft::reduce_by_key(weft::gpu, x, x, y, z);
  weft::find(weft::gpu, x, 1.0F);
  weft::set_difference(weft::gpu, x, x, y);
  weft::histogram(weft::gpu, x, z, 0, 1);
  weft::reduce(weft::gpu, x, weft::reproducible);
}

void use_segments(const weft::device_vector<float>& x, const weft::device_vector<int>& offsets,
                  weft::device_vector<float>& y) {
  weft::segmented_reduce(weft::gpu, x, offsets, y);
  weft::segmented_inclusive_scan(weft::gpu, x, offsets, y);
  weft::expand(weft::gpu, x, offsets, y);
}

void use_grids(const weft::device_matrix<float>& a, weft::device_matrix<float>& b) {
  weft::for_each_2d(weft::gpu, 2, 2,
                    [cells = b.data()] __device__(std::int64_t row, std::int64_t col) { cells[row + col] = 0; });
  weft::stencil(weft::gpu, a, b, 1, [] __device__(weft::window<float> around) { return around(1, 1); });
}

void use_images(const weft::device_matrix<std::uint8_t>& a, weft::device_matrix<std::uint8_t>& b,
                weft::device_matrix<int>& c) {
  weft::image::box(weft::gpu, a, b, 1);
  weft::image::median(weft::gpu, a, b, 1);
  weft::image::integral(weft::gpu, a, c);
  weft::image::label(
      weft::gpu,
      weft::image::views::transform<std::uint8_t>(a, [] __device__(std::uint8_t level) { return level / 2; }), c);
}

void use_axes(const weft::device_matrix<double>& a, weft::device_matrix<double>& b, weft::device_vector<int>& indices) {
  weft::inclusive_scan(weft::gpu, a, b, weft::axis{0});
  weft::min_element(weft::gpu, a, indices, weft::axis{0});
}

void use_sorting(weft::device_vector<float>& x, weft::device_vector<std::int64_t>& y,
                 weft::device_vector<std::uint16_t>& z) {
  weft::sort(weft::gpu, x);
  weft::sort(weft::gpu, z);
  weft::sort_by_key(weft::gpu, x, y, [] __device__(float a, float b) { return a * a < b * b; });
  weft::segmented_top_k(weft::gpu, x, y, 3, x, y);
}

void use_grouping(const weft::device_vector<std::int64_t>& x, weft::device_vector<std::int64_t>& y) {
  weft::group_by(weft::gpu, x, x, y, y);
  weft::join(weft::gpu, x, x, y, y);
}

void use_linalg(const weft::device_matrix<float>& a, weft::device_matrix<float>& c, const weft::device_vector<float>& x,
                weft::device_vector<float>& y) {
  weft::linalg::add(weft::gpu, a, a, c);
  weft::linalg::matrix_vector_product(weft::gpu, a, x, y);
  weft::linalg::matrix_product(weft::gpu, a, a, c, weft::precision::split);
}

void use_tensor_cores(const weft::device_matrix<double>& a, weft::device_matrix<double>& b,
                      const weft::device_matrix<__nv_bfloat16>& x, weft::device_matrix<__nv_bfloat16>& y) {
  using namespace weft::linalg;
  triangular_matrix_matrix_left_solve(weft::gpu, a, lower_triangle, explicit_diagonal, b);
  matrix_product(weft::gpu, x, x, y);
}

void use_triangles(weft::device_matrix<float>& a, const weft::device_vector<float>& x, weft::device_vector<float>& y) {
  using namespace weft::linalg;
  symmetric_matrix_vector_product(weft::gpu, a, lower_triangle, x, y);
  triangular_matrix_vector_solve(weft::gpu, a, lower_triangle, explicit_diagonal, y);
  symmetric_matrix_rank_2_update(weft::gpu, x, y, a, lower_triangle);
}

void use_sparse(const weft::device_vector<int>& indices, weft::device_vector<float>& x, weft::device_matrix<float>& b) {
  weft::linalg::matrix_product(weft::gpu, weft::csr_view(b.rows(), b.rows(), indices, indices, x), b, b);
}

void use_solvers(weft::device_matrix<float>& a, weft::device_vector<float>& x) {
  weft::linalg::solve(weft::gpu, a, x, x);
  weft::linalg::least_squares(weft::gpu, a, x, x);
  weft::lapack::potrf(weft::gpu, weft::layout::row_major, weft::lapack::uplo::lower, a.rows(), a.data(), a.cols());
}
