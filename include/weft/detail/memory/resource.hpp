// A user's memory resource with its type erased, so that choosing one does not compile the kernels again.
#pragma once

#include <cstddef>
#include <weft/detail/core/errors.hpp>

struct CUstream_st;  // what cudaStream_t points at

namespace weft::detail {

// libcu++ renamed a resource's members in CCCL 3.1. Each concept here admits both spellings.
template <class Resource>
concept stream_first_resource = requires(Resource& resource, CUstream_st* stream, void* block, std::size_t n) {
  resource.deallocate(stream, block, n, n);
};

template <class Resource>
concept stream_resource =
    stream_first_resource<Resource> || requires(Resource& resource, CUstream_st* stream, void* block, std::size_t n) {
      resource.deallocate_async(block, n, n, stream);
    };

template <class Resource>
concept sync_named_resource =
    requires(Resource& resource, void* block, std::size_t n) { resource.deallocate_sync(block, n, n); };

template <class Resource>
concept host_resource = sync_named_resource<Resource> ||
                        requires(Resource& resource, void* block, std::size_t n) { resource.deallocate(block, n, n); };

// In a graph, scratch of this size is worth sharing between calls that need different amounts.
inline constexpr std::size_t large_scratch_bytes = std::size_t{8} << 20;

struct block_request {
  std::size_t bytes;
  std::size_t alignment;
  bool is_scratch = true;  // false for a container's storage
};

class resource_ref {
 public:
  constexpr resource_ref() = default;

  template <stream_resource Resource>
  static resource_ref stream_ordered(Resource& resource) {
    return {&resource,
            [](void* self, block_request request, CUstream_st* stream) -> void* {
              if constexpr (stream_first_resource<Resource>) {
                return static_cast<Resource*>(self)->allocate(stream, request.bytes, request.alignment);
              } else {
                return static_cast<Resource*>(self)->allocate_async(request.bytes, request.alignment, stream);
              }
            },
            [](void* self, void* block, block_request request, CUstream_st* stream) {
              if constexpr (stream_first_resource<Resource>) {
                static_cast<Resource*>(self)->deallocate(stream, block, request.bytes, request.alignment);
              } else {
                static_cast<Resource*>(self)->deallocate_async(block, request.bytes, request.alignment, stream);
              }
            }};
  }

  template <host_resource Resource>
  static resource_ref synchronous(Resource& resource) {
    return {&resource,
            [](void* self, block_request request, CUstream_st* /*stream*/) -> void* {
              if constexpr (sync_named_resource<Resource>) {
                return static_cast<Resource*>(self)->allocate_sync(request.bytes, request.alignment);
              } else {
                return static_cast<Resource*>(self)->allocate(request.bytes, request.alignment);
              }
            },
            [](void* self, void* block, block_request request, CUstream_st* /*stream*/) {
              if constexpr (sync_named_resource<Resource>) {
                static_cast<Resource*>(self)->deallocate_sync(block, request.bytes, request.alignment);
              } else {
                static_cast<Resource*>(self)->deallocate(block, request.bytes, request.alignment);
              }
            }};
  }

  explicit operator bool() const { return resource_ != nullptr; }

  [[nodiscard]] void* allocate(block_request request, CUstream_st* stream = nullptr) const {
    void* block = allocate_(resource_, request, stream);
    if (block == nullptr) throw out_of_memory(join("the memory resource has no block of ", request.bytes, " bytes"));
    return block;
  }

  void deallocate(void* block, block_request request, CUstream_st* stream = nullptr) const noexcept {
    deallocate_(resource_, block, request, stream);
  }

 private:
  using allocator = void* (*)(void*, block_request, CUstream_st*);
  using deallocator = void (*)(void*, void*, block_request, CUstream_st*);

  resource_ref(void* resource, allocator allocate, deallocator deallocate)
      : resource_(resource), allocate_(allocate), deallocate_(deallocate) {}

  void* resource_ = nullptr;
  allocator allocate_ = nullptr;
  deallocator deallocate_ = nullptr;
};

}  // namespace weft::detail
