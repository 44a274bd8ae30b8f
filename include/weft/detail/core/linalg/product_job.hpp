// The arguments of the `gemm` primitive, with the arithmetic that all back ends share.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/linalg/product_options.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// An operand, as a matrix of k columns: a itself, which is m x k, or the transpose of b, which is n x k. It is
// *K-major* if its rows are contiguous, and *MN-major* if its columns are.
template <class T>
struct gemm_operand {
  matrix_ref<const T> matrix;
  bool conjugated = false;
  std::conditional_t<may_have_scales<T>, operand_scales, none> scales{};
  batch<const T> batching{};

  [[nodiscard]] WEFT_HOST_DEVICE matrix_ref<const T> at_batch(std::int64_t index) const {
    return batching.matrix_at(matrix, index);
  }

  // Whether the whole batch uses one matrix.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_shared() const { return batching.stride == 0 && batching.pointers == nullptr; }
};

// Says that an operand is symmetric or Hermitian, and that only one triangle of its `matrix` may be read.
struct symmetric_operand {
  bool is_a;
  bool is_upper;
  bool is_hermitian;
};

// The zero, the addition and the multiply-add of a product. `Ring` is a user's semiring, or `none` for the usual ones.
template <class Sum, class Semiring>
struct arithmetic {
  static constexpr bool is_ordinary = false;
  mutable Semiring semiring;

  [[nodiscard]] WEFT_HOST_DEVICE Sum zero() const { return static_cast<Sum>(semiring.zero); }

  template <class Accessor>
  [[nodiscard]] WEFT_HOST_DEVICE Sum add(Accessor /*accessor*/, Sum left, Sum right) const {
    return static_cast<Sum>(Accessor::call(semiring.add, left, right));
  }

  template <class Accessor>
  [[nodiscard]] WEFT_HOST_DEVICE Sum add_product(Accessor accessor, Sum sum, Sum a, Sum b) const {
    return add(accessor, sum, static_cast<Sum>(Accessor::call(semiring.multiply, a, b)));
  }
};

template <class Sum>
struct arithmetic<Sum, none> {
  static constexpr bool is_ordinary = true;
  none semiring;

  [[nodiscard]] WEFT_HOST_DEVICE Sum zero() const { return Sum(); }
  [[nodiscard]] WEFT_HOST_DEVICE Sum add(auto /*accessor*/, Sum left, Sum right) const {
    return static_cast<Sum>(left + right);
  }
  [[nodiscard]] WEFT_HOST_DEVICE Sum add_product(auto /*accessor*/, Sum sum, Sum a, Sum b) const {
    return detail::multiply_add(a, b, sum);
  }
};

// Which matrix of a batch or which group an output is, and at which of the caller's rows it starts.
struct member_place {
  std::int64_t member = 0;
  std::int64_t first_row = 0;
};

// Calls a user's epilogue function, converting the values to and from `Given`, the user's own type for them. `Place` is
// `member_place` if the function takes the member.
template <class Given, class Epilogue, class Place = none>
struct epilogue_call {
  static constexpr bool is_gated = is_gated_epilogue<Epilogue>;
  mutable Epilogue user_epilogue;
  Place place{};

  WEFT_HOST_DEVICE void advance([[maybe_unused]] member_place by) {
    if constexpr (!std::same_as<Place, none>) place = {place.member + by.member, place.first_row + by.first_row};
  }

  template <class Accessor, class Value, std::same_as<Value>... Second>
  WEFT_HOST_DEVICE Value operator()(Accessor /*accessor*/, std::int64_t row, std::int64_t col, Value value,
                                    Second... second) const {
    if constexpr (std::same_as<Epilogue, none>) {
      return value;
    } else if constexpr (std::same_as<Place, none>) {
      const auto result = static_cast<Given>(Accessor::call(
          user_epilogue.function, row, col, __builtin_bit_cast(Given, value), __builtin_bit_cast(Given, second)...));
      return __builtin_bit_cast(Value, result);
    } else {
      const auto result =
          static_cast<Given>(Accessor::call(user_epilogue.function, place.member, place.first_row + row, col,
                                            __builtin_bit_cast(Given, value), __builtin_bit_cast(Given, second)...));
      return __builtin_bit_cast(Value, result);
    }
  }
};

// The output of a product, and the epilogue that turns each sum into an element of it. In a batch, the addend must be
// the output. If it `is_gated`, two neighbouring sums make one element, so `written` has twice the columns of `out`.
template <class Out, class Semiring, class EpilogueCall>
struct product_output {
  using element_type = Out;
  using sum_type = math_t<Out>;
  static constexpr bool has_epilogue = !std::same_as<EpilogueCall, epilogue_call<none, none>>;
  static constexpr bool is_gated = EpilogueCall::is_gated;
  static constexpr bool is_grouped = false;
  // Whether `result` may be called for cells that are not written. A user's code must not see those.
  static constexpr bool accepts_any_cell = std::same_as<Semiring, none> && !has_epilogue;

  epilogue<Out> finish;
  band<std::int64_t> written;
  bool has_real_diagonal;
  arithmetic<sum_type, Semiring> math;
  EpilogueCall user_epilogue;
  batch<Out> batching{};
  bool is_transposed = false;

  [[nodiscard]] product_output transposed() const {
    return {finish.transposed(), written.transposed(), has_real_diagonal, math, user_epilogue, batching,
            !is_transposed};
  }

