// What weft::linalg and weft::blas both come down to: check the operands, then call one primitive.
#pragma once

#include <weft/backend/host/linalg.hpp>
#include <weft/core/errors.hpp>
#include <weft/linalg/matrix_ref.hpp>
#include <weft/linalg/overlap.hpp>
#include <weft/views/arguments.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/linalg/gemm.cuh>
#include <weft/backend/cuda/linalg/gemv.cuh>
#include <weft/backend/cuda/linalg/matrix_add.cuh>
#endif

namespace weft::detail {

// An operand, with the name that errors give it.
template <class Operand>
struct named {
  const char* name;
  Operand value;
};

template <execution_policy Policy, real T>
class checked_output {
 public:
  checked_output(const Policy& policy, const char* call, named<matrix_ref<T>> out)
      : policy_(policy), call_(call), name_(out.name), out_(out.value) {
    if (!out_.empty()) require_reachable<false>(policy_, {call_, name_}, out_.data);
  }

  // out = a + b
  void set_to_sum(named<term<T>> a, named<term<T>> b) const {
    require_addend(a);
    require_addend(b);
    if (!out_.empty()) write_sum(a.value, b.value);
  }

  // out = a * b + addend
  void set_to_product(named<term<T>> a, named<term<T>> b, named<term<T>> addend) const {
    const matrix_ref<const T>& left = a.value.matrix;
    const matrix_ref<const T>& right = b.value.matrix;
    require_shape(b.name, right, left.cols, right.cols);
    require_shape(name_, out_, left.rows, right.cols);
    require_addend(addend);
    if (out_.empty()) return;
    if (a.value.is_zero() || b.value.is_zero() || left.cols == 0) {
      write_sum(addend.value, {});
      return;
    }
    require_apart(a.name, left);
    require_apart(b.name, right);

    const epilogue<T> finish{a.value.scale * b.value.scale, addend.value, out_};
    if (out_.cols == 1) {
      detail::gemv(policy_, left, right, finish);
    } else if (out_.rows == 1) {
      detail::gemv(policy_, right.transposed(), left.transposed(), finish.transposed());
    } else if (out_.runs_along_rows()) {
      detail::gemm(policy_, left, right, finish);
    } else {
      detail::gemm(policy_, right.transposed(), left.transposed(), finish.transposed());
    }
  }

  void require_apart(const char* name, matrix_ref<const T> input) const {
    require_reachable<false>(policy_, {call_, name}, input.data);
    if (overlap<T>(input, out_)) reject({call_, name_}, "overlaps `", name, "`");
  }

  // The addend of a product that has none.
  [[nodiscard]] named<term<T>> nothing() const { return {name_, {out_, T{0}}}; }

 private:
  // The primitives get an output that runs along its rows, and a first term that is zero only if both are.
  void write_sum(term<T> a, term<T> b) const {
    if (a.is_zero()) std::swap(a, b);
    if (b.is_zero() && a.scale == T{1} && same_elements<T>(a.matrix, out_)) return;
    if (out_.runs_along_rows()) {
      detail::matrix_add(policy_, a, b, out_);
    } else {
      detail::matrix_add(policy_, a.transposed(), b.transposed(), out_.transposed());
    }
  }

  void require_shape(const char* name, matrix_ref<const T> matrix, std::int64_t rows, std::int64_t cols) const {
    if (matrix.rows != rows || matrix.cols != cols) {
      reject({call_, name}, "is ", matrix.rows, " x ", matrix.cols, ", but must be ", rows, " x ", cols);
    }
  }

  // An addend may be the output itself, since each element is read just before it is written.
  void require_addend(named<term<T>> addend) const {
    const matrix_ref<const T>& matrix = addend.value.matrix;
    require_shape(addend.name, matrix, out_.rows, out_.cols);
    if (!addend.value.is_zero() && !out_.empty() && !same_elements<T>(matrix, out_)) require_apart(addend.name, matrix);
  }

  Policy policy_;
  const char* call_;
  const char* name_;
  matrix_ref<T> out_;
};

}  // namespace weft::detail
