// The jobs of BLAS levels 1 and 2. A job holds a primitive's operands, and the arithmetic that all back ends share.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/term.hpp>

namespace weft::detail {

// One element of `alpha * x + beta * y`. All kernels use this, so they round alike. A plain copy keeps every bit.
template <class T>
struct weighted_sum {
  load_transform<T> first;
  load_transform<T> second;

  WEFT_HOST_DEVICE T operator()(T x) const { return first.is_identity() ? x : static_cast<T>(first(x)); }

  WEFT_HOST_DEVICE T operator()(T x, T y) const {
    const auto scale = first.scale.with_scales_loaded();
    return static_cast<T>(scale.skips_operand() ? second(y)
                                                : detail::times_plus(scale.factor, first.unscaled(x), second(y)));
  }
};

// out = a + b, where `a` is zero only if `b` is too.
template <class T>
struct matrix_sum {
  term<T> a;
  term<T> b;
  matrix_ref<T> out;

  [[nodiscard]] WEFT_HOST_DEVICE matrix_sum with_scales_loaded() const {
    return {a.with_scales_loaded(), b.with_scales_loaded(), out};
  }
  [[nodiscard]] matrix_sum transposed() const { return {a.transposed(), b.transposed(), out.transposed()}; }

  [[nodiscard]] WEFT_HOST_DEVICE T of(T x, T y) const {
    const weighted_sum<T> sum{a.read, b.read};
    return b.is_zero() ? sum(x) : sum(x, y);
  }

  WEFT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t col) const {
    out(row, col) = of(a.is_zero() ? T() : a.matrix(row, col), b.is_zero() ? T() : b.matrix(row, col));
  }

  // Computes element `i`, in row-major order.
  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t row = out.rows == 1 ? 0 : i / out.cols;
    (*this)(row, i - row * out.cols);
  }
};

// Calls `change(x[i], y[i])`, which may write both. `Change` is a swap or a rotation, and can load its scalars up
// front.
template <class T, class Change>
struct pair_update {
  matrix_ref<T> x;
  matrix_ref<T> y;
  Change change;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    T first = x[i];
    T second = y[i];
    change.with_scales_loaded()(first, second);
    y[i] = second;
    x[i] = first;
  }
};

// Where the matrices of a batch are. They are `stride` items apart, or else each is `origin` items past its own
// pointer.
template <class T>
struct batch {
  std::int64_t stride = 0;
  T* const* pointers = nullptr;
  std::int64_t origin = 0;

  template <class Same>
  [[nodiscard]] WEFT_HOST_DEVICE matrix_ref<Same> matrix_at(matrix_ref<Same> first, std::int64_t index) const {
    first.data = pointers != nullptr ? pointers[index] + origin : first.data + index * stride;
    return first;
  }
};

// Adds the product of an element of the matrix and an item of x to a sum.
template <class T>
struct add_product {
  using sum_type = math_t<T>;
  bool conjugates_element = false;
  bool conjugates_x = false;

  WEFT_HOST_DEVICE sum_type operator()(sum_type sum, T element, auto x) const {
    return detail::multiply_add(detail::conjugate(static_cast<sum_type>(element), conjugates_element),
                                detail::conjugate(static_cast<sum_type>(x), conjugates_x), sum);
  }
};

// A generalised GEMV. For each row of each matrix of a batch, it folds `sum = add(sum, a(row, col), x(col))` over the
// columns, and then calls `store(batch_index, row, sum)`.
template <class T, class Add, class Store>
struct row_sums {
  using element_type = T;
  using sum_type = typename Add::sum_type;

  matrix_ref<const T> a;
  matrix_ref<const T> x;
  Add add;
  Store store;
  std::int64_t batch_count = 1;
  batch<const T> a_batch{};
  batch<const T> x_batch{};
};

// The `Store` of a matrix-vector product. In a batch, the addend is the output.
template <class T>
struct store_product {
  epilogue<T> finish;
  batch<T> out_batch{};

