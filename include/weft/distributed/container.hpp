// A vector or a matrix of which each rank holds a part.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <utility>
#include <weft/distributed/shards.hpp>
#include <weft/matrix.hpp>

namespace weft {
namespace detail {

template <class Local>
inline constexpr int dimensions_of = 0;

template <class T, class Memory>
inline constexpr int dimensions_of<basic_vector<T, Memory>> = 1;

template <class T, class Memory>
inline constexpr int dimensions_of<basic_matrix<T, Memory>> = 2;

template <class Local>
concept vector_shard = dimensions_of<Local> == 1;

template <class Local>
concept matrix_shard = dimensions_of<Local> == 2;

template <class Local>
concept any_shard = vector_shard<Local> || matrix_shard<Local>;

// Shards are counted in rows. A vector's rows are its items, which have one element each.
std::int64_t rows_of(const vector_shard auto& local) { return std::ssize(local); }
std::int64_t rows_of(const matrix_shard auto& local) { return local.rows(); }
std::int64_t width_of_rows(const vector_shard auto& /*local*/) { return 1; }
std::int64_t width_of_rows(const matrix_shard auto& local) { return local.cols(); }

}  // namespace detail

/// One rank's part of a sharded container. `distributed<device_vector<T>>` is a vector, and
/// `distributed<device_matrix<T>>` is a row-major matrix that is split between rows; host containers work too.
/// `make_vector`, `make_matrix` and `from_shards` make them. No member communicates.
template <detail::any_shard Local>
class distributed {
 public:
  using value_type = typename Local::value_type;

  /// An empty container with no shards, to be assigned to.
  distributed() = default;

  /// Takes over `local` as the part of rank `rank`. Each algorithm that uses it checks that its size matches its shard.
  distributed(weft::shards sharding, int rank, Local local)
      : shards_(std::move(sharding)), rank_(rank), local_(std::move(local)) {}

  /// This rank's part. Its elements may be changed, but not their number.
  [[nodiscard]] Local& local() { return local_; }

  /// This rank's part, for reading.
  [[nodiscard]] const Local& local() const { return local_; }

  /// How the items or rows are split among the ranks.
  [[nodiscard]] const weft::shards& shards() const { return shards_; }

  /// The rank whose part this is.
  [[nodiscard]] int rank() const { return rank_; }

  /// The global index of this rank's first item or row.
  [[nodiscard]] std::int64_t offset() const { return shards_.offset(rank_); }

  /// The number of elements on all ranks.
  [[nodiscard]] std::int64_t size() const { return rows() * cols(); }

  /// The number of rows, or of a vector's items, on all ranks.
  [[nodiscard]] std::int64_t rows() const { return shards_.total(); }

  /// The number of columns, which is 1 for a vector.
  [[nodiscard]] std::int64_t cols() const { return detail::width_of_rows(local_); }

 private:
  weft::shards shards_;
  int rank_ = 0;
  Local local_;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
