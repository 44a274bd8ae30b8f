// The tuned numbers of the streamed policy. Only the host reads them, also in files that nvcc does not compile, so they
// do not depend on an architecture. They were measured on an H100 80GB HBM3 with PCIe 5.
#pragma once

#include <cstdint>

namespace weft::detail {

struct transfer_tuning {
  // The threads that copy, if the user gives no number: one for each core, up to as many as saturate PCIe 5.
  static constexpr int max_default_threads = 12;

  // The threads that fill or drain one pinned staging buffer together.
  static constexpr int threads_per_group = 2;

  // The size of one staging buffer. Each cudaMemcpyAsync leaves the bus idle for 3 µs, so the buffers must be long.
  // They must also be few and short enough to stay in the host's last-level cache.
  static constexpr std::int64_t max_staging_bytes = 2 << 20;

  // The staging buffers together take at most the budget divided by this.
  static constexpr std::int64_t staging_budget_divisor = 8;

  // The first pieces of a step have this size, so that the first copy to the GPU starts soon. Later ones grow by it.
  static constexpr std::int64_t first_piece_bytes = 1 << 18;

  // The largest piece that a thread copies for a host policy, which has no staging buffers.
  static constexpr std::int64_t max_host_piece_bytes = 1 << 20;

  // A one-pass call aims at this many chunks, of at least this size if the budget allows. Short chunks start the
  // overlap of copies and kernels sooner, and long ones have fewer gaps between them.
  static constexpr std::int64_t target_chunks = 16;
  static constexpr std::int64_t min_chunk_bytes = 16 << 20;

  // Chunks and the sort's blocks are multiples of these, since a copy is faster if both its ends are aligned alike.
  static constexpr std::int64_t chunk_multiple_items = 4096;
  static constexpr std::int64_t block_multiple_keys = 64;

  // The sort rounds a block down to that multiple only if it has more keys than this, so that it loses few.
  static constexpr std::int64_t max_unrounded_block_keys = 1024;

  // The bytes of a block that one thread moves at a time, through a buffer on its stack, when the sort permutes blocks.
  static constexpr std::int64_t stripe_bytes = 32 << 10;
};

}  // namespace weft::detail
