// Level 3 on symmetric, Hermitian and triangular matrices. Each routine leaves nearly all its work to `gemm`. Here the
// triangle is always the left factor; for one on the right, callers transpose every operand.
//
// A routine of several products reserves the scratch of the largest before its first write, so that lack of memory
// leaves its output as it was.
#pragma once

#include <cstdint>
#include <utility>
#include <weft/detail/backend/small_triangle.hpp>
#include <weft/detail/linalg/matrix_product.hpp>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail {

// Copies each element that `to` stores and `from` defines, either directly or as the mirror image of a stored one.
template <class T>
struct copy_shaped_element {
  band_ref<const T> from;
  band_ref<T> to;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t row = from.is_row_major() ? i / to.cols : i % to.rows;
    const std::int64_t col = from.is_row_major() ? i % to.cols : i / to.rows;
    const bool hermitian = from.kind == structure::hermitian;
    if (!to.stored().columns_of(row).holds(col)) return;
    if (from.stored().columns_of(row).holds(col)) {
      const T element = from(row, col);
      to(row, col) = complex<T> && hermitian && row == col ? T(detail::real_part(element)) : element;
    } else if (hermitian || from.kind == structure::symmetric) {
      to(row, col) = detail::conjugate(from.transposed()(row, col), hermitian);
    }
  }
};

template <execution_policy Policy, class T>
void copy_shaped(const Policy& policy, band_ref<const T> from, band_ref<T> to) {
  detail::for_each_index(policy, {to.rows * to.cols}, copy_shaped_element<T>{from, to});
}

// A matrix in full row-major `storage`, with the shape and the stored triangle of `like`.
template <class T>
band_ref<T> square_like(T* storage, const band_ref<const T>& like) {
  return {storage, like.rows, like.cols, like.cols, 1, like.lowest, like.highest, 0, 0, like.kind};
}

// Points `a` at a copy in full storage, if it is packed. Returns that storage.
template <execution_policy Policy, class T>
auto unpack(const Policy& policy, band_term<T>& a) {
  const bool needed = a.matrix.is_packed() && !a.is_zero();
  auto storage = detail::scratch<T>(policy, needed ? a.matrix.rows * a.matrix.cols : 0);
  if (needed) {
    const band_ref<T> full = detail::square_like(storage.data(), a.matrix);
    detail::copy_shaped(policy, a.matrix, full);
    a.matrix = full;
  }
  return storage;
}

// Splits a triangle into two diagonal blocks, and the rectangle in the columns of the first and the rows of the second.
// Substitution starts with the first block, whose order is a multiple of `granule`.
template <class T>
struct triangle_halves {
  triangle_halves(const band_term<T>& a, std::int64_t granule) : a_(a) {
    const std::int64_t n = a.matrix.rows;
    const std::int64_t size = round_up(n / 2, granule);
    first = a.matrix.is_upper() ? extent{n - size, n} : extent{0, size};
    second = a.matrix.is_upper() ? extent{0, n - size} : extent{size, n};
  }

  [[nodiscard]] term<T> rectangle() const { return {a_.matrix.frame().block(second, first), a_.read}; }

  [[nodiscard]] band_term<T> triangle(extent part) const {
    return {detail::as_band(a_.matrix.frame().block(part, part)).triangle(a_.matrix.is_upper(), a_.matrix.kind),
            a_.read};
  }

  extent first{};
  extent second{};

 private:
  band_term<T> a_;
};

template <class T>
term<T> rows_of(const term<T>& whole, extent rows) {
  return {whole.matrix.some_rows(rows), whole.read};
}

// The elements from one member of a batch to the next, in each operand of a product.
struct product_batch {
  std::int64_t count = 1;
  std::int64_t a_stride = 0;
  std::int64_t b_stride = 0;
  std::int64_t out_stride = 0;
};

// The `gemm` job for out = a * b + addend, as one step of a routine whose operands have been checked.
template <class T>
auto gemm_step(const term<T>& a, const term<T>& b, const term<T>& addend, const band_ref<T>& out,
               const product_batch& batching = {}) {
  auto job = detail::job_for(a, b, addend, out, product_options<>{});
  job.batch_count = batching.count;
  job.a.batching.stride = batching.a_stride;
  job.b.batching.stride = batching.b_stride;
  job.output.batching.stride = batching.out_stride;
  return job.as_row_major();
}

