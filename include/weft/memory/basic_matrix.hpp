// A dense matrix in any kind of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>
#include <weft/common/layout.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/memory/basic_vector.hpp>

namespace weft::detail::basics {

// It is also a range of its elements in storage order, so every algorithm takes it.
template <class T, class Memory>
class basic_matrix {
 public:
  using value_type = T;

  basic_matrix() = default;

  basic_matrix(std::int64_t rows, std::int64_t cols, weft::layout order = layout::row_major)
      : basic_matrix(Memory{}, rows, cols, order) {}

  basic_matrix(std::int64_t rows, std::int64_t cols, no_init_t tag, weft::layout order = layout::row_major)
      : basic_matrix(Memory{}, rows, cols, tag, order) {}

  /// `elements` are in storage order.
  template <range_of<T> Range = std::initializer_list<T>>
  basic_matrix(std::int64_t rows, std::int64_t cols, const Range& elements, weft::layout order = layout::row_major)
      : basic_matrix(Memory{}, rows, cols, elements, order) {}

  template <class OtherMemory>
  basic_matrix(const basic_matrix<T, OtherMemory>& other)
      : basic_matrix(other.rows(), other.cols(), other, other.layout()) {}

  basic_matrix(Memory memory, std::int64_t rows, std::int64_t cols, weft::layout order = layout::row_major)
      : elements_(memory), rows_(rows), cols_(cols), order_(order) {
    elements_.resize(checked_size());
  }

  basic_matrix(Memory memory, std::int64_t rows, std::int64_t cols, no_init_t tag,
               weft::layout order = layout::row_major)
      : elements_(memory), rows_(rows), cols_(cols), order_(order) {
    elements_.resize(checked_size(), tag);
  }

  template <range_of<T> Range>
  basic_matrix(Memory memory, std::int64_t rows, std::int64_t cols, const Range& elements,
               weft::layout order = layout::row_major)
      : elements_(memory), rows_(rows), cols_(cols), order_(order) {
    const std::size_t needed = checked_size();
    elements_.assign_range(elements);
    if (size() != needed)
      reject({"matrix", "elements"}, "has ", size(), " values, but the shape is ", rows, " x ", cols);
  }

  basic_matrix(const basic_matrix&) = default;
  basic_matrix& operator=(const basic_matrix&) = default;
  ~basic_matrix() = default;

  // What is moved from becomes 0 x 0, so that its shape never promises elements that it lacks.
  basic_matrix(basic_matrix&& other) noexcept { *this = std::move(other); }
  basic_matrix& operator=(basic_matrix&& other) noexcept {
    elements_ = std::move(other.elements_);
    rows_ = std::exchange(other.rows_, 0);
    cols_ = std::exchange(other.cols_, 0);
    order_ = other.order_;
    return *this;
  }

  [[nodiscard]] std::int64_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::int64_t cols() const noexcept { return cols_; }
  [[nodiscard]] weft::layout layout() const noexcept { return order_; }

  // As mdspan spells them: axis 0 counts rows, and axis 1 columns.
  [[nodiscard]] static constexpr std::size_t rank() noexcept { return 2; }
  [[nodiscard]] std::int64_t extent(std::size_t axis) const noexcept { return axis == 0 ? rows_ : cols_; }
  [[nodiscard]] std::int64_t stride(std::size_t axis) const noexcept {
    return (axis == 0) == (order_ == layout::row_major) ? extent(1 - axis) : 1;
  }

  [[nodiscard]] decltype(auto) operator()(std::int64_t row, std::int64_t col) { return elements_[offset(row, col)]; }
  [[nodiscard]] decltype(auto) operator()(std::int64_t row, std::int64_t col) const {
    return elements_[offset(row, col)];
  }

  [[nodiscard]] std::vector<T> to_host() const { return elements_.to_host(); }
  /// Waits for the work that weft has queued on the elements, on any stream.
  void synchronize() const { elements_.synchronize(); }

  [[nodiscard]] T* data() noexcept { return elements_.data(); }
  [[nodiscard]] const T* data() const noexcept { return elements_.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return elements_.size(); }
  [[nodiscard]] bool empty() const noexcept { return elements_.empty(); }
  [[nodiscard]] auto begin() noexcept { return elements_.begin(); }
  [[nodiscard]] auto begin() const noexcept { return elements_.begin(); }
  [[nodiscard]] auto end() noexcept { return elements_.end(); }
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

}  // namespace weft::detail::basics
