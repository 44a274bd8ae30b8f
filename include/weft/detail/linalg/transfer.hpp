// Copies a matrix between the host's memory and the GPU's, on the GPU's copy engines.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <weft/detail/linalg/elementwise.hpp>

namespace weft::detail {

// Whether the rows are contiguous, in rising order and disjoint, as cudaMemcpy2DAsync needs.
template <class T>
bool is_pitched(matrix_ref<T> matrix) {
  return (matrix.col_stride == 1 || matrix.cols == 1) && (matrix.row_stride >= matrix.cols || matrix.rows == 1);
}

template <class T>
void start_copy_2d(matrix_ref<T> to, matrix_ref<const T> from, cudaStream_t stream) {
  if (to.rows == 1 || (to.row_stride == to.cols && from.row_stride == to.cols))
    return detail::start_copy(to.data, from.data, to.size() * sizeof(T), stream);
  detail::check(::cudaMemcpy2DAsync(to.data, to.row_stride * sizeof(T), from.data, from.row_stride * sizeof(T),
                                    to.cols * sizeof(T), to.rows, cudaMemcpyDefault, stream),
                "copying a matrix");
}

// Returns false and does nothing, unless one matrix is on the GPU and the other is a pitched host matrix of either
// layout. For what a copy engine cannot do, such as changing the layout, a kernel works on a staging copy in scratch.
template <cuda_policy Policy, class T>
bool try_transfer(const linalg_checks<Policy>& check, named<term<T>> in, named<matrix_ref<T>> out) {
  check.require_shape(in.name, in.value.matrix, out.value.rows, out.value.cols);
  if (out.value.empty() || in.value.is_zero() || in.value.matrix.data == nullptr || out.value.data == nullptr)
    return false;
  const cudaMemoryType from = detail::kind_of_memory(in.value.matrix.data);
  const cudaMemoryType to = detail::kind_of_memory(out.value.data);
  const bool uploads = is_on_host(from);
  if (uploads == is_on_host(to)) return false;
  const auto host_is_pitched = [&] {
    return uploads ? detail::is_pitched(in.value.matrix) : detail::is_pitched(out.value);
  };
  if (!host_is_pitched()) {
    in = detail::transpose_of(in);
    out = detail::transpose_of(out);
    if (!host_is_pitched()) return false;
  }

  const Policy& policy = check.policy();
  check.memory()->add_if_tracked(in.value.matrix.data);
  check.memory()->add_if_tracked(out.value.data);
  if ((uploads ? from : to) == cudaMemoryTypeUnregistered) check.memory()->add_pageable();
  if (in.value.read.is_identity() && detail::is_pitched(in.value.matrix) && detail::is_pitched(out.value)) {
    detail::start_copy_2d(out.value, in.value.matrix, policy.stream());
  } else {
    const auto storage = detail::scratch<T>(policy, out.value.size());
    const matrix_ref<T> staged{storage.data(), out.value.rows, out.value.cols, out.value.cols, 1};
    if (uploads) {
      detail::start_copy_2d<T>(staged, in.value.matrix, policy.stream());
      detail::set_to_copy<Policy, T>(check, {in.name, {staged, in.value.read}}, out);
    } else {
      detail::set_to_copy<Policy, T>(check, in, {out.name, staged});
      detail::start_copy_2d<T>(out.value, staged, policy.stream());
    }
  }
  return true;
}

template <cuda_policy Policy, class T>
void copy_or_transfer(const linalg_checks<Policy>& check, const named<term<T>>& in, const named<matrix_ref<T>>& out) {
  if (!detail::try_transfer(check, in, out)) detail::set_to_copy(check, in, out);
}

}  // namespace weft::detail
