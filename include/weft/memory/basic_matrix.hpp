// A dense matrix in any kind of memory.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>
#include <weft/common/layout.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/memory/basic_vector.hpp>

namespace weft::detail::adl_barrier {

/// A dense matrix: the class behind `device_matrix`, `host_matrix`, `pinned_matrix` and `managed_matrix`. It is also a
/// range of its elements in storage order, so every algorithm takes it. It waits as the vector of its kind does.
template <class T, class Memory>
class basic_matrix {
 public:
  using value_type = T;

  /// Makes a 0 x 0 matrix.
  basic_matrix() = default;

  /// Makes a matrix of value-initialised elements, and waits for that. Throws std::invalid_argument for a negative
  /// extent, and std::bad_alloc.
  basic_matrix(std::int64_t rows, std::int64_t cols, weft::layout order = layout::row_major)
      : basic_matrix(Memory{}, rows, cols, order) {}

  /// Makes a matrix of uninitialised elements. Throws std::invalid_argument for a negative extent, and std::bad_alloc.
  basic_matrix(std::int64_t rows, std::int64_t cols, no_init_t tag, weft::layout order = layout::row_major)
      : basic_matrix(Memory{}, rows, cols, tag, order) {}

  /// Makes a matrix from `elements`, which are in storage order, and waits for the copy. Throws std::invalid_argument
  /// for a negative extent or unless there are `rows * cols` elements, and std::bad_alloc.
  template <range_of<T> Range = std::initializer_list<T>>
  basic_matrix(std::int64_t rows, std::int64_t cols, const Range& elements, weft::layout order = layout::row_major)
      : basic_matrix(Memory{}, rows, cols, elements, order) {}

  /// Copies a matrix from another kind of memory, with its shape and layout. Waits for the copy. Throws std::bad_alloc.
  template <class OtherMemory>
  basic_matrix(const basic_matrix<T, OtherMemory>& other)
      : basic_matrix(other.rows(), other.cols(), other, other.layout()) {}

  /// For `make_matrix`: makes a matrix of value-initialised elements in a policy's memory.
  basic_matrix(Memory memory, std::int64_t rows, std::int64_t cols, weft::layout order = layout::row_major)
      : elements_(memory), rows_(rows), cols_(cols), order_(order) {
    elements_.resize(checked_size());
  }

  /// For `make_matrix`: makes a matrix of uninitialised elements in a policy's memory.
  basic_matrix(Memory memory, std::int64_t rows, std::int64_t cols, no_init_t tag,
               weft::layout order = layout::row_major)
      : elements_(memory), rows_(rows), cols_(cols), order_(order) {
    elements_.resize(checked_size(), tag);
  }

  /// For `make_matrix`: makes a matrix in a policy's memory from `rows * cols` elements in storage order.
  template <range_of<T> Range>
  basic_matrix(Memory memory, std::int64_t rows, std::int64_t cols, const Range& elements,
               weft::layout order = layout::row_major)
      : elements_(memory), rows_(rows), cols_(cols), order_(order) {
    const std::size_t needed = checked_size();
    elements_.assign_range(elements);
    if (size() != needed)
      reject({"matrix", "elements"}, "has ", size(), " values, but the shape is ", rows, " x ", cols);
  }

  /// Copies a matrix. The copy uses the original's stream and memory resource. Throws std::bad_alloc.
  basic_matrix(const basic_matrix&) = default;

  /// Copies the shape, layout and elements, and keeps this matrix's stream and memory resource. Throws std::bad_alloc.
  basic_matrix& operator=(const basic_matrix&) = default;

  /// Frees the elements after the work that weft has queued on them.
  ~basic_matrix() = default;

  /// Takes over the elements and the stream of `other`, which becomes 0 x 0.
  basic_matrix(basic_matrix&& other) noexcept { *this = std::move(other); }

  /// Frees this matrix's elements, and takes over the elements and the stream of `other`, which becomes 0 x 0.
  basic_matrix& operator=(basic_matrix&& other) noexcept {
    elements_ = std::move(other.elements_);
    rows_ = std::exchange(other.rows_, 0);
    cols_ = std::exchange(other.cols_, 0);
    order_ = other.order_;
    return *this;
  }