// The order of the largest symmetric block that is expanded to a full square. Such a square fits a GPU's L2 cache.
inline constexpr std::int64_t largest_expanded_square = 2048;

// Visits the steps of out = a * b + addend in order, for a symmetric or Hermitian `a`. A step is either
// `multiply(job)`, or `expand(triangle, square)`, which must copy a diagonal block and its mirror image to `buffer`.
template <class T, class Expand, class Multiply>
void for_each_symmetric_step(const band_term<T>& a, const term<T>& b, const term<T>& addend, matrix_ref<T> out,
                             T* buffer, const Expand& expand, const Multiply& multiply) {
  const std::int64_t n = a.matrix.rows;
  if (n <= largest_expanded_square) {
    const matrix_ref<T> rows{buffer, n, n, n, 1};
    const matrix_ref<T> square = a.matrix.is_row_major() ? rows : rows.transposed();
    expand(a.matrix, detail::as_band(square));
    return multiply(detail::gemm_step(term<T>{square, a.read}, b, addend, detail::as_band(out)));
  }
  const triangle_halves<T> halves(a, largest_expanded_square / 8);
  const auto visit_rows = [&](extent mine, extent other, const term<T>& rectangle) {
    const matrix_ref<T> rows = out.some_rows(mine);
    detail::for_each_symmetric_step(halves.triangle(mine), detail::rows_of(b, mine), detail::rows_of(addend, mine),
                                    rows, buffer, expand, multiply);
    multiply(detail::gemm_step(rectangle, detail::rows_of(b, other), term<T>{rows, {}}, detail::as_band(rows)));
  };
  term<T> mirrored = halves.rectangle().transposed();
  mirrored.read.conjugated = mirrored.read.conjugated != (a.matrix.kind == structure::hermitian);
  visit_rows(halves.first, halves.second, mirrored);
  visit_rows(halves.second, halves.first, halves.rectangle());
}

// The product between the two halves of trmm or trsm. It adds the rectangle times the first half of `x` to the second
// half, or subtracts that if it `solves`.
template <class T>
auto off_diagonal_step(const triangle_halves<T>& halves, matrix_ref<T> x, bool solves, const triangle_batch& batching) {
  const term<T> source{x.some_rows(halves.first), {{static_cast<math_t<T>>(solves ? -1 : 1)}}};
  const matrix_ref<T> target = x.some_rows(halves.second);
  return detail::gemm_step(halves.rectangle(), source, term<T>{target, {}}, detail::as_band(target),
                           {batching.count, batching.a_stride, batching.x_stride, batching.x_stride});
}

// Multiplies `x` by a triangle or by its inverse, in place and recursively. No block is ever inverted, so a solve is as
// stable as substitution.
template <execution_policy Policy, class T, class Precision>
void apply_triangle(const Policy& policy, const band_term<T>& a, matrix_ref<T> x, bool solves, Precision wanted,
                    const triangle_batch& batching = {}) {
  const std::int64_t base_rows = detail::small_triangle_rows<T>(policy);
  if (x.rows <= base_rows)
    return detail::apply_small_triangle(policy, triangular_system<T>{a, {x, {}}, x}, solves, batching);

  const triangle_halves<T> halves(a, base_rows);
  const auto apply = [&](extent part) {
    detail::apply_triangle(policy, halves.triangle(part), x.some_rows(part), solves, wanted, batching);
  };
  apply(solves ? halves.first : halves.second);
  detail::gemm(policy, detail::off_diagonal_step(halves, x, solves, batching), wanted);
  apply(solves ? halves.second : halves.first);
}

