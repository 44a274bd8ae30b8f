// PyTorch's tensors under a host policy, which needs only its CPU build.
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>

#include <iostream>
#include <string>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/torch.hpp>

namespace {

using weft::pytorch::as_mdspan;
using weft::pytorch::as_range;

template <class Call>
bool is_refused(const std::string& expected, Call call) {
  std::string message = "(not refused)";
  try {
    call();
  } catch (const std::invalid_argument& error) {
    message = error.what();
  }
  std::cout << message << '\n';
  return message.find(expected) != std::string::npos;
}

bool gives_pytorchs_answers() {
  const at::Tensor x = at::arange(60, at::kFloat).view({3, 4, 5}).permute({2, 0, 1}).slice(0, 1, 5, 2);
  const at::Tensor sums = at::empty(x.sizes());
  weft::inclusive_scan(weft::seq, as_mdspan<const float, 3>(weft::seq, x), as_range<float>(weft::seq, sums),
                       weft::axis{1});
  const at::Tensor halves = at::ones({1000}, at::kBFloat16);
  return sums.equal(x.cumsum(1)) && weft::reduce(weft::seq, as_range<const c10::BFloat16>(weft::seq, halves)) == 1000;
}

bool refuses_unsuitable_tensors() {
  const at::Tensor x = at::ones({2, 3});
  return is_refused("`x` holds Float, but must hold Double", [&] { as_range<double>(weft::seq, x, "x"); }) &&
         is_refused("is on meta, but the call runs on cpu", [&] { as_range<float>(weft::seq, x.to(at::kMeta)); }) &&
         is_refused("is not contiguous", [&] { as_range<float>(weft::seq, x.t()); }) &&
         is_refused("has 2 dimensions, but must have 3", [&] { as_mdspan<float, 3>(weft::seq, x); }) &&
         is_refused("is not a strided tensor", [&] { as_range<float>(weft::seq, x.to_sparse()); }) &&
         is_refused("negated view", [&] { as_range<float>(weft::seq, x._neg_view()); }) &&
         is_refused("is undefined", [&] { as_range<float>(weft::seq, at::Tensor()); });
}

}  // namespace

int main() try { return gives_pytorchs_answers() && refuses_unsuitable_tensors() ? 0 : 1; } catch (...) {
  return 1;
}