  /// Returns the number of rows.
  [[nodiscard]] std::int64_t rows() const noexcept { return rows_; }

  /// Returns the number of columns.
  [[nodiscard]] std::int64_t cols() const noexcept { return cols_; }

  /// Returns the storage order.
  [[nodiscard]] weft::layout layout() const noexcept { return order_; }

  /// Returns the number of axes, as mdspan does.
  [[nodiscard]] static constexpr std::size_t rank() noexcept { return 2; }

  /// Returns the number of rows for axis 0, and of columns for axis 1.
  [[nodiscard]] std::int64_t extent(std::size_t axis) const noexcept { return axis == 0 ? rows_ : cols_; }

  /// Returns the distance in elements between neighbouring rows for axis 0, and between columns for axis 1.
  [[nodiscard]] std::int64_t stride(std::size_t axis) const noexcept {
    return (axis == 0) == (order_ == layout::row_major) ? extent(1 - axis) : 1;
  }

  /// Returns a reference to an element, without checking bounds. On the host, an access waits for the matrix's queued
  /// work, and for a device matrix it is a copy.
  [[nodiscard]] decltype(auto) operator()(std::int64_t row, std::int64_t col) { return elements_[offset(row, col)]; }

  /// Returns a read-only reference to an element, without checking bounds. On the host, a read waits for the matrix's
  /// queued work, and for a device matrix it is a copy.
  [[nodiscard]] decltype(auto) operator()(std::int64_t row, std::int64_t col) const {
    return elements_[offset(row, col)];
  }

  /// Waits for the matrix's queued work, and returns its elements in storage order. Throws any fault of that work.
  [[nodiscard]] std::vector<T> to_host() const { return elements_.to_host(); }

  /// Waits for the work that weft has queued on the elements, on any stream. Throws any fault of that work.
  void synchronize() const { elements_.synchronize(); }

  /// Returns a raw pointer to the elements. Does not wait.
  [[nodiscard]] T* data() noexcept { return elements_.data(); }

  /// Returns a raw read-only pointer to the elements. Does not wait.
  [[nodiscard]] const T* data() const noexcept { return elements_.data(); }

  /// Returns the number of elements, `rows() * cols()`.
  [[nodiscard]] std::size_t size() const noexcept { return elements_.size(); }

  /// Returns whether the matrix has no elements.
  [[nodiscard]] bool empty() const noexcept { return elements_.empty(); }

  /// Returns an iterator to the first element in storage order. Does not wait.
  [[nodiscard]] auto begin() noexcept { return elements_.begin(); }

  /// Returns a read-only iterator to the first element in storage order. Does not wait.
  [[nodiscard]] auto begin() const noexcept { return elements_.begin(); }

  /// Returns an iterator past the last element. Does not wait.
  [[nodiscard]] auto end() noexcept { return elements_.end(); }

  /// Returns a read-only iterator past the last element. Does not wait.
  [[nodiscard]] auto end() const noexcept { return elements_.end(); }

 private:
  [[nodiscard]] std::size_t offset(std::int64_t row, std::int64_t col) const {
    return static_cast<std::size_t>(row * stride(0) + col * stride(1));
  }

  [[nodiscard]] std::size_t checked_size() const {
    require_at_least({"matrix", "rows"}, rows_, 0);
    require_at_least({"matrix", "cols"}, cols_, 0);
    if (cols_ != 0 && rows_ > static_cast<std::int64_t>(max_count<T>) / cols_) {
      throw out_of_memory(join("a ", rows_, " x ", cols_, " matrix exceeds the address space"));
    }
    return static_cast<std::size_t>(rows_ * cols_);
  }

  basic_vector<T, Memory> elements_;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  weft::layout order_ = layout::row_major;
};

}  // namespace weft::detail::adl_barrier

#include <weft/detail/core/restore_macros.hpp>
