// Writes a leaf's groups to its bucket's pages, after those of the earlier leaves.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/group/config.cuh>

namespace weft::detail::device {

template <class Config>
class group_writer {
  static constexpr int page_rows = Config::page_rows;

 public:
  __device__ group_writer(const group_state<Config>& state, const std::uint32_t* pages, std::int64_t earlier_groups)
      : state_(state),
        pages_(pages + earlier_groups / page_rows),
        first_(static_cast<unsigned>(earlier_groups % page_rows)) {}

  // This is a load from global memory, so callers start it early.
  [[nodiscard]] __device__ std::uint32_t page_of(unsigned rank) const { return pages_[(first_ + rank) / page_rows]; }

  template <class Key>
  __device__ void write(std::uint32_t page, unsigned rank, const Key& key,
                        [[maybe_unused]] const typename Config::value& total) const {
    const std::uint64_t position = std::uint64_t{page} * page_rows + (first_ + rank) % page_rows;
    state_.rows.keys[position] = static_cast<typename Config::stored_key>(key);
    if constexpr (Config::has_values) device::write(state_.rows.values, position, total);
  }

 private:
  const group_state<Config>& state_;
  const std::uint32_t* pages_;
  unsigned first_;
};

}  // namespace weft::detail::device
