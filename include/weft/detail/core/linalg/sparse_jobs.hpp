// A matrix in compressed sparse rows (CSR), and the job of multiplying it by a dense one.
#pragma once

#include <cstdint>
#include <weft/detail/core/fault.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/linalg/product_job.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Returns whether `index` is below `count`, and reports a fault if it is not.
WEFT_HOST_DEVICE bool is_index_or_report(word_integer auto index, std::int64_t count, const fault_reporter& faults) {
  if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(count)) [[likely]]
    return true;
  faults.report(fault_kind::index, index, count);
  return false;
}

// The views that the work reads. Offsets and columns are data, so they are checked while it runs.
template <class Offsets, class Columns, class Values>
struct csr_arrays {
  std::int64_t rows;
  std::int64_t cols;
  length entries;
  Offsets offsets;
  Columns columns;
  Values values;
  fault_reporter offset_faults;
  fault_reporter column_faults;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t offset(auto accessor, std::int64_t row) const {
    return static_cast<std::int64_t>(accessor.read(offsets, row));
  }
};

// What a sparse product needs beside its sparse matrix. `Output` is a `product_output`.
template <class T, class Output>
struct sparse_product {
  using element_type = T;
  using sum_type = math_t<T>;
  static constexpr bool is_ordinary = decltype(Output::math)::is_ordinary;

  matrix_ref<const T> b;
  bool conjugates_a;
  bool conjugates_b;
  Output output;

  // `value` has the user's own type for a `T`.
  [[nodiscard]] WEFT_HOST_DEVICE sum_type entry_of(const auto& value) const {
    return detail::conjugate(static_cast<sum_type>(detail::from_bytes<T>(&value)), conjugates_a);
  }

  [[nodiscard]] WEFT_HOST_DEVICE sum_type factor_of(T element) const {
    return detail::conjugate(static_cast<sum_type>(element), conjugates_b);
  }

  [[nodiscard]] WEFT_HOST_DEVICE sum_type times([[maybe_unused]] auto accessor, sum_type entry, sum_type factor) const {
    if constexpr (is_ordinary) {
      return static_cast<sum_type>(entry * factor);
    } else {
      return static_cast<sum_type>(accessor.call(output.math.semiring.multiply, entry, factor));
    }
  }

  // The element to store for a sum. `loaded` is `output.at_batch(0)`.
  [[nodiscard]] WEFT_HOST_DEVICE static T result(auto accessor, const Output& loaded, std::int64_t row,
                                                 std::int64_t col, sum_type sum) {
    const term<T>& addend = loaded.finish.addend;
    return static_cast<T>(addend.is_zero() ? loaded.result(accessor, row, col, sum, none{})
                                           : loaded.result(accessor, row, col, sum, addend.matrix(row, col)));
  }

  WEFT_HOST_DEVICE void store(auto accessor, std::int64_t row, std::int64_t col, sum_type sum) const {
    output.finish.out(row, col) = result(accessor, output.at_batch(0), row, col, sum);
  }
};

// The elements of a dense row that one load reads.
template <class T>
inline constexpr int dense_packet_width = 16 % sizeof(T) == 0 ? min<int>(16 / sizeof(T), 8) : 1;

// Whether each row of a matrix is whole, aligned packets.
template <class T>
bool has_rows_in_packets(matrix_ref<T> matrix) {
  constexpr int width = dense_packet_width<T>;
  return matrix.col_stride == 1 && matrix.cols % width == 0 && matrix.row_stride % width == 0 &&
         reinterpret_cast<std::uintptr_t>(matrix.data) % 16 == 0;
}

// Merge path load balancing: each entry and each end of a row is a step, and all tiles have as many steps.
struct csr_tile {
  std::int64_t row;         // the first that has not ended
  std::int64_t entry;       // the tile's first
  std::int64_t first_tile;  // in which that row starts
};

// Some columns of a product. A tile writes the rows that lie wholly in it, and leaves partial sums of the others. The
// operand `product.b` has at least one row. A vector is contiguous, and a matrix has rows of whole aligned packets.
template <bool IsVector, class Csr, class Product>
struct csr_tiles_product {
  using product_type = Product;
  using sum_type = typename Product::sum_type;

  Csr a;
  Product product;
  extent cols;
  const std::uint32_t* rejected;  // if that word is set, the offsets are bad and nothing may be written
  const csr_tile* tiles;          // and one more, for the end
  // These have a row for each tile, and a column for each of `cols`.
  matrix_ref<sum_type> heads;    // its sums for its first row, if that ends in it and began in an earlier tile
  matrix_ref<sum_type> carries;  // its sums for the row that does not end in it

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t tile_count() const { return carries.rows; }

  // Only bad offsets can make a tile end before it starts. Testing for that too keeps its loads from waiting for the
  // word.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_rejected(const csr_tile& start, const csr_tile& next) const {
    return (*rejected | static_cast<std::uint64_t>((next.row - start.row) | (next.entry - start.entry)) >> 63) != 0;
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
