// The element-wise operations of linear algebra. Each checks its operands and then calls one primitive.
#pragma once

#include <cstdint>
#include <utility>
#include <weft/detail/backend/matrix_add.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/linalg/checks.hpp>

namespace weft::detail {

// The reference BLAS accepts an output whose increment is 0, and then does all its steps on one element, in order.
template <class Step>
struct steps_in_order {
  Step step;
  std::int64_t steps;

  WEFT_HOST_DEVICE void operator()(std::int64_t /*index*/) const {
    for (std::int64_t i = 0; i < steps; ++i) step(i);
  }
};

template <class T>
bool has_zero_increment(matrix_ref<T> vector) {
  return vector.rows > 1 && vector.row_stride == 0;
}

// Computes a sum whose operands have already been checked.
template <execution_policy Policy, class T>
void write_sum(const Policy& policy, matrix_sum<T> sum) {
  if (sum.a.is_zero()) std::swap(sum.a, sum.b);
  if (sum.out.empty()) return;
  if (sum.b.is_zero() && sum.a.read.is_identity() && linalg_checks<Policy>::is_in_place(sum.a, sum.out)) return;
  if (detail::has_zero_increment(sum.out)) {
    detail::for_each_index(policy, {1}, steps_in_order<matrix_sum<T>>{sum, sum.out.size()});
  } else {
    detail::matrix_add(policy, sum.out.is_row_major() ? sum : sum.transposed());
  }
}

// out = a + b
template <execution_policy Policy, class T>
void set_to_sum(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                const named<matrix_ref<T>>& out) {
  check.require_output(out);
  check.require_addend(a, out);
  check.require_addend(b, out);
  detail::write_sum(check.policy(), matrix_sum<T>{a.value, b.value, out.value});
}

template <execution_policy Policy, class T>
void set_to_copy(const linalg_checks<Policy>& check, const named<term<T>>& in, const named<matrix_ref<T>>& out) {
  detail::set_to_sum(check, in, detail::no_addend(out), out);
}

// The GPU's overload, in transfer.hpp, also copies between host and device memory.
template <host_policy Policy, class T>
void copy_or_transfer(const linalg_checks<Policy>& check, const named<term<T>>& in, const named<matrix_ref<T>>& out) {
  detail::set_to_copy(check, in, out);
}

// As in the reference `scal`, a scale of zero still multiplies, so NaNs stay.
template <execution_policy Policy, class T>
void scale_in_place(const linalg_checks<Policy>& check, coefficient<math_t<T>> scale, const named<matrix_ref<T>>& x) {
  scale.zero_skips_operand = false;
  detail::set_to_copy(check, detail::output_as_addend(x, scale), x);
}

struct swap_values {
  [[nodiscard]] WEFT_HOST_DEVICE swap_values with_scales_loaded() const { return *this; }
  void for_each_scalar(const auto& /*visit*/) const {}

  template <class T>
  WEFT_HOST_DEVICE void operator()(T& x, T& y) const {
    const T first = x;
    x = y;
    y = first;
  }
};

// Calls `change(x[i], y[i])` on each pair of elements.
template <execution_policy Policy, class T, class Change>
void apply_to_pairs(const linalg_checks<Policy>& check, const named<matrix_ref<T>>& x, const named<matrix_ref<T>>& y,
                    const Change& change) {
  check.require_output(x);
  check.require_output(y);
  check.require_addend(detail::output_as_addend(x), y);
  if (x.value.empty()) return;
  change.for_each_scalar([&](const auto& scale) {
    check.require_disjoint_scalar(scale, x);
    check.require_disjoint_scalar(scale, y);
  });
  using Update = pair_update<T, Change>;
  const Update update{x.value, y.value, change};
  if (detail::has_zero_increment(x.value) || detail::has_zero_increment(y.value)) {
    detail::for_each_index(check.policy(), {1}, steps_in_order<Update>{update, x.value.size()});
  } else {
    detail::update_pairs(check.policy(),
                         x.value.is_row_major() ? update : Update{x.value.transposed(), y.value.transposed(), change});
  }
}

}  // namespace weft::detail
