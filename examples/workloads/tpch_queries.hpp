// Queries in the shape of TPC-H's first and third, on generated tables. Money is in cents and rates are in percent, so
// every sum is exact.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>
#include <weft/compact.hpp>
#include <weft/group.hpp>
#include <weft/join.hpp>
#include <weft/random.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

namespace tpch_queries {

namespace views = weft::views;
using std::int64_t;

inline constexpr int days = 2526;
inline constexpr int last_reported_day = days - 90;
inline constexpr int today = 1170;
inline constexpr int wanted_segment = 1;
inline constexpr std::size_t statuses = 6;  // three return flags, and two line statuses
inline constexpr std::size_t limit = 10;

template <class Policy, class T>
using column = decltype(weft::make_vector<T>(std::declval<Policy>(), 0));

template <class Policy>
struct tables {
  column<Policy, int64_t> c_custkey;
  column<Policy, int> c_mktsegment;
  column<Policy, int64_t> o_orderkey, o_custkey;
  column<Policy, int> o_orderdate;
  column<Policy, int64_t> l_orderkey;
  column<Policy, int> l_quantity, l_extendedprice, l_discount, l_tax, l_shipdate;
  column<Policy, std::uint8_t> l_returnflag, l_linestatus;
};

template <class Policy>
struct answers {
  explicit answers(const Policy& ex)
      : flags(weft::make_vector<std::uint8_t>(ex, statuses)),
        line_statuses(flags),
        quantities(weft::make_vector<int64_t>(ex, statuses)),
        revenues(quantities),
        charges(quantities),
        counts(quantities),
        top_orders(weft::make_vector<int64_t>(ex, limit)),
        top_revenues(top_orders),
        top_dates(weft::make_vector<int>(ex, limit)) {}

