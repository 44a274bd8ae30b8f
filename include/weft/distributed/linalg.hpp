// Linear algebra on distributed vectors, and on matrices that are sharded by rows.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/reduce/running_total.hpp>
#include <weft/distributed/transform.hpp>
#include <weft/linalg/level1.hpp>
#include <weft/linalg/level2.hpp>
#include <weft/linalg/level3.hpp>

namespace weft {
namespace detail {

// A distributed container and a scale: the result of `linalg::scaled`.
template <any_shard Local>
struct scaled_shards {
  using value_type = typename Local::value_type;
  const distributed<Local>& whole;
  // A product of int8 may have an int32 output, so its scale must not wrap yet.
  std::conditional_t<std::same_as<value_type, std::int8_t>, std::int32_t, math_t<value_type>> alpha;

  [[nodiscard]] auto local() const { return linalg::scaled(alpha, whole.local()); }
};

template <any_shard Local>
scaled_shards<Local> with_scale(const distributed<Local>& whole) {
  return {whole, math_t<typename Local::value_type>(1)};
}

template <any_shard Local>
scaled_shards<Local> with_scale(const scaled_shards<Local>& scaled) {
  return scaled;
}

template <class X>
concept distributed_operand = requires(const X& x) { detail::with_scale(x); };

template <distributed_operand X>
using shard_t = std::remove_cvref_t<decltype(detail::with_scale(std::declval<X>()).whole.local())>;

template <class X>
concept distributed_vector_operand = distributed_operand<X> && vector_shard<shard_t<X>>;

template <class X>
concept distributed_matrix_operand = distributed_operand<X> && matrix_shard<shard_t<X>>;

// One rank's partial dot product. If it is `Exact`, it is not yet rounded.
template <class Sum, bool Exact>
struct dot_part {
  Sum sum;

  static dot_part of(const execution_policy auto& policy, const auto& products, std::int64_t n, Sum init) {
    return {detail::add_up<false>(policy, products, {n}, init, returned{})};
  }

  void add(const dot_part& other) { sum = static_cast<Sum>(sum + other.sum); }
  [[nodiscard]] Sum total() const { return sum; }
};

template <class Sum>
struct dot_part<Sum, true> {
  using Real = real_t<Sum>;
  std::array<exact_sum<Real>, complex<Sum> ? 2 : 1> sums;

  static dot_part of(const execution_policy auto& policy, const auto& products, std::int64_t n, Sum init) {
    const auto exactly = [&](const auto& items, Real start) {
      return detail::sum_exactly<exact_sum<Real>>(policy, items, {n}, start, returned{});
    };
    if constexpr (complex<Sum>) {
      return {{exactly(detail::transformed(part_of_complex{false}, products), init.re),
               exactly(detail::transformed(part_of_complex{true}, products), init.im)}};
    } else {
      return {{exactly(products, init)}};
    }
  }

  void add(const dot_part& other) {
    for (std::size_t part = 0; part < sums.size(); ++part) sums[part].add(other.sums[part]);
  }

