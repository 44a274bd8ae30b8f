// The communicator over NCCL.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#if !__has_include(<nccl.h>)
#error "<weft/nccl.hpp> needs NCCL: link weft::nccl"
#endif

#include <nccl.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <vector>
#include <weft/distributed/communicator.hpp>
#include <weft/vector.hpp>

namespace weft {
namespace detail {

inline void check_nccl(ncclResult_t status, const char* action) {
  if (status != ncclSuccess) {
    throw distributed_error(
        join("weft: ", action, " failed in NCCL: ", ncclGetErrorString(status), "; ", ncclGetLastError(nullptr)));
  }
}

// ncclCommDestroy waits for the other ranks, which an exception may have left waiting for this one. So it aborts then.
inline ncclResult_t end_nccl(ncclComm_t ranks) {
  return std::uncaught_exceptions() > 0 ? ncclCommAbort(ranks) : ncclCommDestroy(ranks);
}

}  // namespace detail

/// A communicator over NCCL, with one GPU for each rank. It works only with the GPU policy.
class nccl_communicator {
 public:
  /// Borrows a blocking NCCL communicator, which must outlive this object, and whose GPU must be current. If NCCL later
  /// fails, weft aborts it, and the caller must then not destroy it. Throws std::invalid_argument for a null pointer,
  /// and `distributed_error` if NCCL fails.
  explicit nccl_communicator(ncclComm_t ranks) : handle_(ranks, [](ncclComm_t) { return ncclSuccess; }) {
    if (ranks == nullptr) detail::reject({"nccl_communicator", "ranks"}, "is a null pointer");
    detail::check_nccl(ncclCommUserRank(ranks, &rank_), "querying a communicator");
    detail::check_nccl(ncclCommCount(ranks, &size_), "querying a communicator");
    allocate_buffers();
  }

  /// Starts NCCL on the current GPU of each rank of another communicator, which is not needed afterwards. Every rank
  /// must call it, and it waits. Throws `distributed_error` if NCCL fails or another rank cannot start it.
  template <communicator Other>
    requires(!std::same_as<Other, nccl_communicator>)
  explicit nccl_communicator(Other& ranks)
      : handle_(nullptr, detail::end_nccl), rank_(ranks.rank()), size_(ranks.size()) {
    struct handshake {
      ncclUniqueId id;
      int is_ready;
    };
    std::vector<handshake> handshakes(size_);
    handshake mine{};
    detail::deferred_exception failure;
    failure.attempt([&] {
      allocate_buffers();
      if (rank_ == 0) detail::check_nccl(::ncclGetUniqueId(&mine.id), "starting");
      mine.is_ready = 1;
    });
    ranks.all_gather(std::as_bytes(std::span(&mine, 1)), reinterpret_cast<std::byte*>(handshakes.data()));
    failure.rethrow();
    if (const auto failed = std::ranges::find(handshakes, 0, &handshake::is_ready); failed != handshakes.end())
      throw distributed_error(detail::join("weft: rank ", failed - handshakes.begin(), " cannot start NCCL"));
    ncclComm_t made = nullptr;
    detail::check_nccl(::ncclCommInitRank(&made, size_, handshakes.front().id, rank_), "starting");
    handle_.reset(made);
  }

  /// The index of this rank.
  [[nodiscard]] int rank() const { return rank_; }

  /// The number of ranks.
  [[nodiscard]] int size() const { return size_; }

  /// The NCCL communicator, or null once it has failed and been aborted.
  [[nodiscard]] ncclComm_t get() const { return handle_.get(); }

  /// Writes every rank's `mine`, in the order of the ranks, at `all`. Both are in host memory, and every rank must call
  /// it with equally many bytes. Waits. Throws `distributed_error` if NCCL fails or has failed before.
  void all_gather(std::span<const std::byte> mine, std::byte* all) {
    require_not_aborted();
    for (std::size_t done = 0; done < mine.size(); done += piece_bytes) {
      const std::size_t bytes = std::min(piece_bytes, mine.size() - done);
      std::byte* own = gathered_.data() + rank_ * bytes;
      detail::start_copy(own, mine.data() + done, bytes, stream_);
      require_success(ncclAllGather(own, gathered_.data(), bytes, ncclUint8, get(), stream_), "gathering");
      wait_polling_errors(stream_);  // the copy would block, and never see a failure of NCCL
      detail::check(cudaMemcpy2DAsync(all + done, mine.size(), gathered_.data(), bytes, bytes, size_,
                                      cudaMemcpyDeviceToHost, stream_),
                    "copying memory");
      stream_.synchronize();
    }
  }

  /// Sends `sends[r]` to each rank r and fills `receives[r]` from it, in device memory and on the policy's stream.
  /// Every rank must call it, with matching sizes. Waits. Throws `distributed_error` if NCCL fails or has failed
  /// before.
  template <detail::cuda_policy Policy>
  void exchange(const Policy& policy, outgoing_messages sends, incoming_messages receives) const {
    require_not_aborted();
    detail::deferred_exception failure;  // ncclGroupEnd must be called even after a failure
    detail::check_nccl(ncclGroupStart(), "exchanging messages");
    failure.attempt([&] {
      for (int peer = 0; peer < size_; ++peer) {
        if (const auto out = sends[peer]; !out.empty())
          detail::check_nccl(::ncclSend(out.data(), out.size(), ncclUint8, peer, get(), policy.stream()), "sending");
        if (const auto in = receives[peer]; !in.empty())
          detail::check_nccl(::ncclRecv(in.data(), in.size(), ncclUint8, peer, get(), policy.stream()), "receiving");
      }
    });
    const ncclResult_t status = ncclGroupEnd();
    failure.rethrow();
    require_success(status, "exchanging messages");
    wait_polling_errors(policy.stream());
  }

 private:
  static constexpr std::size_t piece_bytes = 4096;

  void require_not_aborted() const {
    if (handle_ == nullptr) throw distributed_error("weft: this NCCL communicator was aborted when a link failed");
  }

  // After a failure, NCCL's kernels end only if the communicator is aborted. Stack unwinding would otherwise hang,
  // since freeing memory waits for them.
  void require_success(ncclResult_t status, const char* action) const {
    try {
      detail::check_nccl(status, action);
    } catch (...) {
      ncclCommAbort(handle_.release());
      throw;
    }
  }

  void wait_polling_errors(cudaStream_t stream) const {
    while (!detail::is_ready(cudaStreamQuery(stream), "waiting for NCCL")) {
      ncclResult_t state = ncclSuccess;
      require_success(ncclCommGetAsyncError(get(), &state), "waiting");
      require_success(state, "waiting");
    }
  }

  void allocate_buffers() {
    stream_ = stream();
    gathered_.resize(size_ * piece_bytes, no_init);
  }

  stream stream_ = stream::adopt(nullptr);
  device_vector<std::byte> gathered_;
  mutable std::unique_ptr<std::remove_pointer_t<ncclComm_t>, ncclResult_t (*)(ncclComm_t)> handle_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
