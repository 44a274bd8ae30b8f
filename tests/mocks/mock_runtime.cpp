#include "mocks/mock_runtime.hpp"

#include <array>
#include <cstring>
#include <list>
#include <string_view>
#include <vector>

namespace weft_test::mock {

machine state;

namespace {

// Streams, events and pools all know the context that they belong to.
struct resource {
  unsigned long long context;
  std::vector<std::function<void()>> work{};  // of a stream; NOLINT(readability-redundant-member-init)
  std::size_t done = 0;
  resource* stream = nullptr;  // of an event
  std::size_t position = 0;

  void run_until(std::size_t end) {
    while (done < end) work[done++]();
  }
};

std::array<unsigned long long, 2> contexts{1, 2};
std::array<resource, 2> legacy_streams{resource{1}, resource{2}};
std::list<resource> resources;

resource& resource_of(void* handle) {
  resource& found = handle == cudaStreamLegacy ? legacy_streams[state.current] : *static_cast<resource*>(handle);
  if (found.context != contexts[0] && found.context != contexts[1]) ++state.misuses;
  return found;
}

template <class Handle>
cudaError_t create(Handle* handle) {
  *handle = reinterpret_cast<Handle>(&resources.emplace_back(resource{contexts[state.current]}));
  return cudaSuccess;
}

template <class T>
cudaError_t give(T* place, auto value) {
  *place = static_cast<T>(value);
  return cudaSuccess;
}

cudaError_t allocate(void** block, std::size_t bytes) {
  *block = operator new(bytes);
  state.blocks[*block] = state.current;
  return cudaSuccess;
}

void release(void* block, int gpu) {
  if (state.blocks.extract(block).mapped() != gpu) ++state.misuses;
  operator delete(block);
}

cudaError_t current_context(void** context) { return give(context, &contexts[state.current]); }
cudaError_t context_id(const unsigned long long* context, unsigned long long* id) { return give(id, *context); }

}  // namespace

void queue(cudaStream_t stream, std::function<void()> work) { resource_of(stream).work.push_back(std::move(work)); }

void reset_gpus() {
  for (int gpu = 0; gpu < 2; ++gpu) legacy_streams[gpu] = {contexts[gpu] += 2};
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-named-parameter): the names are those of the linker's --wrap
extern "C" {

cudaError_t __wrap_cudaGetDevice(int* device) { return give(device, state.current); }
cudaError_t __wrap_cudaSetDevice(int device) { return give(&state.current, device); }
cudaError_t __wrap_cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }

// GPU 0 has the sizes and clocks of an A10. GPU 1 differs in having half the SMs.
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const std::map<cudaDeviceAttr, int> attributes{
      {cudaDevAttrMemoryPoolsSupported, state.has_pools ? 1 : 0},
      {cudaDevAttrPageableMemoryAccess, state.reaches_pageable_memory ? 1 : 0},
      {cudaDevAttrConcurrentManagedAccess, state.reaches_pageable_memory ? 1 : 0},
      {cudaDevAttrComputeCapabilityMajor, 8},
      {cudaDevAttrComputeCapabilityMinor, 6},
      {cudaDevAttrMultiProcessorCount, device == 0 ? 72 : 36},
      {cudaDevAttrMaxThreadsPerMultiProcessor, 1536},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, 100 << 10},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, 99 << 10},
      {cudaDevAttrL2CacheSize, 6 << 20},
      {cudaDevAttrClockRate, 1'695'000},
      {cudaDevAttrMemoryClockRate, 6'250'000},
      {cudaDevAttrGlobalMemoryBusWidth, 384}};
  return attributes.contains(attribute) ? give(value, attributes.at(attribute)) : cudaErrorInvalidValue;
}

cudaError_t __wrap_cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, unsigned long long,
                                                    cudaDriverEntryPointQueryResult*) {
  const std::string_view wanted = name;
  if (wanted == "cuCtxGetId") return give(function, reinterpret_cast<void*>(context_id));
  return give(function, wanted == "cuCtxGetCurrent" ? reinterpret_cast<void*>(current_context) : nullptr);
}

cudaError_t __wrap_cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const bool is_block = state.blocks.contains(const_cast<void*>(address));
  return give(&attributes->type, is_block ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered);
}

cudaError_t __wrap_cudaMalloc(void** block, std::size_t bytes) { return allocate(block, bytes); }

// It waits only for its own GPU.
cudaError_t __wrap_cudaFree(void* block) {
  for (resource& each : resources) {
    if (each.context == contexts[state.current]) each.run_until(each.work.size());
  }
  release(block, state.current);
  return cudaSuccess;
}

cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  return state.has_pools ? create(pool) : cudaErrorNotSupported;
}

cudaError_t __wrap_cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }

cudaError_t __wrap_cudaMallocFromPoolAsync(void** block, std::size_t bytes, cudaMemPool_t pool, cudaStream_t) {
  resource_of(pool);
  return allocate(block, bytes);
}

cudaError_t __wrap_cudaFreeAsync(void* block, cudaStream_t stream) {
  queue(stream, [block, gpu = state.current] { release(block, gpu); });
  return cudaSuccess;
}

cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  queue(stream, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t __wrap_cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  queue(stream, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

cudaError_t __wrap_cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) { return create(stream); }
cudaError_t __wrap_cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t __wrap_cudaStreamQuery(cudaStream_t) { return state.is_stuck ? cudaErrorNotReady : cudaSuccess; }

cudaError_t __wrap_cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return give(id, reinterpret_cast<std::uintptr_t>(&resource_of(stream)));
}

#if CUDART_VERSION >= 13000
cudaError_t __wrap_cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus* status) {
#else
cudaError_t __wrap_cudaStreamGetCaptureInfo_v2(cudaStream_t, cudaStreamCaptureStatus* status) {
#endif
  return give(status, cudaStreamCaptureStatusNone);
}

cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t stream) {
  resource_of(stream).run_until(resource_of(stream).work.size());
  return cudaSuccess;
}

cudaError_t __wrap_cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return create(event); }

cudaError_t __wrap_cudaEventDestroy(cudaEvent_t event) {
  resource_of(event);
  return cudaSuccess;
}

cudaError_t __wrap_cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  resource_of(event).stream = &resource_of(stream);
  resource_of(event).position = resource_of(stream).work.size();
  return cudaSuccess;
}

cudaError_t __wrap_cudaEventSynchronize(cudaEvent_t event) {
  resource_of(event).stream->run_until(resource_of(event).position);
  return cudaSuccess;
}

cudaError_t __wrap_cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  queue(stream, [point = resource_of(event)] { point.stream->run_until(point.position); });
  return cudaSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-named-parameter)

}  // namespace weft_test::mock
