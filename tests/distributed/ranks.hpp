// Runs a test's body on every rank of the communicator that the program was started for.
#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>
#include <weft/distributed.hpp>
#include <weft/threads.hpp>

#include "support/fixture.hpp"

#ifdef WEFT_TEST_MPI
#include <weft/mpi.hpp>
#endif
#ifdef WEFT_TEST_NCCL
#include <weft/nccl.hpp>
#endif

namespace weft_test {

enum class transport : std::uint8_t { threads, mpi, nccl };
inline transport chosen_transport = transport::threads;

// Calls `use` with a policy that no other rank has.
template <class Policy, class Use>
void with_own_policy(const Use& use) {
  if constexpr (weft::detail::host_policy<Policy>) {
    use(Policy{});
  } else {
#ifdef WEFT_HAS_CUDA_RUNTIME
    const weft::stream stream;
    use(Policy{}.on(stream));
#endif
  }
}

template <class Policy>
class ranks_test : public policy_test<Policy> {
 protected:
  using all_ranks = weft::distributed_policy<Policy>;

  // A body must not return early on some ranks only, so it uses EXPECT and never ASSERT.
  static void on_every_rank(const std::function<void(const all_ranks&)>& body,
                            const std::vector<int>& thread_counts = {1, 2, 3, 5}) {
    const auto run = [&](auto& ranks) {
      SCOPED_TRACE(testing::Message() << "rank " << ranks.rank() << " of " << ranks.size());
      with_own_policy<Policy>([&](const Policy& local) { body(weft::across(ranks, local)); });
    };
#ifdef WEFT_TEST_MPI
    if (chosen_transport != transport::threads) {
      weft::mpi_communicator world;
#ifdef WEFT_TEST_NCCL
      if constexpr (weft::detail::cuda_policy<Policy>) {
        if (chosen_transport == transport::nccl) {
          static weft::nccl_communicator& nccl = *new weft::nccl_communicator(world);  // slow to start
          return run(nccl);
        }
      }
#endif
      return run(world);
    }
#endif
    for (const int count : thread_counts) {
      if constexpr (weft::detail::host_policy<Policy>) {
        weft::run_on_threads(count, run);
      } else {
#ifdef WEFT_HAS_CUDA_RUNTIME
        std::vector<int> devices(count);
        for (int rank = 0; rank < count; ++rank) devices[rank] = rank % weft::device_count();
        weft::run_on_gpus(devices, run);
#endif
      }
    }
  }
};

// Even, all on the first rank, all on the last, and uneven with gaps.
inline std::vector<weft::shards> shard_layouts(std::int64_t n, int ranks) {
  std::vector<std::int64_t> first(ranks);
  std::vector<std::int64_t> last(ranks);
  std::vector<std::int64_t> uneven(ranks);
  first.front() = last.back() = n;
  std::int64_t left = n;
  for (int rank = ranks - 1; rank > 0; --rank) left -= uneven[rank] = rank % 3 == 2 ? 0 : left / (rank == 1 ? 50 : 3);
  uneven.front() = left;
  return {weft::shards::even(n, ranks), weft::shards(first), weft::shards(last), weft::shards(uneven)};
}

// This rank's part of `whole`, whose items have `width` elements each.
template <class T>
std::vector<T> part_of(const std::vector<T>& whole, const weft::shards& cut, int rank, std::int64_t width = 1) {
  return {whole.begin() + cut.offset(rank) * width, whole.begin() + cut.offset(rank + 1) * width};
}

template <class Policy, class T>
auto scattered(const weft::distributed_policy<Policy>& all, const std::vector<T>& whole, const weft::shards& cut) {
  return weft::from_shards(all, part_of(whole, cut, all.rank()));
}

template <class Policy, class T>
auto scattered(const weft::distributed_policy<Policy>& all, const std::vector<T>& whole, const weft::shards& rows,
               std::int64_t cols) {
  return weft::from_shards(all,
                           weft::host_matrix<T>(rows.size(all.rank()), cols, part_of(whole, rows, all.rank(), cols)));
}

template <class Local, class T>
testing::AssertionResult holds_part_of(const weft::distributed<Local>& actual, const std::vector<T>& whole) {
  return same_bits(actual.local().to_host(), part_of(whole, actual.shards(), actual.rank(), actual.cols()));
}

}  // namespace weft_test

#define WEFT_SUITE_ON_EVERY_RANK(name)                   \
  template <class Policy>                                \
  using name = weft_test::ranks_test<Policy>; /*NOLINT*/ \
  TYPED_TEST_SUITE(name, weft_test::policies, )
