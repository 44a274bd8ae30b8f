// CSR times a dense vector (SpMV) or matrix (SpMM). A back end multiplies equal tiles of the entries and rows, and a
// fix-up pass adds the partial sums of the rows that span several tiles, in order.
#pragma once

#include <cstdint>
#include <weft/detail/backend/sparse.hpp>
#include <weft/detail/linalg/elementwise.hpp>
#include <weft/detail/sparse/check_offsets.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The first calls each find the start of a tile, and the others check the offsets meanwhile.
template <class Csr>
struct find_tiles_and_check {
  using accessor_result = void;

  check_some_offsets<Csr> check;
  std::int64_t steps_per_tile;
  std::int64_t tile_count;
  csr_tile* tiles;

  [[nodiscard]] std::int64_t calls() const { return tile_count + 1 + check.calls(); }

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t tile) const {
    if (tile > tile_count) return check(accessor, tile - tile_count - 1);
    const Csr& a = check.a;
    const auto offset = [&](std::int64_t row) {
      return clamp<std::int64_t>(a.offset(accessor, row), 0, a.entries.bound);
    };
    const std::int64_t start = offset(0);
    const auto steps_before = [&](std::int64_t row) { return offset(row) - start + row; };
    const std::int64_t steps = min(tile * steps_per_tile, steps_before(a.rows));
    const std::int64_t row =
        detail::bisect(0, a.rows, [&](std::int64_t other) { return steps_before(other + 1) <= steps; });
    tiles[tile] = {row, start + steps - row, steps_before(row) / steps_per_tile};
  }
};

// A *span* is this many tiles. Its carries are added beforehand if they are all of one row, so no thread adds very
// many.
inline constexpr std::int64_t tiles_per_span = 32;

// Adds some rows of a column of partial sums to `sum`, in order. It loads several before it adds any.
template <class Sum, class Partial>
WEFT_HOST_DEVICE Sum add_partials(auto accessor, const auto& math, Sum sum, matrix_ref<Partial> partials, extent rows,
                                  std::int64_t col) {
  constexpr int at_once = 8;
  for (; rows.size() >= at_once; rows.begin += at_once) {
    Sum loaded[at_once];
    for (int k = 0; k < at_once; ++k) loaded[k] = partials(rows.begin + k, col);
    for (const Sum& partial : loaded) sum = math.add(accessor, sum, partial);
  }
  for (; rows.begin < rows.end; ++rows.begin) sum = math.add(accessor, sum, partials(rows.begin, col));
  return sum;
}

template <class Job>
struct add_span_carries {
  using accessor_result = void;

  Job job;
  matrix_ref<typename Job::sum_type> spans;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    const std::int64_t first = index / spans.cols * tiles_per_span;
    const std::int64_t col = index % spans.cols;
    if (*job.rejected != 0 || job.tiles[first].row != job.tiles[first + tiles_per_span].row) return;
    spans(first / tiles_per_span, col) =
        detail::add_partials(accessor, job.product.output.math, job.carries(first, col), job.carries,
                             {first + 1, first + tiles_per_span}, col);
  }
};

// Writes one element of the row that ends in a tile and began in an earlier one.
template <class Job>
struct fix_up_row {
  using accessor_result = void;

  Job job;
  matrix_ref<const typename Job::sum_type> spans;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    const std::int64_t tile = index / spans.cols;
    const std::int64_t col = index - tile * spans.cols;
    const csr_tile mine = job.tiles[tile];
    if (*job.rejected != 0 || mine.first_tile >= tile || job.tiles[tile + 1].row == mine.row) return;
    const auto& math = job.product.output.math;
    auto sum = job.carries(mine.first_tile, col);
    const auto add = [&](matrix_ref<const typename Job::sum_type> partials, std::int64_t begin, std::int64_t end) {
      sum = detail::add_partials(accessor, math, sum, partials, {begin, end}, col);
    };
    const std::int64_t before_spans = min(round_up(mine.first_tile + 1, tiles_per_span), tile);
    const std::int64_t after_spans = max(tile / tiles_per_span * tiles_per_span, before_spans);
    add(job.carries, mine.first_tile + 1, before_spans);
    add(spans, before_spans / tiles_per_span, after_spans / tiles_per_span);
    add(job.carries, after_spans, tile);
    job.product.store(accessor, mine.row, job.cols.begin + col, math.add(accessor, sum, job.heads(tile, col)));
  }
};

