// Checks the arguments of a call of weft::lapack, and delivers its `info`.
#pragma once

#include <cstdint>
#include <limits>
#include <weft/detail/core/linalg/panels.hpp>
#include <weft/detail/core/options.hpp>
#include <weft/detail/linalg/blas_call.hpp>
#include <weft/detail/linalg/matrix_product.hpp>

namespace weft::detail {

template <class T>
concept lapack_element =
    blas_element<T> && ieee_real<real_t<T>> && sizeof(T) >= sizeof(real_t<T>) && (ieee_real<T> || complex<T>);

// A precision, and then `into`. Either may be left out.
template <class... Options>
concept solver_options =
    ((precision_option<Options> || destination<Options>) && ...) && trailing_options<1, Options...>;

// The precision among a call's options, or `none`.
template <class T, execution_policy Policy, class... Options>
auto checked_precision(const linalg_checks<Policy>& check, const Options&... options) {
  if constexpr ((precision_option<Options> || ...)) {
    return detail::checked_options<element_t<T>>(check, detail::option_or(none{}, options...)).precision;
  } else {
    return none{};
  }
}

// Pivots and `info` are ints, and count rows and columns.
inline void require_order_in_limit(argument argument_name, std::int64_t order) {
  constexpr std::int64_t max_order = std::numeric_limits<int>::max() - 1;
  detail::require_at_least(argument_name, order, 0);
  if (order > max_order) reject(argument_name, "has a size of ", order, ", but the limit is ", max_order);
}

template <execution_policy Policy>
class lapack_call : public blas_call<Policy> {
 public:
  lapack_call(const Policy& policy, const char* call, layout order, std::int64_t count = 1)
      : blas_call<Policy>(policy, call, order), count_(count) {
    this->require_size("count", count);
  }

  void require_order(const char* name, std::int64_t order) const {
    detail::require_order_in_limit(this->argument_name(name), order);
  }

  [[nodiscard]] bool is_upper(blas::uplo half) const {
    this->require_one_of("half", half, blas::uplo::upper, blas::uplo::lower);
    return half == blas::uplo::upper;
  }

  // The matrix of each member. Members that are written must not overlap each other.
  template <class T>
  auto matrices(const char* name, std::int64_t rows, std::int64_t cols, T* data, named<std::int64_t> leading,
                named<std::int64_t> stride = {"stride", 0}) const {
    return checked_batch(name, this->dense(name, rows, cols, data, leading).value, stride);
  }

  // A row of `length` numbers for each member.
  template <class T>
  auto vectors(const char* name, std::int64_t length, T* data, named<std::int64_t> stride = {"stride", 0}) const {
    return checked_batch(name, matrix_ref<element_t<T>>{detail::as_elements(data), 1, length, length, 1}, stride);
  }

  template <class Out, class... Others>
  void require_apart(const named<matrix_batch<Out>>& out, const named<matrix_batch<Others>>&... others) const {
    const auto require_apart_from = [&](const auto& other) {
      if (!out.value.empty() && !other.value.empty() && detail::overlap(memory_of(out.value), memory_of(other.value)))
        reject(this->argument_name(out.name), "overlaps `", other.name, "`");
    };
    (require_apart_from(others), ...);
  }

  // Calls `work(info)`, which must set it, and delivers that.
  template <class Work, class... Options>
  auto with_info(std::int64_t max_info, const Work& work, const Options&... options) const {
    const auto result = this->count_of({max_info}, options...);
    const auto info = detail::scratch<int>(this->policy(), 1);
    return detail::front(this->policy(), static_cast<const int*>(info.data()), result, [&] { work(info.data()); });
  }

  // Calls `work()`, which cannot fail once its arguments are checked. So its `info` is 0, and needs no waiting.
  template <class Work, class... Options>
  auto with_zero_info(const Work& work, const Options&... options) const {
    if constexpr ((is_stored<Options> || ...)) {
      return detail::front(this->policy(), repeat_view<int>{0}, this->count_of({0}, options...), work);
    } else {
      work();
      return 0;
    }
  }

 private:
  template <class T>
  static strided_batch<std::remove_const_t<T>> memory_of(const matrix_batch<T>& batch) {
    return {batch.first, batch.stride, batch.count};
  }

  template <class T>
  named<matrix_batch<T>> checked_batch(const char* name, matrix_ref<T> first, named<std::int64_t> stride) const {
    this->template require_span<T>("count", count_, first.size());
    const matrix_batch<T> batch{first, this->template batch_stride<T>(stride.name, count_, stride.value), count_};
    if (batch.empty()) return {name, batch};
    this->require_reachable(name, first.data);
    if (!std::is_const_v<T> && count_ > 1 &&
        detail::overlap(memory_of(matrix_batch<T>{first}), memory_of(batch).after_first()))
      reject(this->argument_name(stride.name), "is ", stride.value, ", so the members of `", name,
             "` overlap each other");
    return {name, batch};
  }

  std::int64_t count_;
};

// The vectors of a batch, as the rows of one matrix.
template <class T>
matrix_ref<T> as_rows(const matrix_batch<T>& vectors) {
  return {vectors.first.data, vectors.count, vectors.first.cols, vectors.stride, 1};
}

}  // namespace weft::detail
