// The communicator over MPI.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#if !__has_include(<mpi.h>)
#error "<weft/mpi.hpp> needs MPI: link weft::mpi, or compile with mpicxx"
#endif

#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <weft/detail/core/length.hpp>
#include <weft/distributed/communicator.hpp>
#include <weft/vector.hpp>

namespace weft {
namespace detail {

inline void check_mpi(int status, const char* action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw distributed_error(join("weft: ", action, " failed in MPI: ", text.data()));
}

inline bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace detail

/// How messages in a GPU's memory reach MPI.
enum class mpi_route : std::uint8_t {
  staged,  ///< Through pinned host memory
  direct,  ///< As device pointers. A CUDA-aware MPI must accept memory from CUDA's pools, which many do not.
};

/// A communicator over MPI. It uses a duplicate of the `MPI_Comm`, so its messages never match the program's own.
class mpi_communicator {
 public:
  /// Duplicates `ranks`. Every rank must call it, between `MPI_Init_thread` and `MPI_Finalize`. Throws
  /// std::invalid_argument outside that time or for `MPI_COMM_NULL`, std::bad_alloc on all ranks if one cannot allocate
  /// its staging buffers, and `distributed_error` if MPI fails.
  explicit mpi_communicator(MPI_Comm ranks = MPI_COMM_WORLD, mpi_route route = mpi_route::staged)
      : is_direct_(route == mpi_route::direct) {
    if (!detail::mpi_is_running())
      detail::reject({"mpi_communicator", "ranks"}, "can be used only between MPI_Init and MPI_Finalize");
    if (ranks == MPI_COMM_NULL) detail::reject({"mpi_communicator", "ranks"}, "is MPI_COMM_NULL");
    detail::check_mpi(MPI_Comm_dup(ranks, &own_.handle), "duplicating a communicator");
    MPI_Comm_set_errhandler(own_.handle, MPI_ERRORS_RETURN);
    MPI_Comm_rank(own_.handle, &rank_);
    MPI_Comm_size(own_.handle, &size_);

    detail::deferred_exception failure;
    failure.attempt([&] { staging_.resize(4 * piece_bytes, no_init); });
    int has_room = staging_.empty() ? 0 : 1;
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, &has_room, 1, MPI_INT, MPI_MIN, own_.handle), "starting");
    if (has_room == 0) throw detail::out_of_memory("a rank has no memory for the buffers of its mpi_communicator");
  }

  /// The index of this rank.
  [[nodiscard]] int rank() const { return rank_; }

  /// The number of ranks.
  [[nodiscard]] int size() const { return size_; }

  /// Writes every rank's `mine`, in the order of the ranks, at `all`. Both are in host memory, and every rank must call
  /// it with equally many bytes. Waits. Throws std::invalid_argument for 2^31 bytes or more, and `distributed_error` if
  /// MPI fails.
  void all_gather(std::span<const std::byte> mine, std::byte* all) const {
    if (mine.size() > INT_MAX)
      detail::reject({"all_gather", "mine"}, "has ", mine.size(), " bytes, which is over 2^31");
    const auto count = static_cast<int>(mine.size());
    detail::check_mpi(MPI_Allgather(mine.data(), count, MPI_BYTE, all, count, MPI_BYTE, own_.handle), "gathering");
  }

  /// Sends `sends[r]` to each rank r and fills `receives[r]` from it, in the policy's memory. Every rank must call it,
  /// with matching sizes. Waits. Throws `distributed_error` if MPI fails, and `cuda_error` if a copy does.
  template <execution_policy Policy>
  void exchange(const Policy& policy, outgoing_messages sends, incoming_messages receives) {
    detail::deferred_exception failure;
    failure.attempt(
        [&] { detail::copy_bytes(policy, receives[rank_].data(), sends[rank_].data(), sends[rank_].size()); });
    // A pairwise exchange: each rank sends to the one `distance` further on, so none gets two messages at once.
    for (int distance = 1; distance < size_; ++distance) {
      const int to = (rank_ + distance) % size_;
      const int from = (rank_ + size_ - distance) % size_;
      const message_pair pair{sends[to], to, receives[from], from};
      if constexpr (detail::cuda_policy<Policy>) {
        if (!is_direct_) {
          exchange_through_host(policy, pair, failure);
          continue;
        }
      }
      for (std::int64_t piece = 0; piece < pair.pieces(); ++piece)
        send_and_receive(pair, piece_of(pair.out, piece), piece_of(pair.in, piece));
    }
    failure.rethrow();
    policy.synchronize();
  }

