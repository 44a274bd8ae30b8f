// A hash map in a graph, and beside a policy for other memory.
#include <weft/graph.hpp>
#include <weft/hash_map.hpp>
#include <weft/transform.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using HashMapOnGpu = policy_test<weft::gpu_policy>;

TEST_F(HashMapOnGpu, AGraphInsertsUpToTheRoomReserved) {
  constexpr std::size_t n = 5000;
  auto keys = weft::make_vector<std::uint64_t>(policy(), n);
  auto added = weft::make_scalar<std::int64_t>(policy());
  weft::hash_map<std::uint64_t, std::uint64_t> map(policy(), 2 * n);
  const weft::graph insert(policy(),
                           [&](const weft::gpu_policy& ex) { map.insert(ex, keys, keys, weft::into(added)); });
  std::uint64_t next = 0;
  const auto insert_more = [&] {
    weft::sequence(policy(), keys, std::exchange(next, next + n));
    insert.replay(policy());
    policy().synchronize();
  };
  insert_more();
  insert_more();
  EXPECT_EQ(map.size(), 2 * n);
  EXPECT_THAT(error_message_of([&] {
                for (int again = 0; again < 9; ++again) insert_more();
              }),
              testing::HasSubstr("cannot grow in a graph"));
  EXPECT_EQ(map.size(), next - n);
  weft::sequence(policy(), keys);
  auto found = poisoned<std::uint64_t>(n);
  map.find(policy(), keys, found);
  EXPECT_EQ(found.to_host(), keys.to_host());
}

TEST_F(HashMapOnGpu, RefusesAPolicyForOtherMemory) {
  weft::hash_map<std::uint64_t, std::uint64_t> on_gpu(policy());
  weft::hash_map<std::uint64_t, std::uint64_t> on_host(weft::seq);
  EXPECT_THAT(error_message_of([&] { on_gpu.clear(weft::seq); }), testing::HasSubstr("the map lies in GPU memory"));
  EXPECT_THAT(error_message_of([&] { on_host.clear(policy()); }), testing::HasSubstr("the map lies in host memory"));
}

}  // namespace
}  // namespace weft_test
