// The suffix-array example, beside the same steps on CUB and Thrust. The text is a real file that every machine with
// these benchmarks has: the cuBLAS library.
#include <dlfcn.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "../../examples/suffix_array.hpp"
#include "support/harness.cuh"

namespace weft_bench {
namespace {

array<std::uint8_t> read_cublas() {
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "cublasCreate_v2"), &library) == 0)
    throw std::runtime_error("cannot find the cuBLAS library");
  std::vector<std::uint8_t> bytes(std::filesystem::file_size(library.dli_fname));
  std::ifstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(library.dli_fname, std::ios::binary);
  file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  const array<std::uint8_t> text(std::ssize(bytes));
  weft::copy(weft::gpu, bytes, text);
  return text;
}

// Its memory is allocated beforehand, and its sort ends in whichever buffer is quicker.
class peer_builder {
 public:
  explicit peer_builder(std::int64_t n)
      : n_(n),
        ranks_(n),
        groups_(n),
        suffixes_(2 * n),
        keys_(2 * n),
        scratch_(n * static_cast<std::int64_t>(sizeof(position))) {}

  const position* build(const array<std::uint8_t>& text) const {  // NOLINT(modernize-use-nodiscard)
    const auto& policy = thrust::cuda::par_nosync;
    cub::DoubleBuffer keys(keys_.begin(), keys_.begin() + n_);
    cub::DoubleBuffer suffixes(suffixes_.begin(), suffixes_.begin() + n_);
    thrust::transform(policy, text.begin(), text.end(), ranks_.begin(), first_rank{});
    thrust::sequence(policy, suffixes.Current(), suffixes.Current() + n_);
    for (std::uint64_t reach = 1;; reach *= 2) {
      std::size_t bytes = scratch_.bytes();
      thrust::transform(policy, suffixes.Current(), suffixes.Current() + n_, keys.Current(),
                        pair_of_ranks{ranks_.begin(), static_cast<std::uint64_t>(n_), reach});
      require(cub::DeviceRadixSort::SortPairs(scratch_.begin(), bytes, keys, suffixes, n_));
      thrust::fill_n(policy, groups_.begin(), 1, 1U);
      thrust::transform(policy, keys.Current() + 1, keys.Current() + n_, keys.Current(), groups_.begin() + 1,
                        cuda::std::not_equal_to<>{});
      require(cub::DeviceScan::InclusiveSum(scratch_.begin(), bytes, groups_.begin(), groups_.begin(), n_));
      position last = 0;
      require(cudaMemcpy(&last, groups_.end() - 1, sizeof(last), cudaMemcpyDefault));
      if (last == n_) return suffixes.Current();
      thrust::for_each_n(policy, thrust::counting_iterator<position>(0), n_,
                         take_group_as_rank{suffixes.Current(), groups_.begin(), ranks_.begin()});
    }
  }

 private:
  std::int64_t n_;
  array<position> ranks_;
  array<position> groups_;
  array<position> suffixes_;
  array<std::uint64_t> keys_;
  array<char> scratch_;
};

comparison suffix_array_comparison() {
  const auto text = read_cublas();
  const peer_builder peer(text.size());
  const auto agree = [=] {
    const array<position> ours(text.size());
    const array<position> theirs(text.size());
    weft::copy(weft::gpu, build_suffix_array(weft::gpu, text), ours);
    const position* first = peer.build(text);
    weft::copy(weft::gpu, first, first + text.size(), theirs.begin());
    return nearly_equal(ours, theirs);
  };
  return {[=] { build_suffix_array(weft::gpu, text); }, {[=] { peer.build(text); }}, agree};
}

}  // namespace

void add_suffix_array_case() {
  add_case({"programs/suffix array of the cuBLAS library file", "CUB"}, suffix_array_comparison);
}

}  // namespace weft_bench
