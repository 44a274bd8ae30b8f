// The tags that say which part of a matrix is stored, and the layout that stores only that part.
#pragma once

#include <concepts>
#include <type_traits>
#include <weft/detail/core/config.hpp>

namespace weft {
namespace linalg {

struct upper_triangle_t {
  explicit upper_triangle_t() = default;
};
struct lower_triangle_t {
  explicit lower_triangle_t() = default;
};
struct implicit_unit_diagonal_t {
  explicit implicit_unit_diagonal_t() = default;
};
struct explicit_diagonal_t {
  explicit explicit_diagonal_t() = default;
};
struct column_major_t {
  explicit column_major_t() = default;
};
struct row_major_t {
  explicit row_major_t() = default;
};

inline constexpr upper_triangle_t upper_triangle{};
inline constexpr lower_triangle_t lower_triangle{};
inline constexpr implicit_unit_diagonal_t implicit_unit_diagonal{};
inline constexpr explicit_diagonal_t explicit_diagonal{};
inline constexpr column_major_t column_major{};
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

  template <class Extents>
    requires(Extents::rank() == 2)
  class mapping {
   public:
    using extents_type = Extents;
    using index_type = typename Extents::index_type;
    using size_type = typename Extents::size_type;
    using rank_type = typename Extents::rank_type;
    using layout_type = layout_blas_packed;

    mapping() = default;
    WEFT_HOST_DEVICE constexpr mapping(const Extents& extents) noexcept : extents_(extents) {}

    template <std::convertible_to<Extents> Other>
    WEFT_HOST_DEVICE constexpr mapping(const mapping<Other>& other) noexcept : extents_(other.extents()) {}

    [[nodiscard]] WEFT_HOST_DEVICE constexpr const Extents& extents() const noexcept { return extents_; }
    [[nodiscard]] WEFT_HOST_DEVICE constexpr index_type required_span_size() const noexcept {
      return filled_by(side());
    }

    WEFT_HOST_DEVICE constexpr index_type operator()(index_type row, index_type col) const noexcept {
      constexpr bool lines_grow =
          std::same_as<Triangle, upper_triangle_t> == std::same_as<StorageOrder, column_major_t>;
      const index_type low = row < col ? row : col;
      const index_type high = row < col ? col : row;
      return lines_grow ? filled_by(high) + low : required_span_size() - filled_by(side() - low) + (high - low);
    }

    WEFT_HOST_DEVICE static constexpr bool is_always_unique() noexcept { return Extents::static_extent(0) < 2; }
    WEFT_HOST_DEVICE static constexpr bool is_always_exhaustive() noexcept { return true; }
    WEFT_HOST_DEVICE static constexpr bool is_always_strided() noexcept { return is_always_unique(); }
    [[nodiscard]] WEFT_HOST_DEVICE constexpr bool is_unique() const noexcept { return side() < 2; }
    [[nodiscard]] WEFT_HOST_DEVICE constexpr bool is_exhaustive() const noexcept { return true; }
    [[nodiscard]] WEFT_HOST_DEVICE constexpr bool is_strided() const noexcept { return is_unique(); }
    [[nodiscard]] WEFT_HOST_DEVICE constexpr index_type stride(rank_type /*axis*/) const noexcept { return 1; }
    WEFT_HOST_DEVICE constexpr bool operator==(const mapping& other) const noexcept {
      return extents_ == other.extents_;
    }

   private:
    [[nodiscard]] WEFT_HOST_DEVICE constexpr index_type side() const { return extents_.extent(0); }

    // Halves first, since the product may not fit the index type.
    WEFT_HOST_DEVICE static constexpr index_type filled_by(index_type lines) {
      return lines % 2 == 0 ? lines / 2 * (lines + 1) : (lines + 1) / 2 * lines;
    }

    Extents extents_{};
  };
};

}  // namespace linalg
}  // namespace weft