  // The output of one matrix of the batch, with any scales in memory read. Call `result` only on what this returns.
  [[nodiscard]] WEFT_HOST_DEVICE product_output at_batch(std::int64_t index) const {
    epilogue<Out> mine = finish.with_scales_loaded();
    mine.addend.matrix = batching.matrix_at(mine.addend.matrix, index);
    mine.out = batching.matrix_at(mine.out, index);
    product_output one{mine, written, has_real_diagonal, math, user_epilogue, {}, is_transposed};
    one.user_epilogue.advance({index, 0});
    return one;
  }

  [[nodiscard]] WEFT_HOST_DEVICE const band<std::int64_t>& written_in(std::int64_t /*batch_index*/) const {
    return written;
  }

  // The value to store for the sums in columns `2 * col` and `2 * col + 1`.
  [[nodiscard]] WEFT_HOST_DEVICE sum_type gated_result(auto accessor, std::int64_t row, std::int64_t col,
                                                       sum_type first, sum_type second) const {
    return user_epilogue(accessor, row, col, finish.left_scale(first), finish.left_scale(second));
  }

  // The value to store for `sum`. `old` is the addend's element, or `none` if the addend is zero.
  template <class Old>
  [[nodiscard]] WEFT_HOST_DEVICE sum_type result(auto accessor, std::int64_t row, std::int64_t col, sum_type sum,
                                                 Old old) const {
    if constexpr (decltype(math)::is_ordinary) sum = finish.left_scale(sum);
    if constexpr (std::same_as<Old, Out>) {
      sum = decltype(math)::is_ordinary
                ? detail::times_plus(finish.addend.read.scale.factor, finish.addend.read.unscaled(old), sum)
                : math.add(accessor, static_cast<sum_type>(old), sum);
    }
    if (complex<Out> && has_real_diagonal && row == col) sum = detail::real_part(sum);
    return user_epilogue(accessor, is_transposed ? col : row, is_transposed ? row : col, sum);
  }
};

// For each matrix of the batch, a * b^T goes to the output.
template <class T, class Output>
struct product_job {
  using sum_type = typename Output::sum_type;
  static constexpr bool is_ordinary = decltype(Output::math)::is_ordinary;

  gemm_operand<T> a;
  gemm_operand<T> b;
  Output output;
  std::int64_t batch_count = 1;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t rows() const { return a.matrix.rows; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t cols() const { return b.matrix.rows; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t k() const { return a.matrix.cols; }
  [[nodiscard]] bool is_triangle() const { return output.written.diagonals() < rows() + cols() - 1; }

  // The job for `count` matrices of the batch, starting at index `first`.
  [[nodiscard]] product_job sub_batch(std::int64_t first, std::int64_t count) const {
    product_job some = *this;
    const auto advance = [first](auto& batching, auto&... matrices) {
      if (batching.pointers != nullptr) {
        batching.pointers += first;
      } else {
        ((matrices.data += first * batching.stride), ...);
      }
    };
    advance(some.a.batching, some.a.matrix);
    advance(some.b.batching, some.b.matrix);
    advance(some.output.batching, some.output.finish.out, some.output.finish.addend.matrix);
    if constexpr (may_have_scales<T>) {
      some.a.scales = a.scales.at_batch(first);
      some.b.scales = b.scales.at_batch(first);
    }
    some.output.user_epilogue.advance({first, 0});
    some.batch_count = count;
    return some;
  }

  // If the batch shares b, and the rows of its other matrices follow one another evenly, it is one taller product. The
  // output must be a whole matrix, and there must be no epilogue or scales.
  [[nodiscard]] product_job with_rows_stacked() const {
    const auto continues = [](const auto& batching, const auto& matrix) {
      return batching.pointers == nullptr && batching.stride > 0 &&
             (matrix.rows == 1 ? matrix.col_stride == 1 : batching.stride == matrix.rows * matrix.row_stride);
    };
    if (batch_count == 1 || !b.is_shared() || !continues(a.batching, a.matrix) ||
        !continues(output.batching, output.finish.out))
      return *this;
    product_job one = *this;
    const auto stack = [&](auto& matrix, std::int64_t stride) {
      matrix.row_stride = stride / matrix.rows;
      matrix.rows *= batch_count;
    };
    stack(one.a.matrix, a.batching.stride);
    stack(one.output.finish.out, output.batching.stride);
    stack(one.output.finish.addend.matrix, output.batching.stride);
    one.output.written = detail::as_band(one.output.finish.out).stored();
    one.a.batching = {};
    one.output.batching = {};
    one.batch_count = 1;
    return one;
  }

  // An equivalent job with a row-major output, by (a * b)^T = b^T * a^T. A semiring may not commute, and a gated
  // epilogue needs its columns, so their jobs stay.
  [[nodiscard]] product_job as_row_major() const {
    if (!is_ordinary || Output::is_gated || output.finish.out.is_row_major()) return *this;
    return {b, a, output.transposed(), batch_count};
  }
};

inline constexpr std::int64_t max_row_groups = 1 << 20;

// Consecutive ranges of the rows of a and of the output. The offsets are in the policy's memory, and not yet checked.
struct row_groups {
  const char* call;
  const void* offsets;
  bool has_wide_offsets;  // of 64 bits, and not 32

  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t i) const {
    return has_wide_offsets ? static_cast<const std::int64_t*>(offsets)[i]
                            : static_cast<const std::int32_t*>(offsets)[i];
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
