// CUDA graphs: work that is recorded once by stream capture, and replayed with one launch.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cuda_runtime_api.h>

#include <concepts>
#include <memory>
#include <utility>
#include <weft/detail/cuda/memory/graph_memory.hpp>
#include <weft/execution.hpp>

namespace weft {

/// Owns an instantiated CUDA graph. It refers to the memory that its calls were given, which must outlive its replays.
class graph {
 public:
  /// Records what `body(ex)` queues on `ex`, and runs none of it. `ex` is a copy of `policy` with a stream of its own.
  /// The graph owns its scratch unless `policy` has a memory resource. Rethrows what `body` throws: a call that would
  /// wait throws `cuda_error`, and one that lacks scratch throws std::bad_alloc.
  template <detail::cuda_policy Policy, std::invocable<const Policy&> Body>
  graph(const Policy& policy, Body&& body) {
    resources_->capture_stream = weft::stream();
    const Policy ex = policy.on(resources_->capture_stream);
    record(ex.stream(), [&] { body(memory_of(policy).has_resource() ? ex : ex.with(resources_->scratch)); });
  }

  /// Records what `body()` queues on a stream or a policy, and runs none of it. Scratch under 8 MiB becomes allocation
  /// nodes, and the graph owns the rest. Throws std::invalid_argument for the legacy default stream. Rethrows what
  /// `body` throws: a call that would wait throws `cuda_error`, and one that lacks scratch throws std::bad_alloc.
  template <std::invocable Body>
  graph(detail::any_stream stream, Body&& body) {
    if (stream.handle == cudaStreamLegacy) {
      detail::reject({"graph", "stream"}, "is the default stream, which CUDA cannot record; let `body` take a policy");
    }
    record(stream.handle, body);
  }

  /// Takes ownership of an existing graph, which it instantiates and will destroy. Throws `cuda_error` if CUDA fails.
  static graph adopt(cudaGraph_t handle) {
    graph adopted;
    adopted.graph_ = graph_handle(handle);
    adopted.instantiate();
    return adopted;
  }

  /// Launches the graph on a stream or a policy, and does not wait. Replays of one graph run one after the other. The
  /// next wait for that stream throws any fault that the kernels find. Throws `cuda_error` if the launch fails.
  void replay(detail::any_stream stream) const {
    detail::memory_in_use used(stream.handle);
    if (resources_ != nullptr) resources_->prepare_replay(stream.handle, used);
    detail::check(cudaGraphLaunch(executable_, stream.handle), "replaying a graph");
  }

  /// Returns the CUDA graph, which this object still owns.
  [[nodiscard]] cudaGraph_t get() const noexcept { return graph_; }

  /// Returns the instantiated CUDA graph, which this object still owns.
  [[nodiscard]] cudaGraphExec_t executable() const noexcept { return executable_; }

 private:
  using graph_handle = detail::owned_handle<cudaGraph_t, cudaGraphDestroy>;
  using executable_handle = detail::owned_handle<cudaGraphExec_t, cudaGraphExecDestroy>;

  // What the recorded calls need for as long as the graph lives.
  struct resources {
    weft::stream capture_stream = weft::stream::adopt(nullptr);
    detail::graph_memory scratch;  // freeing it waits for the replays that still run
    detail::graph_capture calls;

    ~resources() {
      if (calls.faults != nullptr) detail::fault_channel::instance().release(calls.faults);
    }

    void prepare_replay(cudaStream_t stream, detail::memory_in_use& used) const {
      for (const void* address : calls.addresses) used.add_if_tracked(address);
      if (calls.faults != nullptr) detail::fault_channel::instance().assign(calls.faults, detail::stream_key(stream));
    }
  };

  graph() = default;

  // The capture mode is thread-local, so other threads may still make the CUDA calls that capture forbids.
  void record(cudaStream_t stream, auto&& body) {
    detail::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "starting to record a graph");
    detail::graph_capture& calls = resources_->calls;
    calls.scratch = detail::resource_ref::stream_ordered(resources_->scratch);
    calls.outer = std::exchange(detail::graph_capture::innermost(), &calls);
    const auto end_capture = [&] {
      detail::graph_capture::innermost() = calls.outer;
      cudaGraph_t recorded = nullptr;
      const cudaError_t status = cudaStreamEndCapture(stream, &recorded);
      graph_ = graph_handle(recorded);
      return status;
    };
    try {
      calls.capture = detail::capture_id(stream);
      body();
    } catch (...) {
      detail::clear_last_error(end_capture());
      throw;
    }
    detail::check(end_capture(), "recording a graph");
    instantiate();
  }

  void instantiate() {
    cudaGraphExec_t instantiated = nullptr;
    detail::check(cudaGraphInstantiate(&instantiated, graph_, 0), "preparing a graph");
    executable_ = executable_handle(instantiated);
  }

  std::unique_ptr<resources> resources_ = std::make_unique<resources>();
  graph_handle graph_;
  executable_handle executable_;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