// The most scratch that any product of `apply_triangle` needs.
template <execution_policy Policy, class T, class Precision>
std::int64_t triangle_scratch_bytes(const Policy& policy, const band_term<T>& a, matrix_ref<T> x, bool solves,
                                    Precision wanted, const triangle_batch& batching = {}) {
  const std::int64_t base_rows = detail::small_triangle_rows<T>(policy);
  if (x.rows <= base_rows) return 0;

  const triangle_halves<T> halves(a, base_rows);
  const auto bytes_for_half = [&](extent part) {
    return detail::triangle_scratch_bytes(policy, halves.triangle(part), x.some_rows(part), solves, wanted, batching);
  };
  // Equal halves have products of the same shapes and strides. They lie a multiple of `base_rows` apart, which on the
  // GPU is a multiple of 16, so they are also aligned alike and need the same scratch.
  const bool are_alike = halves.first.size() == halves.second.size();
  return max(detail::gemm_scratch_bytes(policy, detail::off_diagonal_step(halves, x, solves, batching), wanted),
             bytes_for_half(halves.first), are_alike ? 0 : bytes_for_half(halves.second));
}

// out = (a or its inverse) * b + addend, computed in `x`. A scale that lies in memory is applied last, so that if it is
// zero, NaNs from the triangle do not reach the output.
template <execution_policy Policy, class T, class Precision>
void write_triangle_times(const Policy& policy, const band_term<T>& a, bool solves, term<T> b, matrix_ref<T> x,
                          const term<T>& addend, matrix_ref<T> out, Precision wanted) {
  const bool scales_first = solves && b.read.scale.stored == nullptr;
  const term<T> result{x, {scales_first ? coefficient<math_t<T>>{} : std::exchange(b.read.scale, {})}};
  const std::int64_t bytes = detail::triangle_scratch_bytes(policy, a, x, solves, wanted);
  detail::with_reserved_scratch(policy, bytes, [&](const Policy& supplied) {
    detail::write_sum(supplied, matrix_sum<T>{b, term<T>::nothing(), x});
    detail::apply_triangle(supplied, a, x, solves, wanted);
    detail::write_sum(supplied, matrix_sum<T>{result, addend, out});
  });
}

// out = a * b + addend, for a symmetric or Hermitian `a`.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_symmetric_product(const linalg_checks<Policy>& check, named<band_term<T>> a, const named<term<T>>& b,
                              const named<term<T>>& addend, const named<matrix_ref<T>>& out, Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  if (!detail::prepare_product(check, a, b, addend, out)) return;
  check.require_disjoint_input(b, out);
  const Policy& policy = check.policy();
  // A `band_product` scales the triangle before it mirrors it, which differs for a Hermitian one if the scale is not
  // real.
  const coefficient<math_t<T>>& scale = a.value.read.scale;
  if (a.value.matrix.kind != structure::hermitian ||
      (scale.stored == nullptr && scale.factor == scale.conjugated().factor)) {
    if (out.value.cols == 1) return detail::set_to_vector_product(check, a, b, addend, out);
    if (detail::try_small_band_product(policy, band_product<T>(a.value, b.value, addend.value, out.value))) return;
  }
  if (!a.value.matrix.is_packed()) {
    const auto job = detail::gemm_step(term<T>{a.value.matrix.frame(), a.value.read}, b.value, addend.value,
                                       detail::as_band(out.value));
    const symmetric_operand symmetry{!job.output.is_transposed, a.value.matrix.is_upper(),
                                     a.value.matrix.kind == structure::hermitian};
    if (detail::try_symmetric_gemm(policy, job, symmetry, options.precision)) return;
  }

  const std::int64_t order = min(out.value.rows, largest_expanded_square);
  const auto square = detail::scratch<T>(policy, order * order);
  const auto unpacked = detail::unpack(policy, a.value);
  const auto for_each_step = [&](const auto& expand, const auto& multiply) {
    detail::for_each_symmetric_step(a.value, b.value, addend.value, out.value, square.data(), expand, multiply);
  };
  const auto run = [&](const Policy& supplied) {
    for_each_step([&](band_ref<const T> from, band_ref<T> to) { detail::copy_shaped(supplied, from, to); },
                  [&](const auto& job) { detail::gemm(supplied, job, options.precision); });
  };
  if (order == out.value.rows) return run(policy);  // a single product allocates before it writes

  std::int64_t bytes = 0;
  for_each_step(
      [](band_ref<const T> /*from*/, band_ref<T> /*to*/) {},
      [&](const auto& job) { bytes = max(bytes, detail::gemm_scratch_bytes(policy, job, options.precision)); });
  detail::with_reserved_scratch(policy, bytes, run);
}

