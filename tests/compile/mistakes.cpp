// Programs that must not compile. Each marker names a mistake, and the words that its one error must contain.
// One that ends in "nvcc" is compiled as CUDA.
#include <list>
#include <string>
#include <vector>
#include <weft/weft.hpp>

#ifdef MISTAKE_no_openmp  // "link weft::omp, or pass -fopenmp"
#include <weft/omp.hpp>
#endif

struct point {
  float x;
  float y;
};

struct by_x {
  WEFT_HOST_DEVICE bool operator()(point a, point b) const { return a.x < b.x; }
};

template <>
struct std::greater<point> {
  bool operator()(const point& a, const point& b) const { return a.y > b.y; }
};

float make_a_mistake() {
  weft::host_vector<float> x(3);
  const weft::host_matrix<float> a(3, 3);
#if defined(MISTAKE_device_vector_on_the_host)  // "a host policy cannot reach a device container"
  weft::device_vector<float> far(3);
  weft::reduce(weft::seq, far);
#elif defined(MISTAKE_device_matrix_on_the_host)        // "a host policy cannot reach a device container"
  weft::device_matrix<float> far(3, 3);
  weft::linalg::add(weft::seq, a, a, far);
#elif defined(MISTAKE_device_policy_in_a_cpp_file)      // "need nvcc, move this call to a .cu file"
  weft::device_vector<float> far(3);
  const float total = weft::reduce(weft::gpu, far);
#elif defined(MISTAKE_device_blas_in_a_cpp_file)        // "need nvcc"
  weft::blas::scal(weft::gpu, 3, 2.0F, x.data(), 1);
#elif defined(MISTAKE_no_policy)                        // "the first argument must be a policy"
  weft::sort(x.begin(), x.end());
#elif defined(MISTAKE_device_stream_as_a_policy)        // "weft::gpu.on[(]stream[)]"
  const weft::stream stream;
  weft::linalg::matrix_product(stream, a, a, a);
#elif defined(MISTAKE_list)                             // "must be random-access"
  const std::list<float> linked(3);
  weft::inclusive_scan(weft::seq, linked, x);
#elif defined(MISTAKE_back_inserter)                    // "must be random-access"
  std::vector<float> grown;
  weft::copy(weft::seq, x.begin(), x.end(), std::back_inserter(grown));
#elif defined(MISTAKE_const_keys)                       // "this call writes to its range"
  weft::sort(weft::seq, a);
#elif defined(MISTAKE_comparator_of_another_type)       // "cannot be called on these elements"
  weft::sort(weft::seq, x, by_x{});
#elif defined(MISTAKE_comparator_of_another_type_nvcc)  // "cannot be called on these elements"
  weft::sort(weft::gpu, x, by_x{});
#elif defined(MISTAKE_struct_without_an_order)          // "A struct needs its own comparator"
  weft::host_vector<point> points(3);
  weft::sort(weft::seq, points);
#elif defined(MISTAKE_struct_without_a_sum_nvcc)        // "A struct needs its own comparator or operator"
  weft::reduce(weft::gpu, weft::device_vector<point>(3));
#elif defined(MISTAKE_operator_of_two_arguments)        // "check its parameters"
  weft::transform(weft::seq, x, x, [](float left, float right) { return left + right; });
#elif defined(MISTAKE_strings_in_a_container)           // "use std::vector for this type"
  const weft::host_vector<std::string> words;
#elif defined(MISTAKE_old_standard)                     // "needs C[+][+]20"
#elif defined(MISTAKE_packed_output)                    // "packs bits"
  std::vector<bool> bits(3);
  weft::fill(weft::seq, bits, true);
#elif defined(MISTAKE_const_result)                     // "needs a target that can be written"
  weft::into(a.data());
#elif defined(MISTAKE_real_indices)                     // "indices must be integers"
  weft::host_vector<float> indices(3);
  weft::top_k(weft::seq, x, x, indices);
#elif defined(MISTAKE_read_only_view)                   // "const or a read-only view"
  weft::sort(weft::seq, weft::views::zip(x, weft::views::iota(3)));
#elif defined(MISTAKE_packed_part)                      // "const or a read-only view"
  std::vector<bool> bits(3);
  weft::sort(weft::seq, weft::views::zip(x, bits));
#elif defined(MISTAKE_scaled_output)                    // "cannot write to a const or scaled operand"
  weft::host_vector<float> y(3);
  weft::linalg::add(weft::seq, x, x, weft::linalg::scaled(2, y));
#elif defined(MISTAKE_mixed_elements)                   // "the same element type in all operands"
  weft::host_vector<double> y(3);
  weft::linalg::matrix_vector_product(weft::seq, a, y, x);
#elif defined(MISTAKE_precision_of_integers)            // "a precision is only for the ordinary product of floats"
  weft::host_matrix<int> b(3, 3);
  weft::linalg::matrix_product(weft::seq, b, b, b, weft::precision::split);
#elif defined(MISTAKE_device_scale_on_the_host)         // "a host policy cannot reach a device container"
  const weft::device_scalar<float> far;
  weft::blas::scal(weft::seq, 3, far, x.data(), 1);
#elif defined(MISTAKE_stored_scale_of_another_type)     // "must have the elements' type"
  const double scale = 2;
  weft::linalg::scale(weft::seq, &scale, x);
#elif defined(MISTAKE_first_in_linalg)                  // "cannot take weft::first"
  const int count = 2;
  weft::linalg::scale(weft::seq, 2, weft::first(x, &count));
#elif defined(MISTAKE_first_as_k)                       // "cannot take weft::first"
  const int count = 2;
  weft::top_k(weft::seq, a, weft::first(x, &count));
#elif defined(MISTAKE_real_count)                       // "needs a 32-bit or 64-bit integer"
  weft::sort(weft::seq, weft::first(x, a.data()));
#elif defined(MISTAKE_device_count_on_the_host)         // "a host policy cannot reach a device container"
  const weft::device_scalar<int> far;
  weft::sort(weft::seq, weft::first(x, far));
#elif defined(MISTAKE_temporary_scalar)                 // "cannot be a temporary"
  const auto dangling = weft::host_scalar<float>(1) / 2;
#elif defined(MISTAKE_wide_lambda_in_a_sum_nvcc)        // "spell out its return type"
  weft::transform_reduce(weft::gpu, weft::views::iota(3), [] __device__(int i) { return 0.5 * i; }, 0);
#elif defined(MISTAKE_wide_lambda_in_a_scan_nvcc)       // "spell out its return type"
  weft::device_vector<int> far(3);
  weft::transform_inclusive_scan(weft::gpu, far, far, [] __device__(int i) { return 0.5 * i; }, std::plus<>{});
#elif defined(MISTAKE_host_only_specialisation_nvcc)    // "is not allowed"
  weft::device_vector<point> far(3);
  weft::is_sorted(weft::gpu, far, std::greater<point>{});
#endif
  return weft::reduce(weft::seq, x);
}
