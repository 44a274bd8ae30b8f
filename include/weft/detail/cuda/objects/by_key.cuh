// Scans and reductions by key, of keys or values that are objects. Both are a plain scan whose operator restarts at
// each run.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/objects/totals.cuh>
#include <weft/detail/cuda/scan/compact.cuh>

namespace weft::detail {
namespace device {

template <class T>
struct run_total {
  std::int64_t start;  // of the last run that these items include, or -1 if none starts among them
  T value;
};

template <class T, class Items, class Init, class Equal, class Op>
struct start_runs {
  using accessor_result = run_total<T>;
  Items items;
  Init init;
  mutable Equal equal;
  mutable Op op;

  __device__ run_total<T> operator()(accessor /*accessor*/, std::int64_t i) const {
    T value = device::convert<T>(accessor::read(items.values, i));
    if (i > 0 && accessor::call(equal, accessor::read(items.keys, i - 1), accessor::read(items.keys, i)))
      return {-1, value};
    if constexpr (std::is_same_v<Init, none>) {
      return {i, value};
    } else {
      return {i, device::convert<T>(accessor::call(op, device::convert<T>(init), value))};
    }
  }
};

template <class T, class Op>
struct extend_run {
  mutable Op op;

  __device__ run_total<T> operator()(run_total<T> left, run_total<T> right) const {
    if (right.start >= 0) return right;
    return {left.start, device::convert<T>(device::call(op, left.value, right.value))};
  }
};

// Calls `use(totals)` with the total of each item's run up to and including it.
template <class T, cuda_policy Policy, class Items, class Init, class Equal, class Op, class Use>
auto with_run_totals(const Policy& policy, const Items& items, length n, const Init& init, Equal equal, Op op,
                     const Use& use) {
  const object_array<Policy, run_total<T>> totals(
      policy, detail::transformed(start_runs<T, Items, Init, Equal, Op>{items, init, equal, op}, index_view{0}), n);
  const run_total<T>* const scanned = totals.data();
  if (n.bound > 0)
    detail::scan_lines_in_parts<scan_kind::inclusive, run_total<T>>(policy, one_line(n), scanned, totals.data(), none{},
                                                                    extend_run<T, Op>{op});
  return use(scanned);
}

template <scan_kind Kind, class T, class Out, class Init>
struct write_scanned_run {
  const run_total<T>* totals;
  Out out;
  Init init;

  __device__ void operator()(std::int64_t i) const {
    if constexpr (Kind == scan_kind::inclusive) {
      device::write(out, i, totals[i].value);
    } else {
      totals[i].start == i ? device::write(out, i, device::convert<T>(init))
                           : device::write(out, i, totals[i - 1].value);
    }
  }
};

// Tests for the last item of a run, and writes that run.
template <class T, class Keys, class Out>
struct run_ends {
  const run_total<T>* totals;
  std::int64_t n;
  Keys keys;
  Out out;

  __device__ bool operator()(std::int64_t i) const { return i + 1 == n || totals[i + 1].start == i + 1; }

  __device__ void operator()(std::int64_t rank, std::int64_t i) const {
    accessor::write(out.keys, rank, accessor::read(keys, totals[i].start));
    accessor::write(out.values, rank, totals[i].value);
  }
};

}  // namespace device

template <scan_kind Kind, cuda_policy Policy, class Items, class Out, class Init, class Equal, class Op>
  requires holds_objects<Items>
void scan_by_key(const Policy& policy, const Items& items, const Out& out, length n, const Init& init, Equal equal,
                 Op op) {
  using T = accumulator_t<Init, value_t<decltype(items.values)>, value_t<Out>>;
  device::with_run_totals<T>(policy, items, n, init, equal, op, [&](const device::run_total<T>* totals) {
    detail::for_each_index(policy, n, device::write_scanned_run<Kind, T, Out, Init>{totals, out, init});
  });
}

template <cuda_policy Policy, class Items, class Out, class Equal, class Op, destination Result>
  requires holds_objects<Items>
auto reduce_by_key(const Policy& policy, const Items& items, const Out& out, length n, Equal equal, Op op,
                   const Result& result, const output_room& room = {}) {
  using T = accumulator_t<none, value_t<decltype(items.values)>, value_t<decltype(out.values)>>;
  using Ends = device::run_ends<T, decltype(items.keys), Out>;
  return device::with_run_totals<T>(policy, items, n, none{}, equal, op, [&](const device::run_total<T>* totals) {
    const Ends ends{totals, n.bound, items.keys, out};
    return detail::compact<placement::elsewhere>(policy, columns{index_view{0}}, n, ends,
                                                 columns{callback_view<Ends>{ends}}, none{}, result, room);
  });
}

}  // namespace weft::detail