// out = a * b + addend, for a triangle. `b` may be `out`.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_triangular_product(const linalg_checks<Policy>& check, named<band_term<T>> a, const named<term<T>>& b,
                               const named<term<T>>& addend, const named<matrix_ref<T>>& out, Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  if (!detail::prepare_product(check, a, b, addend, out)) return;
  check.require_addend(b, out);
  if (out.value.cols == 1) return detail::set_to_vector_product(check, a, b, addend, out);
  if (detail::try_small_band_product(check.policy(), band_product<T>(a.value, b.value, addend.value, out.value)))
    return;
  const auto unpacked = detail::unpack(check.policy(), a.value);
  const auto temporary = detail::scratch<T>(check.policy(), addend.value.is_zero() ? 0 : out.value.size());
  const matrix_ref<T> x = addend.value.is_zero()
                              ? out.value
                              : matrix_ref<T>{temporary.data(), out.value.rows, out.value.cols, out.value.cols, 1};
  detail::write_triangle_times(check.policy(), a.value, false, b.value, x, addend.value, out.value, options.precision);
}

// Solves a * x = b. `x` may be `b`.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_solutions(const linalg_checks<Policy>& check, named<band_term<T>> a, const named<term<T>>& b,
                      const named<matrix_ref<T>>& x, Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  check.require_output(x);
  check.require_shape(b.name, b.value.matrix, a.value.matrix.rows, b.value.matrix.cols);
  check.require_addend(b, x);
  if (x.value.empty()) return;
  if (b.value.is_zero()) return detail::write_sum(check.policy(), matrix_sum<T>{b.value, term<T>::nothing(), x.value});
  check.require_disjoint_input(a, x);
  constexpr std::int64_t min_vector_rows = 17;  // trsv's kernel has a higher fixed cost than that of a small triangle
  if (x.value.cols == 1 && x.value.rows >= min_vector_rows && b.value.read.scale.stored == nullptr)
    return detail::set_to_solution(check, a, b, x);
  const auto unpacked = detail::unpack(check.policy(), a.value);
  detail::write_triangle_times(check.policy(), a.value, true, b.value, x.value, term<T>::nothing(), x.value,
                               options.precision);
}

// out = a * b + addend, on one triangle. If `mirrored`, the product's transpose is added too, or its conjugate
// transpose for a Hermitian output, which makes a rank-2k update.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_triangle_of_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                                bool mirrored, named<band_term<T>> addend, const named<band_ref<T>>& out,
                                Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  if (!detail::check_matrix_product(check, a, b, addend, out)) return;
  const Policy& policy = check.policy();
  const auto unpacked = detail::unpack(policy, addend.value);
  const auto temporary = detail::scratch<T>(policy, out.value.is_packed() ? out.value.rows * out.value.cols : 0);
  const band_ref<T> full = out.value.is_packed() ? detail::square_like<T>(temporary.data(), out.value) : out.value;

  const auto product =
      detail::gemm_step(a.value, b.value, term<T>{addend.value.matrix.frame(), addend.value.read}, full);
  if (mirrored) {
    const bool hermitian = full.kind == structure::hermitian;
    const auto mirror = detail::gemm_step(b.value.transposed().conjugated(hermitian),
                                          a.value.transposed().conjugated(hermitian), term<T>{full.frame(), {}}, full);
    const std::int64_t bytes = max(detail::gemm_scratch_bytes(policy, product, options.precision),
                                   detail::gemm_scratch_bytes(policy, mirror, options.precision));
    detail::with_reserved_scratch(policy, bytes, [&](const Policy& supplied) {
      detail::gemm(supplied, product, options.precision);
      detail::gemm(supplied, mirror, options.precision);
    });
  } else {
    detail::gemm(policy, product, options.precision);
  }
  if (out.value.is_packed()) detail::copy_shaped<Policy, T>(policy, full, out.value);
}

// a^T or a^H, whichever suits an output of this kind.
template <class T>
named<term<T>> mirror_for(const named<term<T>>& a, structure kind) {
  return detail::conjugate_of(detail::transpose_of(a), kind == structure::hermitian);
}

}  // namespace weft::detail