 private:
  // Messages go in pieces of this size, far below MPI's limit of 2^31. Both routes use it, so ranks may differ in
  // route.
  static constexpr std::int64_t piece_bytes = 8 << 20;

  struct message_pair {
    std::span<const std::byte> out;
    int to;
    std::span<std::byte> in;
    int from;

    [[nodiscard]] std::int64_t pieces() const {
      return detail::ceil_div(std::max(std::ssize(out), std::ssize(in)), piece_bytes);
    }
  };

  // Returns one piece of a message, which is empty if there is no such piece.
  template <class Byte>
  static std::span<Byte> piece_of(std::span<Byte> message, std::int64_t piece) {
    const std::int64_t start = piece * piece_bytes;
    if (piece < 0 || start >= std::ssize(message)) return {};
    return message.subspan(start, detail::min<std::int64_t>(piece_bytes, std::ssize(message) - start));
  }

  void send_and_receive(const message_pair& pair, std::span<const std::byte> out, std::span<std::byte> in) const {
    detail::check_mpi(MPI_Sendrecv(out.data(), static_cast<int>(out.size()), MPI_BYTE,
                                   out.empty() ? MPI_PROC_NULL : pair.to, 0, in.data(), static_cast<int>(in.size()),
                                   MPI_BYTE, in.empty() ? MPI_PROC_NULL : pair.from, 0, own_.handle, MPI_STATUS_IGNORE),
                      "exchanging messages");
  }

  // Double-buffered: while MPI moves one piece, the GPU downloads the next and uploads the previous one. If the GPU
  // fails, the messages are still sent, so that the other ranks can finish and learn of the failure.
  template <detail::cuda_policy Policy>
  void exchange_through_host(const Policy& policy, const message_pair& pair, detail::deferred_exception& failure) {
    if (pair.pieces() == 0) return;
    const auto staged = [&](int direction, std::int64_t piece) {
      return staging_.data() + (2 * direction + (piece & 1)) * piece_bytes;
    };
    for (std::int64_t piece = -1; piece <= pair.pieces(); ++piece) {
      failure.attempt([&] {
        pin_staging(policy);
        const auto next = piece_of(pair.out, piece + 1);
        const auto last = piece_of(pair.in, piece - 1);
        detail::copy_bytes(policy, staged(0, piece + 1), next.data(), next.size());
        detail::copy_bytes(policy, last.data(), staged(1, piece - 1), last.size());
      });
      send_and_receive(pair, {staged(0, piece), piece_of(pair.out, piece).size()},
                       {staged(1, piece), piece_of(pair.in, piece).size()});
      failure.attempt([&] { policy.synchronize(); });
    }
  }

#ifdef WEFT_HAS_CUDA_RUNTIME
  void pin_staging(const detail::cuda_policy auto& /*policy*/) {
    if (!pinning_) pinning_ = std::make_shared<pinned_scope>(staging_);
  }
#endif

  struct owned_comm {
    MPI_Comm handle = MPI_COMM_NULL;

    owned_comm() = default;
    owned_comm(const owned_comm&) = delete;
    owned_comm& operator=(const owned_comm&) = delete;

    ~owned_comm() {
      if (handle != MPI_COMM_NULL && detail::mpi_is_running()) MPI_Comm_free(&handle);
    }
  };

  owned_comm own_;
  int rank_ = 0;
  int size_ = 0;
  bool is_direct_;
  host_vector<std::byte> staging_;
  std::shared_ptr<void> pinning_;  // pins `staging_`, from its first use with a GPU
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