  [[nodiscard]] Sum total() const {
    if constexpr (complex<Sum>) {
      return {sums[0].rounded(), sums[1].rounded()};
    } else {
      return sums[0].rounded();
    }
  }
};

template <execution_policy Policy, class X, class Y, class Init, sum_option... Options>
auto distributed_dot(collective<Policy> call, bool conjugates, const scaled_shards<X>& x, const scaled_shards<Y>& y,
                     const Init& init, const Options&... options) {
  using T = element_t<typename X::value_type>;
  using Sum = total_t<T, Init, Options...>;
  using Part = dot_part<Sum, wants_reproducible<Options...> && !integer<Sum>>;
  const auto operands = detail::call_on<X>(call.policy(), call.call());
  auto parts = call.all_gather([&] {
    const std::int64_t n = std::ssize(call.shard("x", x.whole));
    call.shard("y", y.whole, "x", x.whole.shards());
    call.require_same_result(options...);
    const term<T> left = operands.in("x", x.local()).value.conjugated(conjugates);
    const term<T> right = operands.in("y", y.local()).value;
    const auto products =
        detail::transformed(product_of<Sum, T>{left.read, right.read}, left.matrix.data, right.matrix.data);
    return Part::of(call.policy(), products, n, call.rank() == 0 ? detail::number_as<Sum>(init) : Sum());
  });
  for (int rank = 1; rank < call.ranks(); ++rank) parts[0].add(parts[rank]);
  return detail::answer<dot_result_t<typename X::value_type, Init, Sum>>(
      operands, [&](const auto& result) { return call.deliver(parts[0].total(), result); }, options...);
}

// Checks the shapes of `out = addend + a * b`, for vectors and matrices alike.
template <execution_policy Policy, class A, class B, class E, class Out>
void check_distributed_product(collective<Policy>& call, const distributed<A>& a, named<const distributed<B>&> b,
                               named<const distributed<E>&> addend, named<const distributed<Out>&> out) {
  call.input("a", call.shard("a", a));
  call.input(b.name, call.shard(b.name, b.value));
  call.shard(out.name, out.value, "a", a.shards());
  call.shard(addend.name, addend.value, "a", a.shards());
  if (b.value.rows() != a.cols()) {
    reject({call.call(), b.name}, "has ", b.value.rows(), vector_shard<B> ? " elements" : " rows", ", but `a` has ",
           a.cols(), " columns");
  }
  detail::require_same_width({call.call(), out.name}, out.value, b.name, b.value);
  detail::require_same_width({call.call(), addend.name}, addend.value, b.name, b.value);
  const void* target = &out.value;
  if (target == &a || target == &b.value)
    reject({call.call(), out.name}, "overlaps `", target == &a ? "a" : b.name, "`");
}

// Returns some columns of a local matrix, which is row-major.
template <class T, bool OnDevice>
linalg_view<T, operand_shape::matrix, OnDevice> columns_in(linalg_view<T, operand_shape::matrix, OnDevice> view,
                                                           extent cols) {
  return {detail::as_band(view.matrix.frame().block({0, view.matrix.rows}, cols)), view.read};
}

// Each iteration all-gathers one panel of columns of `b`, which is about as large as a shard. A local GEMM then covers
// all of k at once, so half types are rounded only once.
template <execution_policy Policy, class A, class B, class E, class C, class... Options>
void distributed_product(collective<Policy> call, const scaled_shards<A>& a, const scaled_shards<B>& b,
                         const scaled_shards<E>& e, distributed<C>& c, const Options&... options) {
  using T = typename B::value_type;
  constexpr std::int64_t max_tile_cols = 256;
  const Policy& local = call.policy();
  const std::int64_t width = min(round_up(ceil_div(c.cols(), call.ranks()), max_tile_cols), c.cols());
  scratch_t<T, Policy> mine;
  scratch_t<T, Policy> panel;
  call.step([&] {
    detail::check_distributed_product<Policy, A, B, E, C>(call, a.whole, {"b", b.whole}, {"e", e.whole}, {"c", c});
    mine = detail::scratch<T>(local, b.whole.local().rows() * width);
    panel = detail::scratch<T>(local, b.whole.rows() * width);
  });
  for (std::int64_t first = 0; first < c.cols(); first += width) {
    const extent cols{first, min(first + width, c.cols())};
    const auto matrix_in = [&](const scratch_t<T, Policy>& storage, std::int64_t rows) {
      const matrix_ref<element_t<T>> packed{detail::as_elements(storage.data()), rows, cols.size(), cols.size(), 1};
      return linalg_view<T, operand_shape::matrix, false>{detail::as_band(packed)};
    };
    call.exchange([&](exchange_plan& plan) {
      linalg::copy(local, detail::columns_in(detail::describe(b.whole.local()), cols),
                   matrix_in(mine, b.whole.local().rows()));
      plan.all_gather(mine.data(), b.whole.shards(), panel.data(), cols.size());
    });
    call.step([&] {
      linalg::matrix_product(local, a.local(), linalg::scaled(b.alpha, matrix_in(panel, b.whole.rows())),
                             detail::columns_in(e.local(), cols), detail::columns_in(detail::describe(c.local()), cols),
                             options...);
    });
  }
}

}  // namespace detail

namespace linalg {

/// Returns a lazy operand for `alpha * x`, as an input of the distributed calls. It refers to the container of `x`,
/// which must outlive it. It computes nothing, and does not communicate.
template <detail::initial_number Scale, detail::distributed_operand X>
auto scaled(const Scale& alpha, const X& x) {
  const auto inner = detail::with_scale(x);
  const auto outer = detail::scalar_argument<decltype(inner.alpha)>(alpha).checked({"linalg::scaled", "alpha"});
  return detail::scaled_shards<detail::shard_t<X>>{inner.whole, outer(inner.alpha)};
}

/// Computes `z = x + y`, for distributed vectors or matrices with the same shards and columns. `z` may be `x` or `y`,
/// and the inputs may be `scaled`, so `add(all, scaled(alpha, x), y, y)` is axpy.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes,
/// mismatched shards or ranks that disagree.
template <execution_policy Policy, detail::distributed_operand X, detail::distributed_operand Y, detail::any_shard Z>
void add(const distributed_policy<Policy>& all, const X& x, const Y& y, distributed<Z>& z) {
  detail::collective call(all, "linalg::add");
  const auto left = detail::with_scale(x);
  const auto right = detail::with_scale(y);
  call.step([&] {
    call.shard("z", z);
    call.shard("x", left.whole, "z", z.shards());
    call.shard("y", right.whole, "z", z.shards());
  });
  call.step([&] { linalg::add(all.local(), left.local(), right.local(), z.local()); });
}

/// `dot(all, x, y, init[, reproducible][, into])` returns `init` plus the sum of `x[i] * y[i]` on every rank. The
/// vectors must have the same shards, and may be `scaled`. Only the `init` of rank 0 counts.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_vector_operand X, detail::distributed_vector_operand Y,
          detail::initial_number Init, detail::sum_option... Options>
auto dot(const distributed_policy<Policy>& all, const X& x, const Y& y, const Init& init, Options... options) {
  return detail::distributed_dot<Policy>({all, "linalg::dot"}, false, detail::with_scale(x), detail::with_scale(y),
                                         detail::plain(init), options...);
}

/// `dot(all, x, y[, reproducible][, into])` returns the sum of `x[i] * y[i]` on every rank. The vectors must have the
/// same shards, and may be `scaled`.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_vector_operand X, detail::distributed_vector_operand Y,
          detail::sum_option... Options>
auto dot(const distributed_policy<Policy>& all, const X& x, const Y& y, Options... options) {
  return linalg::dot(all, x, y, detail::sum_t<typename X::value_type>(), options...);
}

/// `dotc(all, x, y, init[, reproducible][, into])` returns `init` plus the sum of `conj(x[i]) * y[i]` on every rank.
/// The vectors must have the same shards, and may be `scaled`. Only the `init` of rank 0 counts.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_vector_operand X, detail::distributed_vector_operand Y,
          detail::initial_number Init, detail::sum_option... Options>
auto dotc(const distributed_policy<Policy>& all, const X& x, const Y& y, const Init& init, Options... options) {
  return detail::distributed_dot<Policy>({all, "linalg::dotc"}, true, detail::with_scale(x), detail::with_scale(y),
                                         detail::plain(init), options...);
}

/// `dotc(all, x, y[, reproducible][, into])` returns the sum of `conj(x[i]) * y[i]` on every rank. The vectors must
/// have the same shards, and may be `scaled`.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_vector_operand X, detail::distributed_vector_operand Y,
          detail::sum_option... Options>
auto dotc(const distributed_policy<Policy>& all, const X& x, const Y& y, Options... options) {
  return linalg::dotc(all, x, y, detail::sum_t<typename X::value_type>(), options...);
}

/// Computes `z = y + a * x`. `y` and `z` must have the shards of `a`'s rows. `x` may have any shards, and every rank
/// gathers all of it. `z` may be `y`, but not `x`. The inputs may be `scaled`.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes,
/// forbidden overlap, mismatched shards or ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_matrix_operand A, detail::distributed_vector_operand X,
          detail::distributed_vector_operand Y, detail::vector_shard Z>
void matrix_vector_product(const distributed_policy<Policy>& all, const A& a, const X& x, const Y& y,
                           distributed<Z>& z) {
  using T = typename X::value_type;
  detail::collective call(all, "linalg::matrix_vector_product");
  const auto matrix = detail::with_scale(a);
  const auto vector = detail::with_scale(x);
  const auto addend = detail::with_scale(y);
  detail::scratch_t<T, Policy> gathered;
  call.exchange([&](detail::exchange_plan& plan) {
    detail::check_distributed_product<Policy, detail::shard_t<A>, detail::shard_t<X>, detail::shard_t<Y>, Z>(
        call, matrix.whole, {"x", vector.whole}, {"y", addend.whole}, {"z", z});
    gathered = detail::scratch<T>(all.local(), vector.whole.size());
    plan.all_gather(vector.whole.local().data(), vector.whole.shards(), gathered.data());
  });
  call.step([&] {
    linalg::matrix_vector_product(all.local(), matrix.local(),
                                  linalg::scaled(vector.alpha, detail::range_over(gathered)), addend.local(),
                                  z.local());
  });
}

/// Computes `z = a * x`. `z` must have the shards of `a`'s rows, and must not be `x`. `x` may have any shards, and
/// every rank gathers all of it. The inputs may be `scaled`.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes,
/// forbidden overlap, mismatched shards or ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_matrix_operand A, detail::distributed_vector_operand X,
          detail::vector_shard Z>
void matrix_vector_product(const distributed_policy<Policy>& all, const A& a, const X& x, distributed<Z>& z) {
  linalg::matrix_vector_product(all, a, x, linalg::scaled(0, z), z);
}

/// Computes `c = e + a * b`. `e` and `c` must have the shards of `a`, and `b` may have any. `c` may be `e`, but not `a`
/// or `b`. The inputs may be `scaled`, and the only option is a `weft::precision`.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes,
/// forbidden overlap, mismatched shards or ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_matrix_operand A, detail::distributed_matrix_operand B,
          detail::distributed_matrix_operand E, detail::matrix_shard C, detail::precision_option... Options>
void matrix_product(const distributed_policy<Policy>& all, const A& a, const B& b, const E& e, distributed<C>& c,
                    Options... options) {
  detail::distributed_product<Policy>({all, "linalg::matrix_product"}, detail::with_scale(a), detail::with_scale(b),
                                      detail::with_scale(e), c, options...);
}

/// Computes `c = a * b`. `c` must have the shards of `a`, and must not be `a` or `b`. `b` may have any shards. The
/// inputs may be `scaled`, and the only option is a `weft::precision`.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes,
/// forbidden overlap, mismatched shards or ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::distributed_matrix_operand A, detail::distributed_matrix_operand B,
          detail::matrix_shard C, detail::precision_option... Options>
void matrix_product(const distributed_policy<Policy>& all, const A& a, const B& b, distributed<C>& c,
                    Options... options) {
  linalg::matrix_product(all, a, b, linalg::scaled(0, c), c, options...);
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
