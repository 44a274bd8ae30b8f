// What the product of two matrices is asked to do, with the arithmetic that all back ends share.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/linalg/product_options.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// An operand, as *lines* x *depth*: the rows of a, or the columns of b.
template <class T>
struct factor {
  matrix_ref<const T> matrix;
  bool conjugated = false;
  batch<const T> others{};

  [[nodiscard]] WEFT_HOST_DEVICE matrix_ref<const T> member(std::int64_t index) const {
    return others.member(matrix, index);
  }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_shared() const { return others.stride == 0 && others.pointers == nullptr; }
};

// `Ring` is a user's semiring, or `none`.
template <class Sum, class Ring>
struct arithmetic {
  static constexpr bool is_ordinary = false;
  mutable Ring ring;

  [[nodiscard]] WEFT_HOST_DEVICE Sum zero() const { return static_cast<Sum>(ring.zero); }

  template <class Accessor>
  [[nodiscard]] WEFT_HOST_DEVICE Sum add(Accessor /*accessor*/, Sum left, Sum right) const {
    return static_cast<Sum>(Accessor::call(ring.add, left, right));
  }

  template <class Accessor>
  [[nodiscard]] WEFT_HOST_DEVICE Sum add_product(Accessor accessor, Sum sum, Sum a, Sum b) const {
    return add(accessor, sum, static_cast<Sum>(Accessor::call(ring.multiply, a, b)));
  }
};

template <class Sum>
struct arithmetic<Sum, none> {
  static constexpr bool is_ordinary = true;
  none ring;

  [[nodiscard]] WEFT_HOST_DEVICE Sum zero() const { return Sum(); }
  [[nodiscard]] WEFT_HOST_DEVICE Sum add(auto /*accessor*/, Sum left, Sum right) const {
    return static_cast<Sum>(left + right);
  }
  [[nodiscard]] WEFT_HOST_DEVICE Sum add_product(auto /*accessor*/, Sum sum, Sum a, Sum b) const {
    return detail::multiply_add(a, b, sum);
  }
};

// Calls a user's epilogue with the caller's own coordinates and type of number.
template <class Given, class Epilogue>
struct epilogue_call {
  mutable Epilogue then;

  template <class Accessor, class Value>
  WEFT_HOST_DEVICE Value operator()(Accessor /*accessor*/, std::int64_t row, std::int64_t col, Value value) const {
    if constexpr (std::same_as<Epilogue, none>) {
      return value;
    } else {
      const auto result = static_cast<Given>(Accessor::call(then.function, row, col, __builtin_bit_cast(Given, value)));
      return __builtin_bit_cast(Value, result);
    }
  }
};

// Where the sums go. In a batch, the addend is the output.
template <class Out, class Ring, class Then>
struct product_output {
  using element_type = Out;
  using sum_type = math_t<Out>;
  static constexpr bool has_epilogue = !std::same_as<Then, epilogue_call<none, none>>;
  // Whether `result` may be asked about cells that are not written. A user's code must not see those.
  static constexpr bool takes_any_cell = std::same_as<Ring, none> && !has_epilogue;

  epilogue<Out> finish;
  band<std::int64_t> written;
  bool has_real_diagonal;
  arithmetic<sum_type, Ring> math;
  Then then;
  batch<Out> others{};
  bool is_transposed = false;

  [[nodiscard]] product_output transposed() const {
    return {finish.transposed(), written.transposed(), has_real_diagonal, math, then, others, !is_transposed};
  }

  // The members below need this first.
  [[nodiscard]] WEFT_HOST_DEVICE product_output of_member(std::int64_t index) const {
    epilogue<Out> mine = finish.settled();
    mine.addend.matrix = others.member(mine.addend.matrix, index);
    mine.out = others.member(mine.out, index);
    return {mine, written, has_real_diagonal, math, then, {}, is_transposed};
  }

  // `old` is the addend's element, or `none` if that is zero.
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
    return then(accessor, is_transposed ? col : row, is_transposed ? row : col, sum);
  }
};

// For each member, a * b^T goes to the output.
template <class T, class Output>
struct product_job {
  using sum_type = typename Output::sum_type;
  static constexpr bool is_ordinary = decltype(Output::math)::is_ordinary;

  factor<T> a;
  factor<T> b;
  Output output;
  std::int64_t members = 1;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t rows() const { return a.matrix.rows; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t cols() const { return b.matrix.rows; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t depth() const { return a.matrix.cols; }

  // `count` members of the batch, from `first` on.
  [[nodiscard]] product_job some_members(std::int64_t first, std::int64_t count) const {
    product_job some = *this;
    const auto advance = [first](auto& others, auto&... matrices) {
      if (others.pointers != nullptr) {
        others.pointers += first;
      } else {
        ((matrices.data += first * others.stride), ...);
      }
    };
    advance(some.a.others, some.a.matrix);
    advance(some.b.others, some.b.matrix);
    advance(some.output.others, some.output.finish.out, some.output.finish.addend.matrix);
    some.members = count;
    return some;
  }

  // The same with an output that runs along its rows, unless the product may not commute.
  [[nodiscard]] product_job along_rows() const {
    if (!is_ordinary || output.finish.out.runs_along_rows()) return *this;
    return {b, a, output.transposed(), members};
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