  WEFT_HOST_DEVICE void operator()(std::int64_t batch_index, std::int64_t row, math_t<T> sum) const {
    const term<T> addend{out_batch.matrix_at(finish.addend.matrix, batch_index), finish.addend.read};
    epilogue<T>{finish.left_scale, finish.right_scale, addend, out_batch.matrix_at(finish.out, batch_index)}(row, 0,
                                                                                                             sum);
  }
};

// The product of a vector and a banded, triangular, symmetric or Hermitian matrix, followed by the epilogue `finish`.
// It is the sum of up to three parts: the stored elements (`direct`), their mirror images across the diagonal
// (`mirrored`), and a diagonal that needs separate treatment. Each part carries the matrix's scale, except that a unit
// diagonal is not scaled.
template <class T>
struct band_product {
  using sum_type = math_t<T>;

  band_product(const band_term<T>& a, const term<T>& x, const term<T>& addend, matrix_ref<T> out)
      : direct{a.matrix.kind == structure::general ? a.matrix : a.matrix.off_diagonal(), a.read},
        mirrored(direct.transposed().conjugated(a.matrix.kind == structure::hermitian)),
        x(x),
        finish{x.read.scale, {}, addend, out} {
    if (a.matrix.kind != structure::symmetric && a.matrix.kind != structure::hermitian) {
      mirrored = band_term<T>::nothing(mirrored.matrix);
    }
  }

  [[nodiscard]] WEFT_HOST_DEVICE add_product<T> adder_for(const band_term<T>& part) const {
    return {part.read.conjugated, x.read.conjugated};
  }

  // Adds the diagonal's term to `sum`, which holds the direct and mirrored parts.
  [[nodiscard]] WEFT_HOST_DEVICE sum_type with_diagonal(std::int64_t row, std::int64_t col, sum_type sum) const {
    const structure kind = direct.matrix.kind;
    if (kind == structure::unit_diagonal) {
      sum = sum + x.unscaled(row, col);
    } else if (kind != structure::general && !direct.read.scale.with_scales_loaded().skips_operand()) {
      const sum_type element = direct(row, row);
      sum = detail::times_plus(kind == structure::hermitian ? sum_type(detail::real_part(element)) : element,
                               x.unscaled(row, col), sum);
    }
    return sum;
  }

  WEFT_HOST_DEVICE void store(std::int64_t row, sum_type sum) const { finish(row, 0, with_diagonal(row, 0, sum)); }

  band_term<T> direct;
  band_term<T> mirrored;
  term<T> x;
  epilogue<T> finish;
};

// out = addend + scale * x * y^T, on the stored elements. A rank-2 update also adds the transpose of that product, or
// its conjugate transpose if `out` is Hermitian.
template <class T>
struct rank_update {
  using value_type = math_t<T>;

  // The factors that a row or a column contributes to the product and to its transpose.
  struct factors {
    value_type direct = value_type();
    value_type mirrored = value_type();
  };

  int rank;
  coefficient<value_type> scale;
  term<T> x;
  term<T> y;
  band_term<T> addend;
  band_ref<T> out;

  [[nodiscard]] rank_update transposed() const { return {rank, scale, y, x, addend.transposed(), out.transposed()}; }

  // The items of x and y that a row or a column needs.
  struct items {
    T x;
    T y;
  };

  [[nodiscard]] WEFT_HOST_DEVICE items items_of_row(std::int64_t row) const {
    return {reads(1) ? x.matrix(row, 0) : T(), reads(2) ? y.matrix(row, 0) : T()};
  }

  [[nodiscard]] WEFT_HOST_DEVICE items items_of_col(std::int64_t col) const {
    return {reads(2) ? x.matrix(col, 0) : T(), reads(1) ? y.matrix(col, 0) : T()};
  }

