// The rest of level 3. Each routine leaves nearly all its work to the product of dense matrices. The triangle is always
// on the left here: one on the right is the same with everything transposed.
#pragma once

#include <cstdint>
#include <utility>
#include <weft/detail/backend/small_triangle.hpp>
#include <weft/detail/linalg/matrix_product.hpp>
#include <weft/detail/memory/scratch_first.hpp>

namespace weft::detail {

// Copies the elements that both matrices have, counting a mirror image.
template <class T>
struct copy_shaped_element {
  shaped_ref<const T> from;
  shaped_ref<T> to;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t row = from.runs_along_rows() ? i / to.cols : i % to.rows;
    const std::int64_t col = from.runs_along_rows() ? i % to.cols : i / to.rows;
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
void copy_shaped(const Policy& policy, shaped_ref<const T> from, shaped_ref<T> to) {
  detail::for_each_index(policy, {to.rows * to.cols}, copy_shaped_element<T>{from, to});
}

// Room for a square of the same shape as `like`, in full storage.
template <class T>
shaped_ref<T> square_like(T* storage, const shaped_ref<const T>& like) {
  return {storage, like.rows, like.cols, like.cols, 1, like.lowest, like.highest, 0, 0, like.kind};
}

// Points `a` at a copy in full storage, if it is packed. Returns that storage.
template <execution_policy Policy, class T>
auto unpack(const Policy& policy, shaped_term<T>& a) {
  const bool needed = a.matrix.is_packed() && !a.is_zero();
  auto storage = detail::scratch<T>(policy, needed ? a.matrix.rows * a.matrix.cols : 0);
  if (needed) {
    const shaped_ref<T> full = detail::square_like(storage.data(), a.matrix);
    detail::copy_shaped(policy, a.matrix, full);
    a.matrix = full;
  }
  return storage;
}

// A triangle as two smaller ones, and the rectangle that leads from the columns of the first to the rows of the second.
template <class T>
struct triangle_halves {
  triangle_halves(const shaped_term<T>& a, std::int64_t granule) : a_(a) {
    const std::int64_t n = a.matrix.rows;
    const std::int64_t size = round_up(n / 2, granule);
    first = a.matrix.is_upper() ? extent{n - size, n} : extent{0, size};
    second = a.matrix.is_upper() ? extent{0, n - size} : extent{size, n};
  }

  [[nodiscard]] term<T> rectangle() const { return {a_.matrix.frame().block(second, first), a_.read}; }

  [[nodiscard]] shaped_term<T> triangle(extent part) const {
    return {detail::shaped(a_.matrix.frame().block(part, part)).triangle(a_.matrix.is_upper(), a_.matrix.kind),
            a_.read};
  }

  extent first{};
  extent second{};

