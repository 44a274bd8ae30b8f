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
  direct,  ///< As they are. MPI must take memory from CUDA's pools, which many that take `cudaMalloc`'s do not.
};

/// The ranks of an MPI communicator. It works on a duplicate, so its messages never meet the program's own. Every rank
/// must make it, after `MPI_Init_thread`.
class mpi_communicator {
 public:
  explicit mpi_communicator(MPI_Comm ranks = MPI_COMM_WORLD, mpi_route route = mpi_route::staged)
      : is_direct_(route == mpi_route::direct) {
    if (!detail::mpi_is_running())
      detail::reject({"mpi_communicator", "ranks"}, "can be used only between MPI_Init and MPI_Finalize");
    if (ranks == MPI_COMM_NULL) detail::reject({"mpi_communicator", "ranks"}, "is MPI_COMM_NULL");
    detail::check_mpi(MPI_Comm_dup(ranks, &own_.handle), "duplicating a communicator");
    MPI_Comm_set_errhandler(own_.handle, MPI_ERRORS_RETURN);
    MPI_Comm_rank(own_.handle, &rank_);
    MPI_Comm_size(own_.handle, &size_);

    detail::held_failure failure;
    failure.attempt([&] { staging_.resize(4 * piece_bytes, no_init); });
    int has_room = staging_.empty() ? 0 : 1;
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, &has_room, 1, MPI_INT, MPI_MIN, own_.handle), "starting");
    if (has_room == 0) throw detail::out_of_memory("a rank has no memory for the buffers of its mpi_communicator");
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  void all_gather(std::span<const std::byte> mine, std::byte* all) const {
    if (mine.size() > INT_MAX)
      detail::reject({"all_gather", "mine"}, "has ", mine.size(), " bytes, which is over 2^31");
    const auto count = static_cast<int>(mine.size());
    detail::check_mpi(MPI_Allgather(mine.data(), count, MPI_BYTE, all, count, MPI_BYTE, own_.handle), "gathering");
  }

  // In each round, every rank sends to the one that is `distance` further on, so no rank gets two messages at once.
  template <execution_policy Policy>
  void exchange(const Policy& policy, outgoing_messages sends, incoming_messages receives) {
    detail::held_failure failure;
    failure.attempt(
        [&] { detail::copy_bytes(policy, receives[rank_].data(), sends[rank_].data(), sends[rank_].size()); });
    for (int distance = 1; distance < size_; ++distance) {
      const int to = (rank_ + distance) % size_;
      const int from = (rank_ + size_ - distance) % size_;
      const trade pair{sends[to], to, receives[from], from};
      if constexpr (detail::cuda_policy<Policy>) {
        if (!is_direct_) {
          trade_through_host(policy, pair, failure);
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
  // Far below MPI's limit of 2^31, and the same on every route, so that ranks may differ in theirs.
  static constexpr std::int64_t piece_bytes = 8 << 20;

  struct trade {
    std::span<const std::byte> out;
    int to;
    std::span<std::byte> in;
    int from;

    [[nodiscard]] std::int64_t pieces() const {
      return detail::ceil_div(std::max(std::ssize(out), std::ssize(in)), piece_bytes);
    }
  };

  // Empty if there is no such piece.
  template <class Byte>
  static std::span<Byte> piece_of(std::span<Byte> message, std::int64_t piece) {
    const std::int64_t start = piece * piece_bytes;
    if (piece < 0 || start >= std::ssize(message)) return {};
    return message.subspan(start, detail::min<std::int64_t>(piece_bytes, std::ssize(message) - start));
  }

  void send_and_receive(const trade& pair, std::span<const std::byte> out, std::span<std::byte> in) const {
    detail::check_mpi(MPI_Sendrecv(out.data(), static_cast<int>(out.size()), MPI_BYTE,
                                   out.empty() ? MPI_PROC_NULL : pair.to, 0, in.data(), static_cast<int>(in.size()),
                                   MPI_BYTE, in.empty() ? MPI_PROC_NULL : pair.from, 0, own_.handle, MPI_STATUS_IGNORE),
                      "exchanging messages");
  }

  // The GPU copies the next piece out and the last piece in, while MPI moves this one. If the GPU fails, the pieces
  // still flow, so that the other ranks can finish and hear of it.
  template <detail::cuda_policy Policy>
  void trade_through_host(const Policy& policy, const trade& pair, detail::held_failure& failure) {
    if (pair.pieces() == 0) return;
    const auto staged = [&](int way, std::int64_t piece) {
      return staging_.data() + (2 * way + (piece & 1)) * piece_bytes;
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

  struct duplicate {
    MPI_Comm handle = MPI_COMM_NULL;

    duplicate() = default;
    duplicate(const duplicate&) = delete;
    duplicate& operator=(const duplicate&) = delete;

    ~duplicate() {
      if (handle != MPI_COMM_NULL && detail::mpi_is_running()) MPI_Comm_free(&handle);
    }
  };

  duplicate own_;
  int rank_ = 0;
  int size_ = 0;
  bool is_direct_;
  host_vector<std::byte> staging_;
  std::shared_ptr<void> pinning_;  // from the first use with a GPU
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