  // A copy with all scales loaded and multiplied into one. The methods below must be called on such a copy.
  [[nodiscard]] WEFT_HOST_DEVICE rank_update with_scales_loaded() const {
    const coefficient<value_type> own = scale.with_scales_loaded();
    const coefficient<value_type> of_x = x.read.scale.with_scales_loaded();
    const coefficient<value_type> of_y = y.read.scale.with_scales_loaded();
    const bool skipped = rank == 0 || own.skips_operand() || of_x.skips_operand() || of_y.skips_operand();
    return {skipped ? 0 : rank,
            {skipped ? value_type() : detail::times(own.factor, detail::times(of_x.factor, of_y.factor)), nullptr,
             stored_as::itself, false},
            x,
            y,
            addend.with_scales_loaded(),
            out};
  }

  [[nodiscard]] WEFT_HOST_DEVICE factors of_row(std::int64_t row) const { return of_row(items_of_row(row)); }
  [[nodiscard]] WEFT_HOST_DEVICE factors of_col(std::int64_t col) const { return of_col(items_of_col(col)); }

  [[nodiscard]] WEFT_HOST_DEVICE factors of_row(items loaded) const {
    return {rank > 0 ? scaled(loaded.x) : value_type(), rank > 1 ? mirror(y.read.unscaled(loaded.y)) : value_type()};
  }

  [[nodiscard]] WEFT_HOST_DEVICE factors of_col(items loaded) const {
    return {rank > 0 ? y.read.unscaled(loaded.y) : value_type(), rank > 1 ? mirror(scaled(loaded.x)) : value_type()};
  }

  [[nodiscard]] WEFT_HOST_DEVICE T updated(T old, factors row, factors col, bool on_diagonal) const {
    value_type sum = detail::multiply_add(row.direct, col.direct, addend.read(old));
    if (rank > 1) sum = detail::multiply_add(row.mirrored, col.mirrored, sum);
    return static_cast<T>(on_diagonal && out.kind == structure::hermitian ? value_type(detail::real_part(sum)) : sum);
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE value_type scaled(T of_x) const {
    return detail::times(scale.factor, x.read.unscaled(of_x));
  }
  [[nodiscard]] WEFT_HOST_DEVICE bool reads(int least_rank) const {
    return rank >= least_rank && !scale.skips_operand() && !x.is_zero() && !y.is_zero();
  }
  [[nodiscard]] WEFT_HOST_DEVICE value_type mirror(value_type value) const {
    return detail::conjugate(value, out.kind == structure::hermitian);
  }
};

// The system a * x = b, where `a` is triangular.
template <class T>
struct triangular_system {
  using value_type = math_t<T>;

  band_term<T> a;
  term<T> b;
  matrix_ref<T> x;

  [[nodiscard]] WEFT_HOST_DEVICE bool has_unit_diagonal() const { return a.matrix.kind == structure::unit_diagonal; }

  // The unknown that is solved at `step`. Back substitution is forward substitution with the indices reversed.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t unknown_at(std::int64_t step) const {
    return a.matrix.is_upper() ? x.rows - 1 - step : step;
  }

  // The number of off-diagonals, which is how many earlier unknowns a row can depend on.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t bandwidth() const { return a.matrix.highest - a.matrix.lowest; }

  [[nodiscard]] WEFT_HOST_DEVICE value_type divided_by_diagonal(std::int64_t unknown, value_type residual) const {
    return has_unit_diagonal() ? residual : detail::divide(residual, a(unknown, unknown));
  }
};

// Systems of one shape that are solved in place, and the elements from one triangle or one x to the next.
struct triangle_batch {
  std::int64_t count = 1;
  std::int64_t a_stride = 0;
  std::int64_t x_stride = 0;

  template <class T>
  WEFT_HOST_DEVICE void advance(triangular_system<T>& system, std::int64_t members) const {
    system.a.matrix.data += members * a_stride;
    system.x.data += members * x_stride;
  }
};

// Solves row `i` of a diagonal system, whose rows are independent.
template <class T>
struct divide_by_diagonal {
  triangular_system<T> system;
  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    system.x(i, 0) = static_cast<T>(system.divided_by_diagonal(i, system.b(i, 0)));
  }
};

}  // namespace weft::detail
