// The operations that treat each element alone: check the operands, then call one primitive.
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
bool repeats_one_element(matrix_ref<T> vector) {
  return vector.rows > 1 && vector.row_stride == 0;
}

// For operands that have been checked.
template <execution_policy Policy, class T>
void write_sum(const Policy& policy, matrix_sum<T> sum) {
  if (sum.a.is_zero()) std::swap(sum.a, sum.b);
  if (sum.out.empty()) return;
  if (sum.b.is_zero() && sum.a.read.changes_nothing() && linalg_checks<Policy>::is_in_place(sum.a, sum.out)) return;
  if (detail::repeats_one_element(sum.out)) {
    detail::for_each_index(policy, {1}, steps_in_order<matrix_sum<T>>{sum, sum.out.size()});
  } else {
    detail::matrix_add(policy, sum.out.runs_along_rows() ? sum : sum.transposed());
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

template <host_policy Policy, class T>
void copy_anywhere(const linalg_checks<Policy>& check, const named<term<T>>& in, const named<matrix_ref<T>>& out) {
  detail::set_to_copy(check, in, out);
}

// Even a zero multiplies, so NaNs stay.
template <execution_policy Policy, class T>
void scale_in_place(const linalg_checks<Policy>& check, coefficient<math_t<T>> scale, const named<matrix_ref<T>>& x) {
  scale.zero_hides = false;
  detail::set_to_copy(check, detail::own_addend(x, scale), x);
}

struct exchange_values {
  [[nodiscard]] WEFT_HOST_DEVICE exchange_values settled() const { return *this; }
  void for_each_scalar(const auto& /*visit*/) const {}

  template <class T>
  WEFT_HOST_DEVICE void operator()(T& x, T& y) const {
    const T first = x;
    x = y;
    y = first;
  }
};

// change(x[i], y[i])
template <execution_policy Policy, class T, class Change>
void change_pairs(const linalg_checks<Policy>& check, const named<matrix_ref<T>>& x, const named<matrix_ref<T>>& y,
                  const Change& change) {
  check.require_output(x);
  check.require_output(y);
  check.require_addend(detail::own_addend(x), y);
  if (x.value.empty()) return;
  change.for_each_scalar([&](const auto& scale) {
    check.require_scalar_apart(scale, x);
    check.require_scalar_apart(scale, y);
  });
  using Update = pair_update<T, Change>;
  const Update update{x.value, y.value, change};
  if (detail::repeats_one_element(x.value) || detail::repeats_one_element(y.value)) {
    detail::for_each_index(check.policy(), {1}, steps_in_order<Update>{update, x.value.size()});
  } else {
    detail::update_pairs(check.policy(), x.value.runs_along_rows()
                                             ? update
                                             : Update{x.value.transposed(), y.value.transposed(), change});
  }
}

}  // namespace weft::detail
