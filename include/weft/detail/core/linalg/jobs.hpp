// What each primitive of linear algebra is asked to do, with the arithmetic that all back ends share.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/term.hpp>

namespace weft::detail {

// Every path rounds alike, and a plain copy keeps every bit.
template <class T>
struct weighted_sum {
  reading<T> first;
  reading<T> second;

  WEFT_HOST_DEVICE T operator()(T x) const { return first.changes_nothing() ? x : static_cast<T>(first(x)); }

  WEFT_HOST_DEVICE T operator()(T x, T y) const {
    const auto scale = first.scale.settled();
    return static_cast<T>(scale.hides() ? second(y) : detail::times_plus(scale.factor, first.unscaled(x), second(y)));
  }
};

// out = a + b, where `a` is zero only if `b` is too.
template <class T>
struct matrix_sum {
  term<T> a;
  term<T> b;
  matrix_ref<T> out;

  [[nodiscard]] WEFT_HOST_DEVICE matrix_sum settled() const { return {a.settled(), b.settled(), out}; }
  [[nodiscard]] matrix_sum transposed() const { return {a.transposed(), b.transposed(), out.transposed()}; }

  [[nodiscard]] WEFT_HOST_DEVICE T of(T x, T y) const {
    const weighted_sum<T> sum{a.read, b.read};
    return b.is_zero() ? sum(x) : sum(x, y);
  }

  WEFT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t col) const {
    out(row, col) = of(a.is_zero() ? T() : a.matrix(row, col), b.is_zero() ? T() : b.matrix(row, col));
  }

  // Element `i`, counting row after row.
  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t row = out.rows == 1 ? 0 : i / out.cols;
    (*this)(row, i - row * out.cols);
  }
};

// change(x[i], y[i]), where `Change` has `settled()`.
template <class T, class Change>
struct pair_update {
  matrix_ref<T> x;
  matrix_ref<T> y;
  Change change;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    T first = x[i];
    T second = y[i];
    change.settled()(first, second);
    y[i] = second;
    x[i] = first;
  }
};

// Where the members of a batch lie: `stride` apart, or each `origin` past a pointer of its own.
template <class T>
struct batch {
  std::int64_t stride = 0;
  T* const* pointers = nullptr;
  std::int64_t origin = 0;

  template <class Same>
  [[nodiscard]] WEFT_HOST_DEVICE matrix_ref<Same> member(matrix_ref<Same> first, std::int64_t index) const {
    first.data = pointers != nullptr ? pointers[index] + origin : first.data + index * stride;
    return first;
  }
};

// Adds the product of an element and a factor to a sum.
template <class T>
struct add_product {
  using sum_type = math_t<T>;
  bool conjugates_element = false;
  bool conjugates_factor = false;

  WEFT_HOST_DEVICE sum_type operator()(sum_type sum, T element, auto factor) const {
    return detail::multiply_add(detail::conjugate(static_cast<sum_type>(element), conjugates_element),
                                detail::conjugate(static_cast<sum_type>(factor), conjugates_factor), sum);
  }
};

// For each row of each member: `sum = add(sum, a(row, col), x(col))` over the columns, then `store(member, row, sum)`.
template <class T, class Add, class Store>
struct row_sums {
  using element_type = T;
  using sum_type = typename Add::sum_type;

  matrix_ref<const T> a;
  matrix_ref<const T> x;
  Add add;
  Store store;
  std::int64_t members = 1;
  batch<const T> a_batch{};
  batch<const T> x_batch{};
};

// The `Store` of a matrix-vector product. In a batch, the addend is the output.
template <class T>
struct store_product {
  epilogue<T> finish;
  batch<T> out_batch{};

  WEFT_HOST_DEVICE void operator()(std::int64_t member, std::int64_t row, math_t<T> sum) const {
    const term<T> addend{out_batch.member(finish.addend.matrix, member), finish.addend.read};
    epilogue<T>{finish.left_scale, finish.right_scale, addend, out_batch.member(finish.out, member)}(row, 0, sum);
  }
};

// finish(a * x), as up to three parts: the stored elements, their mirror images, and a diagonal that is implied or
// special. Each part carries the matrix's scale, which does not apply to a diagonal of ones.
template <class T>
struct shaped_product {
  using sum_type = math_t<T>;

  shaped_product(const shaped_term<T>& a, const term<T>& x, const term<T>& addend, matrix_ref<T> out)
      : direct{a.matrix.kind == structure::general ? a.matrix : a.matrix.off_diagonal(), a.read},
        mirrored(direct.transposed().conjugated(a.matrix.kind == structure::hermitian)),
        x(x),
        finish{x.read.scale, {}, addend, out} {
    if (a.matrix.kind != structure::symmetric && a.matrix.kind != structure::hermitian) {
      mirrored = shaped_term<T>::nothing(mirrored.matrix);
    }
  }

