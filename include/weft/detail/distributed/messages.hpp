// What one rank sends and receives in an exchange.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>
#include <weft/distributed/communicator.hpp>
#include <weft/distributed/shards.hpp>

namespace weft::detail {

class messages {
 public:
  messages(int rank, int ranks) : rank_(rank), sends_(ranks), receives_(ranks) {}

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

  // Stretch r of `in` goes to rank r, and stretch r of `out` comes from it.
  template <class T>
  void trade(const T* in, const shards& in_cut, T* out, const shards& out_cut) {
    for (int peer = 0; peer < in_cut.ranks(); ++peer) {
      send(peer, in, stretch_of(in_cut, peer));
      receive(peer, out, stretch_of(out_cut, peer));
    }
  }

  // Every rank gets all shards. An item of theirs has `width` elements.
  template <class T>
  void share(const T* mine, const shards& cut, T* all, std::int64_t width = 1) {
    for (int peer = 0; peer < cut.ranks(); ++peer) {
      send(peer, mine, {0, cut.size(rank_) * width});
      receive(peer, all, {cut.offset(peer) * width, cut.offset(peer + 1) * width});
    }
  }

  // The same items, cut another way.
  template <class T>
  void recut(const T* in, const shards& from, T* out, const shards& to, std::int64_t width = 1) {
    const auto local = [&](const shards& mine, const shards& theirs, int peer) {
      const extent both = stretch_of(mine, rank_).within(stretch_of(theirs, peer));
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
