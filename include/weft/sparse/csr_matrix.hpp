// A matrix in compressed sparse rows that owns its arrays, and is built from triplets.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>
#include <weft/detail/backend/reduce_by_key.hpp>
#include <weft/detail/sparse/transpose.hpp>
#include <weft/sparse/csr_view.hpp>
#include <weft/vector.hpp>

namespace weft {
namespace detail {

// The index of a triplet's element in a dense row-major matrix, which orders the entries.
struct triplet_key {
  std::int64_t rows;
  std::int64_t cols;
  fault_reporter row_faults;
  fault_reporter column_faults;

  WEFT_HOST_DEVICE std::uint64_t operator()(word_integer auto row, word_integer auto col) const {
    if (!detail::is_index_or_report(row, rows, row_faults) || !detail::is_index_or_report(col, cols, column_faults))
      return 0;
    return static_cast<std::uint64_t>(row) * cols + static_cast<std::uint64_t>(col);
  }
};

struct column_of_key {
  std::uint64_t cols;
  WEFT_HOST_DEVICE std::uint64_t operator()(std::uint64_t key) const { return key % cols; }
};

template <class... Ranges>
using csr_index_t =
    std::conditional_t<((sizeof(range_value_t<const Ranges>) <= sizeof(int)) && ...), int, std::int64_t>;

}  // namespace detail

/// A matrix in compressed sparse rows that owns its arrays. Each row's columns rise, and none repeats. It is an operand
/// wherever a `csr_view` is. Let the constructor deduce the template's arguments: `Index` is int, or std::int64_t if
/// the triplets' indices have 64 bits.
template <class T, class Index, class Memory>
class csr_matrix {
 public:
  using value_type = T;

  /// Builds the matrix in which element (`row_indices[i]`, `column_indices[i]`) is `values[i]`, in the memory that
  /// `policy` works on. The triplets may come in any order, and duplicates are added. The arrays are ordered on the
  /// policy's stream and allocated from its resource, and both must outlive the matrix. Waits for the number of
  /// entries. Throws std::invalid_argument for a negative size, unequal lengths, an index outside the matrix,
  /// unreachable memory, sizes that `Index` cannot hold or `rows * cols` of 2^63 or more, and std::bad_alloc.
  template <execution_policy Policy, detail::integer_range Rows, detail::integer_range Columns, input_range Values>
  csr_matrix(const Policy& policy, std::int64_t rows, std::int64_t cols, const Rows& row_indices,
             const Columns& column_indices, const Values& values)
      : rows_(rows), cols_(cols), offsets_(memory_of(policy)), columns_(memory_of(policy)), values_(memory_of(policy)) {
    const detail::checks check(policy, "csr_matrix");
    const auto from_rows = check.input("row_indices", row_indices);
    const auto from_columns = check.input("column_indices", column_indices, from_rows);
    const auto from_values = check.input("values", values, from_rows);
    const detail::length n = from_rows.n;
    require_sizes_fit(n.bound);

    const auto keys = detail::scratch<std::uint64_t>(policy, n.bound);
    const auto terms = detail::scratch<T>(policy, n.bound);
    const auto distinct = detail::scratch<std::uint64_t>(policy, n.bound);
    const auto sums = detail::scratch<T>(policy, n.bound);
    const detail::triplet_key key_of{rows, cols, check.faults("row_indices"), check.faults("column_indices")};
    detail::map(policy, detail::transformed(key_of, from_rows.view, from_columns.view), keys.data(), n);
    detail::map(policy, from_values.view, terms.data(), n);
    const detail::columns triplets{keys.data(), detail::as_elements(terms.data())};
    detail::sort_items<true>(policy, detail::whole_range<>{check.call()}, triplets, n, std::less<>{});
    const std::int64_t entries =
        detail::reduce_by_key(policy, triplets, detail::columns{distinct.data(), detail::as_elements(sums.data())}, n,
                              std::equal_to<>{}, std::plus<>{}, detail::returned{});

    offsets_.resize(rows + 1, no_init);
    columns_.resize(entries, no_init);
    values_.resize(entries, no_init);
    const auto width = static_cast<std::uint64_t>(cols);
    const auto write = [&](const char* name, auto& array, const auto& view) {
      const auto out = check.output(name, array);
      detail::map(policy, view, out.view, out.n);
    };
    write("offsets", offsets_,
          detail::transformed(detail::offset_among_keys<std::uint64_t>{distinct.data(), entries, width},
                              detail::index_view{0}));
    write("columns", columns_, detail::transformed(detail::column_of_key{width}, distinct.data()));
    write("values", values_, sums.data());
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t cols() const { return cols_; }
  [[nodiscard]] const detail::basic_vector<Index, Memory>& offsets() const { return offsets_; }
  [[nodiscard]] const detail::basic_vector<Index, Memory>& columns() const { return columns_; }
  [[nodiscard]] const detail::basic_vector<T, Memory>& values() const { return values_; }

  /// The entries' values, which may be changed but must keep their number.
  [[nodiscard]] detail::basic_vector<T, Memory>& values() { return values_; }

 private:
  void require_sizes_fit(std::int64_t triplets) const {
    constexpr std::int64_t max_index = std::numeric_limits<Index>::max();
    detail::require_at_least({"csr_matrix", "rows"}, rows_, 0);
    detail::require_at_least({"csr_matrix", "cols"}, cols_, 0);
    detail::require_length_in_limit({"csr_matrix", "rows"}, static_cast<std::uint64_t>(rows_));
    if (cols_ > max_index || triplets > max_index)
      detail::reject({"csr_matrix", "column_indices"}, "must have 64 bits for ", cols_, " columns and ", triplets,
                     " triplets");
    if (rows_ > 0 && cols_ > std::numeric_limits<std::int64_t>::max() / rows_)
      detail::reject({"csr_matrix", "cols"}, "is ", cols_, ", but times the ", rows_, " rows it must be below 2^63");
  }

  std::int64_t rows_;
  std::int64_t cols_;
  detail::basic_vector<Index, Memory> offsets_;
  detail::basic_vector<Index, Memory> columns_;
  detail::basic_vector<T, Memory> values_;
};

template <class Policy, class Rows, class Columns, class Values>
csr_matrix(const Policy&, std::int64_t, std::int64_t, const Rows&, const Columns&, const Values&)
    -> csr_matrix<detail::range_value_t<const Values>, detail::csr_index_t<Rows, Columns>,
                  typename Policy::memory_type>;

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