  [[nodiscard]] WEFT_HOST_DEVICE add_product<T> adder_for(const shaped_term<T>& part) const {
    return {part.read.conjugated, x.read.conjugated};
  }

  // `sum` is that of the first two parts.
  WEFT_HOST_DEVICE void store(std::int64_t row, sum_type sum) const {
    const structure kind = direct.matrix.kind;
    if (kind == structure::unit_diagonal) {
      sum = sum + x.unscaled(row);
    } else if (kind != structure::general && !direct.read.scale.settled().hides()) {
      const sum_type element = direct(row, row);
      sum = detail::times_plus(kind == structure::hermitian ? sum_type(detail::real_part(element)) : element,
                               x.unscaled(row), sum);
    }
    finish(row, 0, sum);
  }

  shaped_term<T> direct;
  shaped_term<T> mirrored;
  term<T> x;
  epilogue<T> finish;
};

// out = addend + scale * x * y^T on the stored elements. With a rank of 2, the mirror image of that product is added
// too.
template <class T>
struct rank_update {
  using value_type = math_t<T>;

  // What a row or a column gives to the product, and to its mirror image.
  struct factors {
    value_type direct = value_type();
    value_type mirrored = value_type();
  };

  int rank;
  coefficient<value_type> scale;
  term<T> x;
  term<T> y;
  shaped_term<T> addend;
  shaped_ref<T> out;

  [[nodiscard]] rank_update transposed() const { return {rank, scale, y, x, addend.transposed(), out.transposed()}; }

  // The members below need this first. It gathers all scales in one.
  [[nodiscard]] WEFT_HOST_DEVICE rank_update settled() const {
    const bool hidden = rank == 0 || scale.settled().hides() || x.settled().is_zero() || y.settled().is_zero();
    return {hidden ? 0 : rank,
            {hidden ? value_type() : scale(x.read.scale(y.read.scale.value()))},
            x,
            y,
            addend.settled(),
            out};
  }

  [[nodiscard]] WEFT_HOST_DEVICE factors of_row(std::int64_t row) const {
    return {rank > 0 ? scaled_x(row) : value_type(), rank > 1 ? mirror(y.unscaled(row)) : value_type()};
  }

  [[nodiscard]] WEFT_HOST_DEVICE factors of_col(std::int64_t col) const {
    return {rank > 0 ? y.unscaled(col) : value_type(), rank > 1 ? mirror(scaled_x(col)) : value_type()};
  }

  [[nodiscard]] WEFT_HOST_DEVICE T updated(T old, factors row, factors col, bool on_diagonal) const {
    value_type sum = detail::multiply_add(row.direct, col.direct, addend.read(old));
    if (rank > 1) sum = detail::multiply_add(row.mirrored, col.mirrored, sum);
    return static_cast<T>(on_diagonal && out.kind == structure::hermitian ? value_type(detail::real_part(sum)) : sum);
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE value_type scaled_x(std::int64_t i) const {
    return detail::times(scale.factor, x.unscaled(i));
  }
  [[nodiscard]] WEFT_HOST_DEVICE value_type mirror(value_type value) const {
    return detail::conjugate(value, out.kind == structure::hermitian);
  }
};

// a * x = b, for a triangle.
template <class T>
struct triangular_system {
  using value_type = math_t<T>;

  shaped_term<T> a;
  term<T> b;
  matrix_ref<T> x;

  [[nodiscard]] WEFT_HOST_DEVICE bool has_unit_diagonal() const { return a.matrix.kind == structure::unit_diagonal; }

  // Which unknown is solved at `step`. An upper triangle is a lower one, read backwards.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t unknown_at(std::int64_t step) const {
    return a.matrix.is_upper() ? x.rows - 1 - step : step;
  }

  // How many steps back a row reaches.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t reach() const { return a.matrix.highest - a.matrix.lowest; }

  [[nodiscard]] WEFT_HOST_DEVICE value_type solved(std::int64_t unknown, value_type rest) const {
    return has_unit_diagonal() ? rest : detail::divide(rest, a(unknown, unknown));
  }
};

// The whole of a system that has only a diagonal, whose rows do not depend on each other.
template <class T>
struct divide_by_diagonal {
  triangular_system<T> system;
  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    system.x(i, 0) = static_cast<T>(system.solved(i, system.b(i, 0)));
  }
};

}  // namespace weft::detail
