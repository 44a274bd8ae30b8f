// Checks the operands of one call of weft::linalg or weft::blas. Each operand carries its name, for error messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/linalg/term.hpp>
#include <weft/detail/linalg/overlap.hpp>
#include <weft/detail/transform/map.hpp>

namespace weft::detail {

template <class Operand>
struct named {
  const char* name;
  Operand value;
};

template <class Operand>
named(const char*, Operand) -> named<Operand>;

template <class T, class Matrix>
named<term<T, Matrix>> conjugate_of(const named<term<T, Matrix>>& in, bool wanted = true) {
  return {in.name, in.value.conjugated(wanted)};
}

template <class Operand>
named<Operand> transpose_of(const named<Operand>& operand) {
  return {operand.name, operand.value.transposed()};
}

// The output as the addend of its own update, as in `y = a * x + scale * y`.
template <template <class> class Ref, class T>
named<term<T, Ref<const T>>> output_as_addend(const named<Ref<T>>& out, const coefficient<math_t<T>>& scale = {}) {
  return {out.name, {out.value, {scale}}};
}

template <template <class> class Ref, class T>
auto no_addend(const named<Ref<T>>& out) {
  return detail::output_as_addend(out, {math_t<T>()});
}

// A dense matrix, as the band of all its diagonals.
template <class T>
named<band_ref<T>> whole(const named<matrix_ref<T>>& out) {
  return {out.name, detail::as_band(out.value)};
}

template <class T>
named<band_term<T>> whole(const named<term<T>>& in) {
  return {in.name, {detail::as_band(in.value.matrix), in.value.read}};
}

template <template <class> class Ref, class T>
band_ref<const T> for_reading(Ref<T> matrix) {
  return detail::as_band(matrix);
}

template <class V, lazy_scalar Scalar>
struct store_scale {
  Scalar scalar;
  V* target;
  WEFT_HOST_DEVICE void operator()(std::int64_t /*index*/) const { *target = V(static_cast<real_t<V>>(*scalar)); }
};

template <execution_policy Policy>
class linalg_checks;

// A scalar, or a lazy expression of scalars. An expression is held by address, so it must outlive this object.
template <execution_policy Policy, class V>
struct scale_argument {
  template <scalar S>
  scale_argument(const S& given) : simple(given) {}

  template <lazy_scalar S>
  scale_argument(const S& given)
      : simple(1), lazy(&given), evaluate([](const linalg_checks<Policy>& check, const char* name, const void* erased) {
          return check.template evaluated<V>(name, *static_cast<const S*>(erased));
        }) {}

  scalar_argument<V, cuda_policy<Policy>> simple;
  const void* lazy = nullptr;
  const V* (*evaluate)(const linalg_checks<Policy>&, const char*, const void*) = nullptr;
};

// What a call takes as the scale of elements of type `T`.
template <execution_policy Policy, class T>
using scalar_for = std::type_identity_t<scale_argument<Policy, math_t<T>>>;

template <execution_policy Policy>
class linalg_checks : public checks<Policy> {
 public:
  linalg_checks(const Policy& policy, const char* call) : checks<Policy>(policy, call) {}

  [[nodiscard]] argument argument_name(const char* name) const { return {this->call(), name}; }

  void require_shape(const char* name, const auto& matrix, std::int64_t rows, std::int64_t cols) const {
    if (matrix.rows != rows || matrix.cols != cols) {
      reject(argument_name(name), "is ", matrix.rows, " x ", matrix.cols, ", but must be ", rows, " x ", cols);
    }
  }

  template <class Option>
  void require_one_of(const char* name, Option given, auto... allowed) const {
    if (((given != allowed) && ...))
      reject(argument_name(name), "is ", static_cast<int>(given), ", which is not one of its enum's values");
  }

  using checks<Policy>::require_reachable;

  void require_all_reachable(std::initializer_list<named<const void*>> addresses) const {
    for (const auto& [name, address] : addresses) require_reachable(name, address);
  }

  // A kernel loads a scale from one address, so a lazy expression is evaluated first, into scratch that lasts for the
  // call.
  template <class V, lazy_scalar Scalar>
  const V* evaluated(const char* name, const Scalar& scalar) const {
    static_assert(!integer<V> || integer<decltype(*scalar)>, "weft: integers can be scaled only by an integer");
    require_reachable(name, scalar);
    auto* value = reinterpret_cast<V*>(scales_.emplace_back(memory_of(this->policy()), sizeof(V)).data());
    detail::for_each_index(this->policy(), {1}, store_scale<V, Scalar>{scalar, value});
    return value;
  }

  template <class V>
  coefficient<V> scale(const char* name, const scale_argument<Policy, V>& given) const {
    if (given.lazy != nullptr) return {V(1), given.evaluate(*this, name, given.lazy)};
    const coefficient<V> checked = given.simple.checked(argument_name(name));
    if (checked.stored != nullptr) require_reachable(name, checked.stored);
    return checked;
  }

  template <class Matrix>
  void require_output(const named<Matrix>& out) const {
    if (!out.value.empty()) require_reachable(out.name, out.value.data);
  }

  template <class T, class Matrix>
  void require_input(const named<term<T, Matrix>>& in) const {
    if (in.value.matrix.empty()) return;
    require_reachable(in.name, in.value.matrix.data);
    if (in.value.read.scale.stored != nullptr) require_reachable("scalar", in.value.read.scale.stored);
  }

  // A scalar in memory is read while the output is written, so it must not be inside the output.
  template <class V, class Out>
  void require_disjoint_scalar(const coefficient<V>& scale, const named<Out>& out) const {
    if (scale.stored == nullptr) return;
    require_reachable("scalar", scale.stored);
    const matrix_ref<const real_t<V>> scalar_memory{static_cast<const real_t<V>*>(scale.stored), 1, 1, 1, 1};
    if (detail::overlap(detail::for_reading(out.value), scalar_memory))
      reject(argument_name(out.name), "holds a scalar of the call");
  }

  template <class T, class Matrix, class Out>
  void require_disjoint_input(const named<term<T, Matrix>>& in, const named<Out>& out) const {
    if (in.value.is_zero()) return;
    require_input(in);
    require_disjoint_scalar(in.value.read.scale, out);
    const auto input = detail::for_reading(in.value.matrix);
    const auto output = detail::for_reading(out.value);
    if (detail::overlap(input, detail::bounding_matrix(output)) &&
        detail::overlap(output, detail::bounding_matrix(input))) {
      reject(argument_name(out.name), "overlaps `", in.name, "`");
    }
  }

  // An addend may be the output itself, since each element is read just before it is written.
  template <class T, class Matrix, class Out>
  void require_addend(const named<term<T, Matrix>>& addend, const named<Out>& out) const {
    require_shape(addend.name, addend.value.matrix, out.value.rows, out.value.cols);
    if (out.value.empty()) return;
    if (is_in_place(addend.value, out.value)) {
      require_disjoint_scalar(addend.value.read.scale, out);
    } else {
      require_disjoint_input(addend, out);
    }
  }

  template <class T, class Matrix>
  static bool is_in_place(const term<T, Matrix>& in, const auto& out) {
    return detail::same_elements(detail::for_reading(in.matrix), detail::for_reading(out));
  }

 private:
  mutable std::vector<buffer<std::byte, typename Policy::memory_type>> scales_;
};

}  // namespace weft::detail
