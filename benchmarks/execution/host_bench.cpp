// The OpenMP and TBB policies, beside Thrust on the same back ends.
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP

#include <thrust/copy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system/omp/execution_policy.h>
#include <thrust/system/tbb/execution_policy.h>

#include <memory>
#include <weft/compact.hpp>
#include <weft/omp.hpp>
#include <weft/random.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>
#include <weft/tbb.hpp>
#include <weft/transform.hpp>

#include "support/cases.hpp"

namespace weft_bench {
namespace {

using numbers = std::vector<std::uint32_t>;
constexpr std::int64_t host_items = 1 << 26;

// `ours(in, out)` and `peer(in, out)` share their arrays. If `in_place`, the output starts as the input.
template <class Ours, class Peer>
void add_host_case(const std::string& name, Ours ours, Peer peer, bool in_place = false) {
  add_case({"host/" + name, "Thrust", clock::wall}, [=] {
    const auto in = std::make_shared<numbers>(host_items);
    const auto out = std::make_shared<numbers>(host_items);
    weft::copy(weft::par_omp, weft::views::uniform<std::uint32_t>(host_items, weft::seed{1}), *in);
    comparison calls{[=] { ours(*in, *out); }, {[=] { peer(*in, *out); }}, {}};
    if (in_place) calls.reset = [=] { *out = *in; };
    calls.agree = [=] {
      *out = *in;
      peer(*in, *out);
      const numbers expected = std::exchange(*out, *in);
      ours(*in, *out);
      return *out == expected;
    };
    return calls;
  });
}

template <class Policy, class ThrustPolicy>
void add_cases_for(const std::string& name, Policy policy, ThrustPolicy theirs) {
  const auto is_odd = [](std::uint32_t item) { return item % 2 == 1; };
  add_host_case(
      "reduce, " + name, [=](const numbers& in, numbers& out) { out[0] = weft::reduce(policy, in); },
      [=](const numbers& in, numbers& out) { out[0] = thrust::reduce(theirs, in.begin(), in.end()); });
  add_host_case(
      "scan, " + name, [=](const numbers& in, numbers& out) { weft::inclusive_scan(policy, in, out); },
      [=](const numbers& in, numbers& out) { thrust::inclusive_scan(theirs, in.begin(), in.end(), out.begin()); });
  add_host_case(
      "copy_if, " + name, [=](const numbers& in, numbers& out) { weft::copy_if(policy, in, out, is_odd); },
      [=](const numbers& in, numbers& out) { thrust::copy_if(theirs, in.begin(), in.end(), out.begin(), is_odd); });
  add_host_case(
      "sort, " + name, [=](const numbers& /*in*/, numbers& keys) { weft::sort(policy, keys); },
      [=](const numbers& /*in*/, numbers& keys) { thrust::sort(theirs, keys.begin(), keys.end()); }, true);
}

}  // namespace

void add_host_cases() {
  add_cases_for("OpenMP", weft::par_omp, thrust::omp::par);
  add_cases_for("TBB", weft::par_tbb, thrust::tbb::par);
}

}  // namespace weft_bench
