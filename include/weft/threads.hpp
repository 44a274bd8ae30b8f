// The communicator whose ranks are threads of one process, each with a GPU if it likes.
#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <numeric>
#include <span>
#include <vector>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/detail/distributed/meeting.hpp>
#include <weft/detail/execution/thread_pool.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/device.hpp>
#endif

namespace weft {
namespace detail {

int device_of(const host_policy auto& /*policy*/) { return -1; }

void fetch(const host_policy auto& policy, std::span<std::byte> to, const std::byte* from, int from_device) {
  if (from_device >= 0) reject({"exchange", "policy"}, "is a host policy here, and a GPU's on another rank");
  detail::copy_bytes(policy, to.data(), from, to.size());
}

#ifdef WEFT_HAS_CUDA_RUNTIME
int device_of(const cuda_policy auto& /*policy*/) { return current_device(); }

void fetch(const cuda_policy auto& policy, std::span<std::byte> to, const std::byte* from, int from_device) {
  if (from_device < 0) reject({"exchange", "policy"}, "is a GPU's here, and a host policy on another rank");
  detail::check(::cudaMemcpyPeerAsync(to.data(), current_device(), from, from_device, to.size(), policy.stream()),
                "copying between GPUs");
}

// Lets the current GPU and `peer` copy directly. CUDA takes the copies of other pairs through the host.
inline void open_to_peer(int peer) {
  int reaches = 0;
  int is_reached = 0;
  if (peer == current_device()) return;
  check(cudaDeviceCanAccessPeer(&reaches, current_device(), peer), "querying the GPU");
  check(cudaDeviceCanAccessPeer(&is_reached, peer, current_device()), "querying the GPU");
  if (reaches == 0 || is_reached == 0) return;
  const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  forget(status);
  if (status == cudaErrorTooManyPeers) return;
  if (status != cudaErrorPeerAccessAlreadyEnabled) check(status, "opening a GPU to its peer");
  if (current_pool() == nullptr) return;
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, peer}, cudaMemAccessFlagsProtReadWrite};
  check(cudaMemPoolSetAccess(current_pool(), &access, 1), "opening the scratch pool to a peer");
}
#endif

}  // namespace detail

/// One of the ranks that `run_on_threads` or `run_on_gpus` started.
class thread_communicator {
 public:
  thread_communicator(detail::meeting& place, int rank) : place_(place), rank_(rank) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return place_.ranks(); }

  void all_gather(std::span<const std::byte> mine, std::byte* all) const {
    place_[rank_].gathered = mine;
    read_from_each(seq, [&](int peer) {
      detail::copy_bytes(seq, all + peer * mine.size(), place_[peer].gathered.data(), mine.size());
    });
  }

  /// Each rank copies what is meant for it, from GPU to GPU if they are peers.
  template <execution_policy Policy>
  void exchange(const Policy& policy, outgoing_messages sends, incoming_messages receives) const {
    place_[rank_].sends = sends;
    place_[rank_].device = detail::device_of(policy);
    const auto read = [&](int peer) {
      if (!receives[peer].empty())
        detail::fetch(policy, receives[peer], place_[peer].sends[rank_].data(), place_[peer].device);
    };
    read_from_each(policy, read);
  }

 private:
  // Each starts at another rank, so that they do not all read from one GPU at once. The others may free what was read
  // as soon as all have met again, so even a rank that fails waits for its copies.
  void read_from_each(const execution_policy auto& policy, const auto& read) const {
    detail::held_failure reading;
    detail::held_failure waiting;
    place_.wait_for_all();
    for (int distance = 1; distance <= size(); ++distance) reading.attempt([&] { read((rank_ + distance) % size()); });
    waiting.attempt([&] { policy.synchronize(); });
    place_.wait_for_all();
    reading.rethrow();
    waiting.rethrow();
  }

  detail::meeting& place_;
  int rank_;
};

/// Calls `body(communicator)` on each of `ranks` new threads, and waits for them. If one throws or returns while others
/// wait for it, those throw too. The first exception is passed on.
template <std::invocable<thread_communicator&> Body>
void run_on_threads(int ranks, const Body& body) {
  constexpr int most_ranks = 1024;
  if (ranks < 1 || ranks > most_ranks)
    detail::reject({"run_on_threads", "ranks"}, "is ", ranks, ", which is not from 1 to ", most_ranks);
  detail::meeting place(ranks);
  detail::thread_pool(ranks).run([&](int rank) {
    try {
      thread_communicator mine(place, rank);
      body(mine);
      place.leave(rank, nullptr);
    } catch (...) {
      place.leave(rank, std::current_exception());
    }
  });
  place.rethrow();
}

#ifdef WEFT_HAS_CUDA_RUNTIME
/// The same, with one rank for each of the `devices`, which is its current one. A GPU may be listed more than once.
/// It waits for all work on those GPUs before it starts, and before it returns.
template <std::invocable<thread_communicator&> Body>
void run_on_gpus(const std::vector<int>& devices, const Body& body) {
  if (devices.empty()) detail::reject({"run_on_gpus", "devices"}, "is empty, and there are ", device_count(), " GPUs");
  for (const int device : devices) {
    if (device < 0 || device >= device_count())
      detail::reject({"run_on_gpus", "devices"}, "has ", device, ", but there are ", device_count(), " GPUs");
  }
  weft::run_on_threads(static_cast<int>(devices.size()), [&](thread_communicator& ranks) {
    detail::check(cudaSetDevice(devices[ranks.rank()]), "choosing a GPU");
    for (const int peer : devices) detail::open_to_peer(peer);
    detail::check(cudaDeviceSynchronize(), "waiting for the GPU");
    ranks.all_gather({}, nullptr);
    body(ranks);
    detail::check(cudaDeviceSynchronize(), "waiting for the GPU");
  });
}

/// The same, on every GPU of the machine.
template <std::invocable<thread_communicator&> Body>
void run_on_gpus(const Body& body) {
  std::vector<int> devices(device_count());
  std::iota(devices.begin(), devices.end(), 0);
  weft::run_on_gpus(devices, body);
}
#endif

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
