// What one rank sends to each peer, and receives from each, in one exchange.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>
#include <weft/distributed/communicator.hpp>
#include <weft/distributed/shards.hpp>

namespace weft::detail {

class exchange_plan {
 public:
  exchange_plan(int rank, int ranks) : rank_(rank), sends_(ranks), receives_(ranks) {}

  [[nodiscard]] outgoing_messages sends() const { return sends_; }
  [[nodiscard]] incoming_messages receives() const { return receives_; }

  void clear() {
    std::ranges::fill(sends_, std::span<const std::byte>());
    std::ranges::fill(receives_, std::span<std::byte>());
  }

  template <class T>
  void send(int peer, const T* array, extent items) {
    if (items.size() > 0) sends_[peer] = std::as_bytes(std::span(array + items.begin, items.size()));
  }

  template <class T>
  void receive(int peer, T* array, extent items) {
    if (items.size() > 0) receives_[peer] = std::as_writable_bytes(std::span(array + items.begin, items.size()));
  }

  // Shard r of `in` goes to rank r, and shard r of `out` comes from rank r.
  template <class T>
  void all_to_all(const T* in, const shards& in_sharding, T* out, const shards& out_sharding) {
    for (int peer = 0; peer < in_sharding.ranks(); ++peer) {
      send(peer, in, extent_of_shard(in_sharding, peer));
      receive(peer, out, extent_of_shard(out_sharding, peer));
    }
  }

  // Every rank receives every shard. Shards count items of `width` elements each.
  template <class T>
  void all_gather(const T* mine, const shards& sharding, T* all, std::int64_t width = 1) {
    for (int peer = 0; peer < sharding.ranks(); ++peer) {
      send(peer, mine, {0, sharding.size(rank_) * width});
      receive(peer, all, {sharding.offset(peer) * width, sharding.offset(peer + 1) * width});
    }
  }

  // Moves the items from the sharding `from` to the sharding `to`, in the same global order.
  template <class T>
  void redistribute(const T* in, const shards& from, T* out, const shards& to, std::int64_t width = 1) {
    const auto local = [&](const shards& mine, const shards& theirs, int peer) {
      const extent both = extent_of_shard(mine, rank_).within(extent_of_shard(theirs, peer));
      return extent{(both.begin - mine.offset(rank_)) * width, (both.end - mine.offset(rank_)) * width};
    };
    for (int peer = 0; peer < from.ranks(); ++peer) {
      send(peer, in, local(from, to, peer));
      receive(peer, out, local(to, from, peer));
    }
  }

 private:
  int rank_;
  std::vector<std::span<const std::byte>> sends_;
  std::vector<std::span<std::byte>> receives_;
};

}  // namespace weft::detail
