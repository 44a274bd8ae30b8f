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

// To destroy one waits for the other ranks, which an exception may have left waiting for this one.
inline ncclResult_t end_nccl(ncclComm_t ranks) {
  return std::uncaught_exceptions() > 0 ? ncclCommAbort(ranks) : ncclCommDestroy(ranks);
}

}  // namespace detail

/// The ranks of an NCCL communicator, each on a GPU of its own. It serves only the GPU policy.
class nccl_communicator {
 public:
  /// Uses a blocking communicator of the caller's, which must outlive it. Its GPU must be the current one. If a
  /// link fails, it is aborted, and the caller must then not destroy it.
  explicit nccl_communicator(ncclComm_t ranks) : handle_(ranks, [](ncclComm_t) { return ncclSuccess; }) {
    if (ranks == nullptr) detail::reject({"nccl_communicator", "ranks"}, "is a null pointer");
    detail::check_nccl(ncclCommUserRank(ranks, &rank_), "querying a communicator");
    detail::check_nccl(ncclCommCount(ranks, &size_), "querying a communicator");
    make_room();
  }

  /// Starts NCCL on the current GPU of each rank of another communicator, which it then needs no more.
  template <communicator Other>
    requires(!std::same_as<Other, nccl_communicator>)
  explicit nccl_communicator(Other& ranks)
      : handle_(nullptr, detail::end_nccl), rank_(ranks.rank()), size_(ranks.size()) {
    struct greeting {
      ncclUniqueId id;
      int is_ready;
    };
    std::vector<greeting> greetings(size_);
    greeting mine{};
    detail::held_failure failure;
    failure.attempt([&] {
      make_room();
      if (rank_ == 0) detail::check_nccl(::ncclGetUniqueId(&mine.id), "starting");
      mine.is_ready = 1;
    });
    ranks.all_gather(std::as_bytes(std::span(&mine, 1)), reinterpret_cast<std::byte*>(greetings.data()));
    failure.rethrow();
    if (const auto failed = std::ranges::find(greetings, 0, &greeting::is_ready); failed != greetings.end())
      throw distributed_error(detail::join("weft: rank ", failed - greetings.begin(), " cannot start NCCL"));
    ncclComm_t made = nullptr;
    detail::check_nccl(::ncclCommInitRank(&made, size_, greetings.front().id, rank_), "starting");
    handle_.reset(made);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// Null once a link has failed.
  [[nodiscard]] ncclComm_t get() const { return handle_.get(); }

  void all_gather(std::span<const std::byte> mine, std::byte* all) {
    require_link();
    for (std::size_t done = 0; done < mine.size(); done += piece_bytes) {
      const std::size_t bytes = std::min(piece_bytes, mine.size() - done);
      std::byte* own = gathered_.data() + rank_ * bytes;
      detail::start_copy(own, mine.data() + done, bytes, stream_);
      require_success(ncclAllGather(own, gathered_.data(), bytes, ncclUint8, get(), stream_), "gathering");
      finish(stream_);  // the copy would wait without watching
      detail::check(cudaMemcpy2DAsync(all + done, mine.size(), gathered_.data(), bytes, bytes, size_,
                                      cudaMemcpyDeviceToHost, stream_),
                    "copying memory");
      stream_.synchronize();
    }
  }

  template <detail::cuda_policy Policy>
  void exchange(const Policy& policy, outgoing_messages sends, incoming_messages receives) const {
    require_link();
    detail::held_failure failure;  // a group must be ended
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
    finish(policy.stream());
  }

 private:
  static constexpr std::size_t piece_bytes = 4096;

  void require_link() const {
    if (handle_ == nullptr) throw distributed_error("weft: this NCCL communicator was aborted when a link failed");
  }

  // After a link has failed, NCCL's kernels end only if it is aborted. Unwinding would wait for them, to free memory.
  void require_success(ncclResult_t status, const char* action) const {
    try {
      detail::check_nccl(status, action);
    } catch (...) {
      ncclCommAbort(handle_.release());
      throw;
    }
  }

  void finish(cudaStream_t stream) const {
    while (!detail::is_ready(cudaStreamQuery(stream), "waiting for NCCL")) {
      ncclResult_t state = ncclSuccess;
      require_success(ncclCommGetAsyncError(get(), &state), "waiting");
      require_success(state, "waiting");
    }
  }

  void make_room() {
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