  column<Policy, std::uint8_t> flags, line_statuses;
  column<Policy, int64_t> quantities, revenues, charges, counts;
  column<Policy, int64_t> top_orders, top_revenues;
  column<Policy, int> top_dates;
};

struct discounted {
  WEFT_HOST_DEVICE int64_t operator()(const weft::tuple<int, int>& item) const {
    return int64_t{weft::get<0>(item)} * (100 - weft::get<1>(item));
  }
};

struct taxed {
  WEFT_HOST_DEVICE int64_t operator()(const weft::tuple<int64_t, int>& item) const {
    return weft::get<0>(item) * (100 + weft::get<1>(item));
  }
};

// SELECT l_returnflag, l_linestatus, SUM(l_quantity), SUM(revenue), SUM(charge), COUNT(*) FROM lineitem
// WHERE l_shipdate <= last_reported_day GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus
template <class Policy>
void pricing_summary(const Policy& ex, const tables<Policy>& t, answers<Policy>& out) {
  const auto revenue = views::transform(views::zip(t.l_extendedprice, t.l_discount), discounted{});
  const auto charge = views::transform(views::zip(revenue, t.l_tax), taxed{});
  const auto is_reported = [] WEFT_HOST_DEVICE(int day) { return day <= last_reported_day; };
  auto groups = weft::make_scalar<int64_t>(ex);
  weft::group_by(ex, views::zip(t.l_returnflag, t.l_linestatus),
                 views::zip(t.l_quantity, revenue, charge, views::repeat(1, std::ssize(t.l_tax))),
                 views::zip(out.flags, out.line_statuses),
                 views::zip(out.quantities, out.revenues, out.charges, out.counts),
                 weft::where(t.l_shipdate, is_reported), weft::into(groups));
}

// SELECT l_orderkey, o_orderdate, SUM(revenue) FROM customer JOIN orders JOIN lineitem
// WHERE c_mktsegment = wanted_segment AND o_orderdate < today AND l_shipdate > today
// GROUP BY l_orderkey, o_orderdate ORDER BY SUM(revenue) DESC LIMIT 10
template <class Policy>
void shipping_priority(const Policy& ex, const tables<Policy>& t, answers<Policy>& out) {
  using weft::first, weft::into, weft::make_scalar, weft::make_vector, weft::no_init;
  const std::size_t orders = t.o_orderkey.size();
  const std::size_t items = t.l_orderkey.size();

  auto customers = make_vector<int64_t>(ex, t.c_custkey.size(), no_init);
  auto customer_count = make_scalar<int64_t>(ex);
  const auto is_wanted = [] WEFT_HOST_DEVICE(int segment) { return segment == wanted_segment; };
  weft::copy_if(ex, t.c_custkey, t.c_mktsegment, customers, is_wanted, into(customer_count));
  auto has_customer = make_vector<bool>(ex, orders, no_init);
  weft::is_in(ex, t.o_custkey, first(customers, customer_count), has_customer);

  auto order_keys = make_vector<int64_t>(ex, orders, no_init);
  auto dates = make_vector<int>(ex, orders, no_init);
  auto order_count = make_scalar<int64_t>(ex);
  const auto is_placed = [] WEFT_HOST_DEVICE(const weft::tuple<bool, int>& order) {
    return weft::get<0>(order) && weft::get<1>(order) < today;
  };
  weft::copy_if(ex, views::zip(t.o_orderkey, t.o_orderdate), views::zip(has_customer, t.o_orderdate),
                views::zip(order_keys, dates), is_placed, into(order_count));

  auto item_orders = make_vector<int64_t>(ex, items, no_init);
  auto revenues = make_vector<int64_t>(ex, items, no_init);
  auto item_count = make_scalar<int64_t>(ex);
  const auto revenue = views::transform(views::zip(t.l_extendedprice, t.l_discount), discounted{});
  const auto is_unshipped = [] WEFT_HOST_DEVICE(int day) { return day > today; };
  weft::copy_if(ex, views::zip(t.l_orderkey, revenue), t.l_shipdate, views::zip(item_orders, revenues), is_unshipped,
                into(item_count));

  // An item has one order, so there are no more pairs than items.
  auto item_rows = make_vector<int>(ex, items, no_init);
  auto order_rows = make_vector<int>(ex, items, no_init);
  auto pairs = make_scalar<int64_t>(ex);
  weft::join(ex, first(item_orders, item_count), first(order_keys, order_count), item_rows, order_rows, into(pairs));

  // An order's row stands for its key and its date.
  auto open_orders = make_vector<int>(ex, orders, no_init);
  auto sums = make_vector<int64_t>(ex, orders, no_init);
  auto groups = make_scalar<int64_t>(ex);
  weft::group_by(ex, first(order_rows, pairs), views::gather(revenues, first(item_rows, pairs)), open_orders, sums,
                 into(groups));

  auto best = make_vector<int>(ex, limit, no_init);
  weft::top_k(ex, first(sums, groups), out.top_revenues, best);
  weft::gather(ex, views::gather(open_orders, first(best, groups)), views::zip(order_keys, dates),
               views::zip(out.top_orders, out.top_dates));
}

// As in TPC-H, there are ten orders for each customer, and four items for each order. An item ships within 121 days.
template <class Policy>
tables<Policy> generate(const Policy& ex, int64_t customers) {
  const int64_t orders = 10 * customers;
  const int64_t items = 4 * orders;
  std::uint64_t stream = 0;
  const auto stored = [&]<class T>(T /*type*/, const auto& view) {
    auto made = weft::make_vector<T>(ex, view.size(), weft::no_init);
    weft::copy(ex, view, made);
    return made;
  };
  const auto drawn = [&]<class T>(int64_t n, T low, int64_t end) {
    return stored(low, views::uniform(n, weft::seed{3, stream++}, int64_t{low}, end));
  };
  tables<Policy> t;
  t.c_custkey = stored(int64_t{}, views::iota(customers));
  t.c_mktsegment = drawn(customers, 0, 5);
  t.o_orderkey = stored(int64_t{}, views::stride(views::iota(4 * orders), 4));
  t.o_custkey = drawn(orders, int64_t{0}, customers);
  t.o_orderdate = drawn(orders, 0, days - 121);
  const auto order_of_item = drawn(items, int64_t{0}, orders);
  t.l_orderkey = stored(int64_t{}, views::gather(t.o_orderkey, order_of_item));
  t.l_quantity = drawn(items, 1, 51);
  t.l_extendedprice = drawn(items, 90'000, 10'000'000);
  t.l_discount = drawn(items, 0, 11);
  t.l_tax = drawn(items, 0, 9);
  t.l_shipdate = drawn(items, 1, 122);
  weft::transform(ex, views::gather(t.o_orderdate, order_of_item), t.l_shipdate, t.l_shipdate, std::plus<>{});
  t.l_returnflag = drawn(items, std::uint8_t{0}, 3);
  t.l_linestatus = drawn(items, std::uint8_t{0}, 2);
  return t;
}

template <class Policy>
bool has_right_summary(const tables<Policy>& t, const answers<Policy>& found) {
  using summary = std::map<std::pair<int, int>, std::array<int64_t, 4>>;
  const auto flag = t.l_returnflag.to_host();
  const auto status = t.l_linestatus.to_host();
  const auto [quantity, price, discount, tax, shipped] =
      std::array{t.l_quantity.to_host(), t.l_extendedprice.to_host(), t.l_discount.to_host(), t.l_tax.to_host(),
                 t.l_shipdate.to_host()};
  summary expected;
  for (std::size_t i = 0; i < flag.size(); ++i) {
    if (shipped[i] > last_reported_day) continue;
    const int64_t revenue = int64_t{price[i]} * (100 - discount[i]);
    auto& sums = expected[{flag[i], status[i]}];
    sums = {sums[0] + quantity[i], sums[1] + revenue, sums[2] + revenue * (100 + tax[i]), sums[3] + 1};
  }
  std::vector<summary::value_type> rows;
  rows.reserve(statuses);
  for (std::size_t i = 0; i < statuses; ++i)
    rows.push_back({{found.flags[i], found.line_statuses[i]},
                    {found.quantities[i], found.revenues[i], found.charges[i], found.counts[i]}});
  return std::ranges::equal(rows, expected);
}

template <class Policy>
bool has_right_priorities(const tables<Policy>& t, const answers<Policy>& found) {
  const auto [customer, order, buyer, order_of_item] =
      std::array{t.c_custkey.to_host(), t.o_orderkey.to_host(), t.o_custkey.to_host(), t.l_orderkey.to_host()};
  const auto [segment, date, price, discount, shipped] =
      std::array{t.c_mktsegment.to_host(), t.o_orderdate.to_host(), t.l_extendedprice.to_host(), t.l_discount.to_host(),
                 t.l_shipdate.to_host()};
  std::set<int64_t> wanted;
  for (std::size_t i = 0; i < customer.size(); ++i) {
    if (segment[i] == wanted_segment) wanted.insert(customer[i]);
  }
  std::map<int64_t, int> dates;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (date[i] < today && wanted.contains(buyer[i])) dates[order[i]] = date[i];
  }
  std::map<int64_t, int64_t> revenues;
  for (std::size_t i = 0; i < order_of_item.size(); ++i) {
    if (shipped[i] > today && dates.contains(order_of_item[i]))
      revenues[order_of_item[i]] += int64_t{price[i]} * (100 - discount[i]);
  }
  std::vector<std::pair<int64_t, int64_t>> top(revenues.begin(), revenues.end());
  std::ranges::stable_sort(top, std::greater<>{}, &std::pair<int64_t, int64_t>::second);
  bool is_right = top.size() >= limit;
  for (std::size_t i = 0; i < limit && is_right; ++i)
    is_right = found.top_orders[i] == top[i].first && found.top_revenues[i] == top[i].second &&
               found.top_dates[i] == dates[top[i].first];
  return is_right;
}

// `launch(work)` must see to it that `work(ex)` runs.
template <class Policy, class Launch>
bool is_right(const Policy& ex, int64_t customers, Launch launch) {
  const tables<Policy> t = tpch_queries::generate(ex, customers);
  answers<Policy> found(ex);
  launch([&](const Policy& on) {
    pricing_summary(on, t, found);
    shipping_priority(on, t, found);
  });
  return has_right_summary(t, found) && has_right_priorities(t, found);
}

}  // namespace tpch_queries