 private:
  shaped_term<T> a_;
};

template <class T>
term<T> rows_of(const term<T>& whole, extent rows) {
  return {whole.matrix.some_rows(rows), whole.read};
}

// The side of the largest square that is written out in full. It fits a GPU's L2 cache.
inline constexpr std::int64_t largest_expanded_square = 2048;

// out = a * b + addend, for a symmetric or Hermitian `a`.
template <execution_policy Policy, class T, class Options>
void multiply_symmetric(const Policy& policy, const shaped_term<T>& a, const term<T>& b, const term<T>& addend,
                        matrix_ref<T> out, T* room, const Options& options) {
  const std::int64_t n = a.matrix.rows;
  if (n <= largest_expanded_square) {
    const matrix_ref<T> rows{room, n, n, n, 1};
    const matrix_ref<T> square = a.matrix.runs_along_rows() ? rows : rows.transposed();
    detail::copy_shaped(policy, a.matrix, detail::shaped(square));
    return detail::write_product(policy, term<T>{square, a.read}, b, addend, detail::shaped(out), options);
  }
  const triangle_halves<T> halves(a, largest_expanded_square / 8);
  const auto multiply_rows = [&](extent mine, extent other, const term<T>& rectangle) {
    const matrix_ref<T> rows = out.some_rows(mine);
    detail::multiply_symmetric(policy, halves.triangle(mine), detail::rows_of(b, mine), detail::rows_of(addend, mine),
                               rows, room, options);
    detail::write_product(policy, rectangle, detail::rows_of(b, other), term<T>{rows, {}}, detail::shaped(rows),
                          options);
  };
  term<T> mirrored = halves.rectangle().transposed();
  mirrored.read.conjugated = mirrored.read.conjugated != (a.matrix.kind == structure::hermitian);
  multiply_rows(halves.first, halves.second, mirrored);
  multiply_rows(halves.second, halves.first, halves.rectangle());
}

// Multiplies `x` by a triangle or by its inverse, in place. No block is ever inverted, so a solve is as stable as
// substitution.
template <execution_policy Policy, class T, class Options>
void apply_triangle(const Policy& policy, const shaped_term<T>& a, matrix_ref<T> x, bool solves,
                    const Options& options) {
  const std::int64_t small = detail::small_triangle_rows<T>(policy);
  if (x.rows <= small) return detail::apply_small_triangle(policy, triangular_system<T>{a, {x, {}}, x}, solves);

  const triangle_halves<T> halves(a, small);
  const auto apply = [&](extent part) {
    detail::apply_triangle(policy, halves.triangle(part), x.some_rows(part), solves, options);
  };
  const term<T> taken{x.some_rows(halves.first), {{static_cast<math_t<T>>(solves ? -1 : 1)}}};
  const matrix_ref<T> changed = x.some_rows(halves.second);
  apply(solves ? halves.first : halves.second);
  detail::write_product(policy, halves.rectangle(), taken, term<T>{changed, {}}, detail::shaped(changed), options);
  const bool repeats_scratch = memory_of(policy).is_rehearsal() && halves.first.size() == halves.second.size();
  if (!repeats_scratch) apply(solves ? halves.second : halves.first);
}

// out = (a or its inverse) * b + addend, by way of `x`. A scale in memory comes last, so that a zero there hides the
// triangle too.
template <execution_policy Policy, class T, class Options>
void write_triangle_times(const Policy& policy, const shaped_term<T>& a, bool solves, term<T> b, matrix_ref<T> x,
                          const term<T>& addend, matrix_ref<T> out, const Options& options) {
  const bool scales_first = solves && b.read.scale.stored == nullptr;
  const term<T> result{x, {scales_first ? coefficient<math_t<T>>{} : std::exchange(b.read.scale, {})}};
  detail::with_scratch_first(policy, x.rows > detail::small_triangle_rows<T>(policy), [&](const Policy& supplied) {
    detail::write_sum(supplied, matrix_sum<T>{b, term<T>::nothing(), x});
    detail::apply_triangle(supplied, a, x, solves, options);
    detail::write_sum(supplied, matrix_sum<T>{result, addend, out});
  });
}

// out = a * b + addend, for a symmetric or Hermitian `a`.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_symmetric_product(const linalg_checks<Policy>& check, named<shaped_term<T>> a, const named<term<T>>& b,
                              const named<term<T>>& addend, const named<matrix_ref<T>>& out, Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  if (!detail::prepare_product(check, a, b, addend, out)) return;
  check.require_input_apart(b, out);
  const std::int64_t side = min(out.value.rows, largest_expanded_square);
  const auto room = detail::scratch<T>(check.policy(), side * side);
  const auto unpacked = detail::unpack(check.policy(), a.value);
  detail::with_scratch_first(check.policy(), side < out.value.rows, [&](const Policy& policy) {
    detail::multiply_symmetric(policy, a.value, b.value, addend.value, out.value, room.data(), options);
  });
}

// out = a * b + addend, for a triangle. `b` may be `out`.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_triangular_product(const linalg_checks<Policy>& check, named<shaped_term<T>> a, const named<term<T>>& b,
                               const named<term<T>>& addend, const named<matrix_ref<T>>& out, Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  if (!detail::prepare_product(check, a, b, addend, out)) return;
  check.require_addend(b, out);
  const auto unpacked = detail::unpack(check.policy(), a.value);
  const auto aside = detail::scratch<T>(check.policy(), addend.value.is_zero() ? 0 : out.value.size());
  const matrix_ref<T> x = addend.value.is_zero()
                              ? out.value
                              : matrix_ref<T>{aside.data(), out.value.rows, out.value.cols, out.value.cols, 1};
  detail::write_triangle_times(check.policy(), a.value, false, b.value, x, addend.value, out.value, options);
}

// Solves a * x = b. `x` may be `b`.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_solutions(const linalg_checks<Policy>& check, named<shaped_term<T>> a, const named<term<T>>& b,
                      const named<matrix_ref<T>>& x, Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  check.require_output(x);
  check.require_shape(b.name, b.value.matrix, a.value.matrix.rows, b.value.matrix.cols);
  check.require_addend(b, x);
  if (x.value.empty()) return;
  if (b.value.is_zero()) return detail::write_sum(check.policy(), matrix_sum<T>{b.value, term<T>::nothing(), x.value});
  check.require_input_apart(a, x);
  const auto unpacked = detail::unpack(check.policy(), a.value);
  detail::write_triangle_times(check.policy(), a.value, true, b.value, x.value, term<T>::nothing(), x.value, options);
}

// out = a * b + addend, on one triangle. If it is `mirrored`, the mirror image of the product is added too.
template <execution_policy Policy, class T, precision_option... Precision>
void set_to_triangle_of_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                                bool mirrored, named<shaped_term<T>> addend, const named<shaped_ref<T>>& out,
                                Precision... wanted) {
  const auto options = detail::checked_options<T>(check, wanted...);
  if (!detail::check_matrix_product(check, a, b, addend, out)) return;
  const Policy& policy = check.policy();
  const auto unpacked = detail::unpack(policy, addend.value);
  const auto aside = detail::scratch<T>(policy, out.value.is_packed() ? out.value.rows * out.value.cols : 0);
  const shaped_ref<T> full = out.value.is_packed() ? detail::square_like<T>(aside.data(), out.value) : out.value;

  detail::with_scratch_first(policy, mirrored && !addend.value.is_zero(), [&](const Policy& supplied) {
    detail::write_product(supplied, a.value, b.value, term<T>{addend.value.matrix.frame(), addend.value.read}, full,
                          options);
    if (!mirrored) return;
    const bool hermitian = full.kind == structure::hermitian;
    detail::write_product(supplied, b.value.transposed().conjugated(hermitian),
                          a.value.transposed().conjugated(hermitian), term<T>{full.frame(), {}}, full, options);
  });
  if (out.value.is_packed()) detail::copy_shaped<Policy, T>(policy, full, out.value);
}

// a^T or a^H, whichever suits an output of this kind.
template <class T>
named<term<T>> mirror_for(const named<term<T>>& a, structure kind) {
  return detail::conjugate_of(detail::transpose_of(a), kind == structure::hermitian);
}

}  // namespace weft::detail
