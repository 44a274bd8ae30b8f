// Work that is recorded once, and replayed with one launch.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <memory>
#include <utility>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/detail/cuda/memory/graph_memory.hpp>
#include <weft/execution.hpp>

namespace weft {

/// A CUDA graph, ready to launch. It refers to the memory that its calls were given, which must outlive its replays.
class graph {
 public:
  /// Records what `body(ex)` queues on `ex`, and runs none of it. `ex` is like `policy`, but has a stream of its own,
  /// and the graph owns its scratch unless `policy` names a resource. A call that would wait throws.
  template <detail::cuda_policy Policy, std::invocable<const Policy&> Body>
  graph(const Policy& policy, Body&& body) {
    own_->on = weft::stream();
    const Policy ex = policy.on(own_->on);
    record(ex.stream(), [&] { body(memory_of(policy).has_resource() ? ex : ex.with(own_->scratch)); });
  }

  /// Records what `body()` queues on a stream or a policy. Small scratch becomes allocation nodes, and the graph owns
  /// the rest.
  template <std::invocable Body>
  graph(detail::any_stream stream, Body&& body) {
    if (stream.handle == cudaStreamLegacy) {
      detail::reject({"graph", "stream"}, "is the default stream, which CUDA cannot record; let `body` take a policy");
    }
    record(stream.handle, body);
  }

  /// Takes over a graph, which it will destroy.
  static graph adopt(cudaGraph_t handle) {
    graph adopted;
    adopted.description_ = description(handle);
    adopted.instantiate();
    return adopted;
  }

  /// Queues the work on a stream or a policy, and does not wait. Replays of one graph run one after the other.
  void replay(detail::any_stream stream) const {
    detail::memory_in_use used(stream.handle);
    if (own_ != nullptr) own_->prepare_replay(stream.handle, used);
    detail::check(cudaGraphLaunch(executable_, stream.handle), "replaying a graph");
  }

  [[nodiscard]] cudaGraph_t get() const noexcept { return description_; }
  [[nodiscard]] cudaGraphExec_t executable() const noexcept { return executable_; }

 private:
  using description = detail::owned_handle<cudaGraph_t, cudaGraphDestroy>;
  using instance = detail::owned_handle<cudaGraphExec_t, cudaGraphExecDestroy>;

  // What the recorded calls need for as long as the graph lives.
  struct resources {
    weft::stream on = weft::stream::adopt(nullptr);
    detail::graph_memory scratch;  // freeing it waits for the replays that still run
    detail::recording calls;

    ~resources() {
      if (calls.faults != nullptr) detail::fault_channel::instance().release(calls.faults);
    }

    void prepare_replay(cudaStream_t stream, detail::memory_in_use& used) const {
      for (const void* address : calls.addresses) used.add_if_tracked(address);
      if (calls.faults != nullptr) detail::fault_channel::instance().assign(calls.faults, detail::stream_key(stream));
    }
  };

  graph() = default;

  // Only this thread is held to the rules of capture.
  void record(cudaStream_t stream, auto&& body) {
    detail::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "starting to record a graph");
    detail::recording& calls = own_->calls;
    calls.scratch = detail::resource_ref::stream_ordered(own_->scratch);
    calls.outer = std::exchange(detail::recording::latest(), &calls);
    const auto end_capture = [&] {
      detail::recording::latest() = calls.outer;
      cudaGraph_t recorded = nullptr;
      const cudaError_t status = cudaStreamEndCapture(stream, &recorded);
      description_ = description(recorded);
      return status;
    };
    try {
      calls.capture = detail::capture_id(stream);
      body();
    } catch (...) {
      detail::forget(end_capture());
      throw;
    }
    detail::check(end_capture(), "recording a graph");
    instantiate();
  }

  void instantiate() {
    cudaGraphExec_t made = nullptr;
    detail::check(cudaGraphInstantiate(&made, description_, 0), "preparing a graph");
    executable_ = instance(made);
  }

  std::unique_ptr<resources> own_ = std::make_unique<resources>();
  description description_;
  instance executable_;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
