#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>
#include <weft/views.hpp>

#include "ranks.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

#ifdef __CUDACC__
using Communicators = ranks_test<weft::gpu_policy>;
using one_policy = weft::gpu_policy;
#else
using Communicators = ranks_test<weft::seq_policy>;
using one_policy = weft::seq_policy;
#endif

struct scrambled {
  WEFT_HOST_DEVICE std::uint64_t operator()(std::int64_t index) const { return (index + 1) * 0x9e3779b97f4a7c15; }
};

struct is_misplaced {
  const std::uint64_t* first;
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t index) const {
    return first[index] != scrambled{}(index) ? 1 : 0;
  }
};

TEST_F(Communicators, CarryAMessageOfOver2To31Bytes) {
  on_every_rank(
      [](const all_ranks& all) {
        constexpr std::int64_t n = (1 << 28) + 1001;
        auto from = weft::make_vector<std::uint64_t>(all, shard_layouts(n, all.ranks())[1], weft::no_init);
        auto to = weft::make_vector<std::uint64_t>(all, shard_layouts(n, all.ranks())[2], weft::no_init);
        weft::tabulate(all, from, scrambled{});
        weft::copy(all, from, to);
        EXPECT_EQ(std::ssize(to.local()), all.rank() + 1 == all.ranks() ? n : 0);
        const auto indices = weft::views::iota(std::ssize(to.local()));
        EXPECT_EQ(weft::transform_reduce(all.local(), indices, is_misplaced{to.local().data()}, 0), 0);
      },
      {2});
}

// They are too long for a rank's report, and for one piece of NCCL's gathering.
TEST_F(Communicators, GatherLongMessages) {
  on_every_rank([](const all_ranks& all) {
    constexpr std::size_t n = 3000;
    const auto values = random_values<std::uint32_t>(n * all.ranks());
    const auto gathered = weft::detail::collective(all, "test").all_gather_ranges([&] {
      return part_of(values, weft::shards::even(std::ssize(values), all.ranks()), all.rank());
    });
    EXPECT_EQ(gathered.to_host(), values);
  });
}

// A communicator of the caller's own, which notes what passes through another.
struct watched_ranks {
  weft::thread_communicator& inner;
  std::size_t max_received = 0;  // in one exchange
  std::size_t from_others = 0;   // in all

  [[nodiscard]] int rank() const { return inner.rank(); }
  [[nodiscard]] int size() const { return inner.size(); }
  void all_gather(std::span<const std::byte> mine, std::byte* all) const { inner.all_gather(mine, all); }

  void exchange(const one_policy& policy, weft::outgoing_messages sends, weft::incoming_messages receives) {
    std::size_t bytes = 0;
    for (const auto message : receives) bytes += message.size();
    max_received = std::max(max_received, bytes);
    from_others += bytes - receives[rank()].size();
    inner.exchange(policy, sends, receives);
  }
};

TEST_F(Communicators, CarryBalancedBucketsWhateverTheKeys) {
  constexpr std::int64_t ranks = 5;
  constexpr std::int64_t shard = 40000;
  for (const distribution& shape : distributions) {
    const auto values = shape.keys<std::uint32_t>(ranks * shard);
    const auto sorted = stably_sorted(values);
    weft::run_on_threads(ranks, [&](weft::thread_communicator& threads) {
      watched_ranks watched{threads};
      const auto all = weft::across(watched, one_policy{});
      auto keys = scattered(all, values, weft::shards::even(ranks * shard, ranks));
      weft::sort(all, keys);
      EXPECT_TRUE(holds_part_of(keys, sorted)) << shape.name;
      EXPECT_LE(watched.max_received, (shard + shard / 8) * sizeof(std::uint32_t)) << shape.name;
      EXPECT_LE(watched.from_others, (shard + shard / 4) * sizeof(std::uint32_t)) << shape.name;
    });
  }
}

// A report would never arrive.
struct broken_link {
  bool is_broken = false;

  [[nodiscard]] static int rank() { return 0; }
  [[nodiscard]] static int size() { return 1; }

  void all_gather(std::span<const std::byte> mine, std::byte* all) const {
    EXPECT_FALSE(is_broken);
    std::ranges::copy(mine, all);
  }

  void exchange(const one_policy& /*policy*/, weft::outgoing_messages /*sends*/, weft::incoming_messages /*receives*/) {
    is_broken = true;
    throw weft::distributed_error("the link is down");
  }
};

TEST_F(Communicators, ALinkThatFailsIsNotUsedAgain) {
  broken_link link;
  const auto all = weft::across(link, one_policy{});
  EXPECT_THROW(weft::to_host(all, weft::make_vector<int>(all, 9)), weft::distributed_error);
}

TEST_F(Communicators, AThreadThatEndsDoesNotLeaveTheOthersWaiting) {
  const auto run = [](bool throws) {
    weft::run_on_threads(3, [&](weft::thread_communicator& ranks) {
      if (ranks.rank() == 1 && throws) throw std::range_error("no input");
      if (ranks.rank() != 1) weft::together(weft::across(ranks, one_policy{}), [] {});
    });
  };
  EXPECT_THROW(run(true), std::range_error);
  EXPECT_THAT([&] { run(false); }, testing::ThrowsMessage<weft::distributed_error>(testing::HasSubstr("rank 1 ended")));
  EXPECT_THAT(error_message_of([] { weft::run_on_threads(0, [](auto&) {}); }), testing::HasSubstr("`ranks` is 0"));
}

#ifdef WEFT_HAS_CUDA_RUNTIME
TEST_F(Communicators, RefuseAGpuThatIsNotThere) {
  EXPECT_THAT(error_message_of([] { weft::run_on_gpus({weft::device_count()}, [](auto&) {}); }),
              testing::HasSubstr("but there are"));
}
#endif

#ifdef WEFT_TEST_MPI
TEST_F(Communicators, RefuseWhatMpiCannotServe) {
  EXPECT_THAT(error_message_of([] { weft::mpi_communicator{MPI_COMM_NULL}; }),
              testing::HasSubstr(chosen_transport == transport::threads ? "MPI_Init" : "is MPI_COMM_NULL"));
}
#endif

#if defined(WEFT_TEST_NCCL) && defined(__CUDACC__)
TEST_F(Communicators, BorrowTheCallersNccl) {
  if (chosen_transport != transport::nccl) GTEST_SKIP() << "NCCL runs only under run_locally";
  weft::mpi_communicator world;
  const weft::nccl_communicator owner(world);
  weft::nccl_communicator borrower(owner.get());
  const auto all = weft::across(borrower, policy());
  EXPECT_EQ(weft::to_host(all, weft::make_vector<int>(all, 5, 3)), std::vector(5, 3));
}
#endif

}  // namespace
}  // namespace weft_test
