// SELECT key, SUM(price), COUNT(*), MAX(discount) WHERE discount < 0.08 GROUP BY key ORDER BY SUM(price) DESC LIMIT 100
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <ranges>
#include <utility>
#include <vector>
#include <weft/group.hpp>
#include <weft/random.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

namespace group_by {

inline constexpr std::size_t limit = 100;
inline constexpr double discount_cutoff = 0.08;

struct totals {
  double sum;
  std::int64_t count;
  double max;

  bool operator==(const totals&) const = default;
};

// Fills `top_keys` and `top_totals`, or as much of them as there are groups.
template <class Policy, class Keys, class Column, class TopKeys, class TopTotals>
void run(const Policy& ex, const Keys& keys, const Column& prices, const Column& discounts, TopKeys& top_keys,
         TopTotals& top_totals) {
  namespace views = weft::views;
  using weft::first, weft::into, weft::no_init;
  const std::int64_t n = std::ssize(keys);

  auto group_keys = weft::make_vector<std::int64_t>(ex, n, no_init);
  auto sums = weft::make_vector<double>(ex, n, no_init);
  auto counts = weft::make_vector<std::int64_t>(ex, n, no_init);
  auto maxima = weft::make_vector<double>(ex, n, no_init);
  auto groups = weft::make_scalar<std::int64_t>(ex);
  const auto passes = [] WEFT_HOST_DEVICE(double discount) { return discount < discount_cutoff; };
  const auto greater = [] WEFT_HOST_DEVICE(double a, double b) { return fmax(a, b); };
  weft::group_by(ex, keys, views::zip(prices, views::repeat(1, n), discounts), group_keys,
                 views::zip(sums, counts, maxima), std::plus<>{}, std::plus<>{}, greater,
                 weft::where(discounts, passes), into(groups));

  auto best = weft::make_vector<std::uint32_t>(ex, limit, no_init);
  weft::top_k(ex, first(sums, groups), views::discard(limit), best);
  const auto as_totals = [] WEFT_HOST_DEVICE(const weft::tuple<double, std::int64_t, double>& group) {
    return totals{weft::get<0>(group), weft::get<1>(group), weft::get<2>(group)};
  };
  weft::gather(ex, first(best, groups),
               views::zip(group_keys, views::transform(views::zip(sums, counts, maxima), as_totals)),
               views::zip(top_keys, top_totals));
}

enum class spread : std::uint8_t { uniform, zipf };

// Prices are whole cents, so their sums are exact in any order. With `zipf`, key k has about the weight 1 / (k + 1).
template <class Policy, class Keys, class Column>
void fill_table(const Policy& ex, std::int64_t groups, spread how, Keys& keys, Column& prices, Column& discounts) {
  const std::int64_t n = std::ssize(keys);
  const auto size = static_cast<double>(groups);
  weft::transform(ex, weft::views::uniform<double>(n, weft::seed{2, 0}), keys, [=] WEFT_HOST_DEVICE(double u) {
    return static_cast<std::int64_t>(how == spread::zipf ? pow(size + 1, u) - 1 : size * u);
  });
  weft::copy(ex, weft::views::uniform(n, weft::seed{2, 1}, 1, 1'000'000), prices);
  weft::copy(ex, weft::views::uniform(n, weft::seed{2, 2}, 0.0, 0.1), discounts);
}

inline std::vector<std::pair<std::int64_t, totals>> serially(const std::vector<std::int64_t>& keys,
                                                             const std::vector<double>& prices,
                                                             const std::vector<double>& discounts) {
  std::map<std::int64_t, totals> groups;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (discounts[i] >= discount_cutoff) continue;
    totals& group = groups[keys[i]];
    group = {group.sum + prices[i], group.count + 1, std::max(group.max, discounts[i])};
  }
  std::vector<std::pair<std::int64_t, totals>> top(groups.begin(), groups.end());
  std::ranges::stable_sort(top, std::greater<>{}, [](const auto& group) { return group.second.sum; });
  top.resize(limit);
  return top;
}

// `launch(work)` must see to it that `work(ex)` runs.
template <class Policy, class Launch>
bool is_right(const Policy& ex, std::size_t rows, std::int64_t groups, spread how, Launch launch) {
  auto keys = weft::make_vector<std::int64_t>(ex, rows);
  auto prices = weft::make_vector<double>(ex, rows);
  auto discounts = weft::make_vector<double>(ex, rows);
  auto top_keys = weft::make_vector<std::int64_t>(ex, limit);
  auto top_totals = weft::make_vector<totals>(ex, limit);
  fill_table(ex, groups, how, keys, prices, discounts);
  launch([&](const Policy& on) { run(on, keys, prices, discounts, top_keys, top_totals); });

  const auto expected = serially(keys.to_host(), prices.to_host(), discounts.to_host());
  return std::ranges::equal(top_keys.to_host(), expected | std::views::keys) &&
         std::ranges::equal(top_totals.to_host(), expected | std::views::values);
}

}  // namespace group_by
