// The k nearest points to each query, exactly, by brute force: |q - p|² = |q|² + |p|² - 2 q·p.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>
#include <weft/blas.hpp>
#include <weft/matrix.hpp>
#include <weft/random.hpp>
#include <weft/reduce.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

namespace nearest_neighbours {

inline constexpr std::int64_t dimensions = 128;

struct square {
  WEFT_HOST_DEVICE float operator()(float x) const { return x * x; }
};

template <class Policy, class Matrix>
auto squared_norms(const Policy& ex, const Matrix& rows) {
  auto norms = weft::make_vector<float>(ex, rows.rows(), weft::no_init);
  weft::segmented_reduce(ex, weft::views::transform(rows, square{}), weft::views::even_offsets(rows.rows(), dimensions),
                         norms);
  return norms;
}

// Row q of `distances` and `nearest` gets query q's neighbours, nearest first. Points are taken in `tiles` equal parts,
// each of at least k, to bound the memory that their distances need.
template <class Policy, class Matrix, class Indices>
void run(const Policy& ex, const Matrix& points, const Matrix& queries, std::int64_t tiles, Matrix& distances,
         Indices& nearest) {
  namespace views = weft::views;
  using weft::blas::op;
  const std::int64_t m = queries.rows();
  const std::int64_t k = nearest.cols();
  const auto point_norms = squared_norms(ex, points);
  const auto query_norms = squared_norms(ex, queries);

  // Row q has k candidates from each tile.
  auto candidates = weft::make_vector<float>(ex, m * tiles * k, weft::no_init);
  auto their_points = weft::make_vector<int>(ex, m * tiles * k, weft::no_init);
  auto all = weft::make_vector<float>(ex, m * (points.rows() / tiles + 1), weft::no_init);
  for (std::int64_t tile = 0; tile < tiles; ++tile) {
    const std::int64_t first = points.rows() * tile / tiles;
    const std::int64_t n = points.rows() * (tile + 1) / tiles - first;
    const float* of_query = query_norms.data();
    const float* of_point = point_norms.data() + first;
    const auto add_norms = [=]
        WEFT_HOST_DEVICE(std::int64_t q, std::int64_t p, float v) { return v + of_query[q] + of_point[p]; };
    weft::blas::gemm(ex, weft::layout::row_major, op::none, op::trans, m, n, dimensions, -2, queries.data(), dimensions,
                     points.data() + first * dimensions, dimensions, 0, all.data(), n, weft::precision::split,
                     weft::linalg::epilogue{add_norms});

    const auto slot = [=] WEFT_HOST_DEVICE(std::int64_t i) { return (i / k * tiles + tile) * k + i % k; };
    const auto from_start = [=] WEFT_HOST_DEVICE(std::int64_t p) { return first + p; };
    const auto slots = views::transform(views::iota(m * k), slot);
    weft::segmented_top_k(ex, all, views::even_offsets(m, n), k, views::gather(candidates, slots),
                          views::transform_output(views::gather(their_points, slots), from_start), std::greater<>{});
  }

  weft::segmented_top_k(ex, candidates, views::even_offsets(m, tiles * k), k, distances, nearest, std::greater<>{});
  const int* point_in = their_points.data();
  weft::transform(ex, views::iota(m * k), nearest, nearest,
                  [=] WEFT_HOST_DEVICE(std::int64_t i, int place) { return point_in[i / k * tiles * k + place]; });
}

template <class Policy>
auto random_points(const Policy& ex, std::int64_t count, std::uint64_t stream) {
  auto points = weft::make_matrix<float>(ex, count, dimensions, weft::no_init);
  weft::copy(ex, weft::views::normal(count * dimensions, weft::seed{4, stream}), points);
  return points;
}

inline std::vector<double> distances_serially(std::span<const float> points, std::span<const float> query) {
  std::vector<double> distances(points.size() / dimensions);
  const auto square_apart = [](double a, double b) { return (a - b) * (a - b); };
  for (std::size_t i = 0; i < distances.size(); ++i) {
    distances[i] =
        std::transform_reduce(query.begin(), query.end(), &points[i * dimensions], 0.0, std::plus<>{}, square_apart);
  }
  return distances;
}

// `launch(work)` must see to it that `work(ex)` runs. Points that are as near as a float can tell may trade places.
template <class Policy, class Launch>
bool is_right(const Policy& ex, std::int64_t point_count, std::int64_t query_count, std::int64_t k, Launch launch) {
  const auto points = random_points(ex, point_count, 0);
  const auto queries = random_points(ex, query_count, 1);
  auto distances = weft::make_matrix<float>(ex, query_count, k);
  auto nearest = weft::make_matrix<int>(ex, query_count, k);
  launch([&](const Policy& on) { run(on, points, queries, 3, distances, nearest); });

  const std::vector<float> p = points.to_host();
  const std::vector<float> q = queries.to_host();
  const std::vector<float> found = distances.to_host();
  const std::vector<int> which = nearest.to_host();
  bool right = true;
  for (std::int64_t row = 0; row < query_count; ++row) {
    const std::vector<double> exact = distances_serially(p, std::span(q).subspan(row * dimensions, dimensions));
    std::vector<double> least(k);
    std::ranges::partial_sort_copy(exact, least);
    for (std::int64_t i = row * k; i < (row + 1) * k; ++i)
      right = right && std::abs(found[i] - least[i % k]) < 1e-3 && std::abs(exact.at(which[i]) - least[i % k]) < 1e-3;
  }
  return right;
}

}  // namespace nearest_neighbours
