// The tags that say which part of a matrix is stored, and the layout that stores only that part.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <type_traits>
#include <weft/detail/core/config.hpp>

namespace weft {
namespace linalg {

/// The type of the tag `upper_triangle`.
struct upper_triangle_t {
  explicit upper_triangle_t() = default;
};
/// The type of the tag `lower_triangle`.
struct lower_triangle_t {
  explicit lower_triangle_t() = default;
};
/// The type of the tag `implicit_unit_diagonal`.
struct implicit_unit_diagonal_t {
  explicit implicit_unit_diagonal_t() = default;
};
/// The type of the tag `explicit_diagonal`.
struct explicit_diagonal_t {
  explicit explicit_diagonal_t() = default;
};
/// The type of the tag `column_major`.
struct column_major_t {
  explicit column_major_t() = default;
};
/// The type of the tag `row_major`.
struct row_major_t {
  explicit row_major_t() = default;
};

/// Says that a call uses only the elements on and above the diagonal.
inline constexpr upper_triangle_t upper_triangle{};
/// Says that a call uses only the elements on and below the diagonal.
inline constexpr lower_triangle_t lower_triangle{};
/// Says that a triangular matrix has a diagonal of ones, which is not read.
inline constexpr implicit_unit_diagonal_t implicit_unit_diagonal{};
/// Says that the diagonal of a triangular matrix is stored, and is read.
inline constexpr explicit_diagonal_t explicit_diagonal{};
/// Says that a `layout_blas_packed` stores its triangle column by column.
inline constexpr column_major_t column_major{};
/// Says that a `layout_blas_packed` stores its triangle row by row.
inline constexpr row_major_t row_major{};

}  // namespace linalg

namespace detail {

template <class Tag>
concept triangle_tag = std::same_as<Tag, linalg::upper_triangle_t> || std::same_as<Tag, linalg::lower_triangle_t>;

template <class Tag>
concept diagonal_tag =
    std::same_as<Tag, linalg::implicit_unit_diagonal_t> || std::same_as<Tag, linalg::explicit_diagonal_t>;

template <class Tag>
concept order_tag = std::same_as<Tag, linalg::column_major_t> || std::same_as<Tag, linalg::row_major_t>;

}  // namespace detail

namespace linalg {

/// The layout of a square mdspan that stores one triangle without gaps. (i, j) and (j, i) are the same element.
template <detail::triangle_tag Triangle, detail::order_tag StorageOrder>
struct layout_blas_packed {
  using triangle_type = Triangle;
  using storage_order_type = StorageOrder;

  /// Maps a row and a column to an offset, as an mdspan requires of its layout. The extents must be equal.
  template <class Extents>
    requires(Extents::rank() == 2)
  class mapping {
   public:
    using extents_type = Extents;
    using index_type = typename Extents::index_type;
    using size_type = typename Extents::size_type;
    using rank_type = typename Extents::rank_type;
    using layout_type = layout_blas_packed;

    /// A mapping with default extents.
    mapping() = default;
    /// A mapping for a square matrix with these extents.
    WEFT_HOST_DEVICE constexpr mapping(const Extents& extents) noexcept : extents_(extents) {}

    /// Converts from a mapping whose extents convert to these.
    template <std::convertible_to<Extents> Other>
    WEFT_HOST_DEVICE constexpr mapping(const mapping<Other>& other) noexcept : extents_(other.extents()) {}

    /// The number of rows and of columns.
    [[nodiscard]] WEFT_HOST_DEVICE constexpr const Extents& extents() const noexcept { return extents_; }
    /// The number of stored elements: n (n + 1) / 2 for n rows.
    [[nodiscard]] WEFT_HOST_DEVICE constexpr index_type required_span_size() const noexcept {
      return triangular_number(size());
    }

    /// The offset of element (row, col), which is also that of (col, row).
    WEFT_HOST_DEVICE constexpr index_type operator()(index_type row, index_type col) const noexcept {
      constexpr bool lines_grow =
          std::same_as<Triangle, upper_triangle_t> == std::same_as<StorageOrder, column_major_t>;
      const index_type low = row < col ? row : col;
      const index_type high = row < col ? col : row;
      return lines_grow ? triangular_number(high) + low
                        : required_span_size() - triangular_number(size() - low) + (high - low);
    }

    /// True only for a static size below 2, since (i, j) and (j, i) share an offset.
    WEFT_HOST_DEVICE static constexpr bool is_always_unique() noexcept { return Extents::static_extent(0) < 2; }
    /// True, since packed storage has no gaps.
    WEFT_HOST_DEVICE static constexpr bool is_always_exhaustive() noexcept { return true; }
    /// True only for a static size below 2.
    WEFT_HOST_DEVICE static constexpr bool is_always_strided() noexcept { return is_always_unique(); }
    /// True only for fewer than 2 rows, since (i, j) and (j, i) share an offset.
    [[nodiscard]] WEFT_HOST_DEVICE constexpr bool is_unique() const noexcept { return size() < 2; }
    /// True, since packed storage has no gaps.
    [[nodiscard]] WEFT_HOST_DEVICE constexpr bool is_exhaustive() const noexcept { return true; }
    /// True only for fewer than 2 rows.
    [[nodiscard]] WEFT_HOST_DEVICE constexpr bool is_strided() const noexcept { return is_unique(); }
    /// Always 1. It has a meaning only if `is_strided()`.
    [[nodiscard]] WEFT_HOST_DEVICE constexpr index_type stride(rank_type /*axis*/) const noexcept { return 1; }
    /// Whether the two mappings have equal extents.
    WEFT_HOST_DEVICE constexpr bool operator==(const mapping& other) const noexcept {
      return extents_ == other.extents_;
    }

   private:
    [[nodiscard]] WEFT_HOST_DEVICE constexpr index_type size() const { return extents_.extent(0); }

    // n * (n + 1) / 2. It halves first, since the product may not fit the index type.
    WEFT_HOST_DEVICE static constexpr index_type triangular_number(index_type n) {
      return n % 2 == 0 ? n / 2 * (n + 1) : (n + 1) / 2 * n;
    }

    Extents extents_{};
  };
};

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