// Points `b` at a copy that is laid out as the tiles need, unless it is already. Returns that storage. It has a row
// even if `b` has none, since a bad column reads one.
template <bool IsVector, execution_policy Policy, class T>
auto align_rows(const Policy& policy, matrix_ref<const T>& b) {
  const std::int64_t pitch = IsVector ? 1 : round_up(b.cols, dense_packet_width<T>);
  const bool is_aligned = b.rows > 0 && (IsVector ? b.row_stride == 1 : detail::has_rows_in_packets(b));
  auto storage = detail::scratch<T>(policy, is_aligned ? 0 : max<std::int64_t>(b.rows, 1) * pitch);
  if (is_aligned) return storage;
  const matrix_ref<T> padded{storage.data(), b.rows, pitch, pitch, 1};
  detail::write_sum(policy, matrix_sum<T>{{b, {}}, term<T>::nothing(), padded.first_cols(b.cols)});
  detail::write_sum(policy,
                    matrix_sum<T>{term<T>::nothing(), term<T>::nothing(), padded.block({0, b.rows}, {b.cols, pitch})});
  b = padded.first_cols(b.cols);
  return storage;
}

template <bool IsVector, execution_policy Policy, class Csr, class Product>
void multiply_csr(const Policy& policy, const Csr& a, Product product) {
  using Job = csr_tiles_product<IsVector, Csr, Product>;
  using Sum = typename Job::sum_type;
  // A wide product takes several passes, so that its partial sums stay small.
  constexpr std::int64_t max_carries = 1 << 22;
  constexpr std::int64_t min_pass_cols = 8 * dense_packet_width<typename Product::element_type>;
  const std::int64_t steps = a.entries.bound + a.rows;
  const std::int64_t steps_per_tile = detail::steps_per_csr_tile<IsVector, typename Product::element_type>(
      policy, static_cast<double>(steps) / static_cast<double>(a.rows), product.b.cols);
  const std::int64_t tile_count = ceil_div(steps, steps_per_tile);
  const std::int64_t span_count = tile_count / tiles_per_span;
  const std::int64_t pass_cols = min(product.b.cols, round_up(ceil_div(max_carries, tile_count), min_pass_cols));
  const auto tiles = detail::scratch<csr_tile>(policy, tile_count + 1);
  const auto sums = detail::scratch<Sum>(policy, (2 * tile_count + span_count) * pass_cols);
  const auto aligned = detail::align_rows<IsVector>(policy, product.b);
  const auto rejected = detail::cleared_flag(policy);

  const find_tiles_and_check<Csr> prepare{{a, rejected.data()}, steps_per_tile, tile_count, tiles.data()};
  detail::for_each_index(policy, {prepare.calls()}, prepare);
  for (std::int64_t left = 0; left < product.b.cols; left += pass_cols) {
    const extent cols{left, min(left + pass_cols, product.b.cols)};
    const auto partials = [&](std::int64_t first, std::int64_t rows) {
      return matrix_ref<Sum>{sums.data() + first * pass_cols, rows, cols.size(), pass_cols, 1};
    };
    const Job job{
        a, product, cols, rejected.data(), tiles.data(), partials(0, tile_count), partials(tile_count, tile_count)};
    const matrix_ref<Sum> spans = partials(2 * tile_count, span_count);
    detail::multiply_csr_tiles(policy, job);
    detail::for_each_index(policy, {spans.size()}, add_span_carries<Job>{job, spans});
    detail::for_each_index(policy, {job.heads.size()}, fix_up_row<Job>{job, spans});
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
