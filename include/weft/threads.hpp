// The communicator whose ranks are threads of one process, each of which may have its own GPU.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstddef>
#include <exception>
#include <numeric>
#include <span>
#include <vector>
#include <weft/detail/distributed/thread_rendezvous.hpp>
#include <weft/detail/execution/thread_pool.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/device.hpp>
#endif

namespace weft {
namespace detail {

int device_of(const host_policy auto& /*policy*/) { return -1; }

void copy_from_rank(const host_policy auto& policy, std::span<std::byte> to, const std::byte* from, int from_device) {
  if (from_device >= 0) reject({"exchange", "policy"}, "is a host policy here, and a GPU's on another rank");
  detail::copy_bytes(policy, to.data(), from, to.size());
}

#ifdef WEFT_HAS_CUDA_RUNTIME
int device_of(const cuda_policy auto& /*policy*/) { return current_device(); }

void copy_from_rank(const cuda_policy auto& policy, std::span<std::byte> to, const std::byte* from, int from_device) {
  if (from_device < 0) reject({"exchange", "policy"}, "is a GPU's here, and a host policy on another rank");
  detail::check(::cudaMemcpyPeerAsync(to.data(), current_device(), from, from_device, to.size(), policy.stream()),
                "copying between GPUs");
}

// Enables peer-to-peer copies between the current GPU and `peer`, if possible. Otherwise CUDA stages them on the host.
inline void enable_peer_access(int peer) {
  int reaches = 0;
  int is_reached = 0;
  if (peer == current_device()) return;
  check(cudaDeviceCanAccessPeer(&reaches, current_device(), peer), "querying the GPU");
  check(cudaDeviceCanAccessPeer(&is_reached, peer, current_device()), "querying the GPU");
  if (reaches == 0 || is_reached == 0) return;
  const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  clear_last_error(status);
  if (status == cudaErrorTooManyPeers) return;
  if (status != cudaErrorPeerAccessAlreadyEnabled) check(status, "opening a GPU to its peer");
  if (current_pool() == nullptr) return;
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, peer}, cudaMemAccessFlagsProtReadWrite};
  check(cudaMemPoolSetAccess(current_pool(), &access, 1), "opening the scratch pool to a peer");
}
#endif

}  // namespace detail

/// The communicator of one of the threads that `run_on_threads` or `run_on_gpus` started.
class thread_communicator {
 public:
  /// For `run_on_threads`, which makes one for each rank.
  thread_communicator(detail::thread_rendezvous& rendezvous, int rank) : rendezvous_(rendezvous), rank_(rank) {}

  /// The index of this rank.
  [[nodiscard]] int rank() const { return rank_; }

  /// The number of ranks.
  [[nodiscard]] int size() const { return rendezvous_.ranks(); }

  /// Writes every rank's `mine`, in the order of the ranks, at `all`. Both are in host memory, and every rank must call
  /// it with equally many bytes. Waits. Throws `distributed_error` if another rank has ended.
  void all_gather(std::span<const std::byte> mine, std::byte* all) const {
    rendezvous_[rank_].gathered = mine;
    read_from_each(seq, [&](int peer) {
      detail::copy_bytes(seq, all + peer * mine.size(), rendezvous_[peer].gathered.data(), mine.size());
    });
  }

  /// Sends `sends[r]` to each rank r and fills `receives[r]` from it, in the policy's memory, peer to peer where the
  /// GPUs allow. Every rank must call it, with matching sizes. Waits. Throws `distributed_error` if another rank has
  /// ended, and std::invalid_argument for a message between a host policy and the GPU's.
  template <execution_policy Policy>
  void exchange(const Policy& policy, outgoing_messages sends, incoming_messages receives) const {
    rendezvous_[rank_].sends = sends;
    rendezvous_[rank_].device = detail::device_of(policy);
    const auto read = [&](int peer) {
      if (!receives[peer].empty())
        detail::copy_from_rank(policy, receives[peer], rendezvous_[peer].sends[rank_].data(), rendezvous_[peer].device);
    };
    read_from_each(policy, read);
  }

 private:
  // Each rank starts at a different peer, so that they do not all read from one GPU at once. The peers may free what
  // was read right after the second barrier, so even a rank that fails waits for its copies first.
  void read_from_each(const execution_policy auto& policy, const auto& read) const {
    detail::deferred_exception reading;
    detail::deferred_exception waiting;
    rendezvous_.barrier();
    for (int distance = 1; distance <= size(); ++distance) reading.attempt([&] { read((rank_ + distance) % size()); });
    waiting.attempt([&] { policy.synchronize(); });
    rendezvous_.barrier();
    reading.rethrow();
    waiting.rethrow();
  }

  detail::thread_rendezvous& rendezvous_;
  int rank_;
};

/// Calls `body(communicator)` on each of `ranks` new threads, waits for them, and rethrows the first exception. If a
/// rank throws or returns while others wait for it, those get a `distributed_error`. Throws std::invalid_argument
/// unless `ranks` is from 1 to 1024.
template <std::invocable<thread_communicator&> Body>
void run_on_threads(int ranks, const Body& body) {
  constexpr int max_ranks = 1024;
  if (ranks < 1 || ranks > max_ranks)
    detail::reject({"run_on_threads", "ranks"}, "is ", ranks, ", which is not from 1 to ", max_ranks);
  detail::thread_rendezvous rendezvous(ranks);
  detail::thread_pool(ranks).run([&](int rank) {
    try {
      thread_communicator mine(rendezvous, rank);
      body(mine);
      rendezvous.leave(rank, nullptr);
    } catch (...) {
      rendezvous.leave(rank, std::current_exception());
    }
  });
  rendezvous.rethrow();
}

#ifdef WEFT_HAS_CUDA_RUNTIME
/// Calls `body(communicator)` on one new thread for each of the `devices`, which is that thread's current GPU and has
/// peer access to the others where possible. A GPU may be listed more than once. Waits for all work on those GPUs
/// before and after, and rethrows the first exception. Throws std::invalid_argument for an empty list, more than 1024
/// entries, or a device that does not exist.
template <std::invocable<thread_communicator&> Body>
void run_on_gpus(const std::vector<int>& devices, const Body& body) {
  if (devices.empty()) detail::reject({"run_on_gpus", "devices"}, "is empty, and there are ", device_count(), " GPUs");
  for (const int device : devices) {
    if (device < 0 || device >= device_count())
      detail::reject({"run_on_gpus", "devices"}, "has ", device, ", but there are ", device_count(), " GPUs");
  }
  weft::run_on_threads(static_cast<int>(devices.size()), [&](thread_communicator& ranks) {
    detail::check(cudaSetDevice(devices[ranks.rank()]), "choosing a GPU");
    for (const int peer : devices) detail::enable_peer_access(peer);
    detail::check(cudaDeviceSynchronize(), "waiting for the GPU");
    ranks.all_gather({}, nullptr);
    body(ranks);
    detail::check(cudaDeviceSynchronize(), "waiting for the GPU");
  });
}

/// Calls `body(communicator)` on one new thread for each GPU of the machine, which is that thread's current GPU and has
/// peer access to the others where possible. Waits for all work on the GPUs before and after, and rethrows the first
/// exception.
template <std::invocable<thread_communicator&> Body>
void run_on_gpus(const Body& body) {
  std::vector<int> devices(device_count());
  std::iota(devices.begin(), devices.end(), 0);
  weft::run_on_gpus(devices, body);
}
#endif

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
