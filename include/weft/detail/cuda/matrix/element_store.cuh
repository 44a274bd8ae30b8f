// The epilogue of one element of a product, in two steps. All that does not depend on the sum comes first, so that a
// kernel can do it while it waits for loads or for the previous kernel.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/arch/global_memory.cuh>

namespace weft::detail::device {

template <class T>
class element_store {
 public:
  __device__ element_store(const store_product<T>& store, std::int64_t batch_index, std::int64_t row,
                           std::int64_t col) {
    const epilogue<T>& finish = store.finish;
    if (!finish.addend.is_zero()) {
      addend_ = device::address_computed_here(&store.out_batch.matrix_at(finish.addend.matrix, batch_index)(row, col));
      device::prefetch_l2(addend_);
      read_addend_ = finish.addend.read.with_scales_loaded();
      has_addend_ = true;
    }
    target_ = device::address_computed_here(&store.out_batch.matrix_at(finish.out, batch_index)(row, col));
    scale_ = finish.scale();
  }

  __device__ void operator()(math_t<T> sum) const {
    const math_t<T> product = scale_(sum);
    *target_ = static_cast<T>(product + (has_addend_ ? read_addend_(*addend_) : math_t<T>()));
  }

 private:
  T* target_ = nullptr;
  const T* addend_ = nullptr;
  bool has_addend_ = false;
  coefficient<math_t<T>> scale_;
  load_transform<T> read_addend_;
};

// Returns a function that stores the sum of this row, for the `Store` of a `row_sums`.
template <class Store>
__device__ auto store_for_row(const Store& store, std::int64_t batch_index, std::int64_t row) {
  return [&store, batch_index, row](auto sum) { store(batch_index, row, sum); };
}

template <class T>
__device__ element_store<T> store_for_row(const store_product<T>& store, std::int64_t batch_index, std::int64_t row) {
  return {store, batch_index, row, 0};
}

// Whether `store_for_row` reads global memory.
template <class Store>
__device__ bool reads_to_prepare(const Store& /*store*/) {
  return false;
}

template <class T>
__device__ bool reads_to_prepare(const store_product<T>& store) {
  return store.finish.has_scales_in_memory() || store.out_batch.pointers != nullptr;
}

}  // namespace weft::detail::device
