if(WEFT_NO_CUDA)
  message(FATAL_ERROR "The benchmarks need the CUDA toolkit")
endif()
find_package(benchmark CONFIG REQUIRED)

# Benchmarks that will be timed are compiled one by one, so that no file affects another's code.
if(NOT WEFT_NO_GPU)
  set(WEFT_BATCH_SIZE 1)
endif()

add_library(blas_bench OBJECT)  # uses no CCCL, so both programs share it
weft_sources_as_cuda(blas_bench blas1_bench.cu blas2_bench.cu blas3_bench.cu)
target_link_libraries(blas_bench PUBLIC weft_develop benchmark::benchmark CUDA::cublas)

function(weft_add_benchmarks name)
  add_executable(${name} host_bench.cpp)
  weft_sources_as_cuda(${name} harness.cu merge_bench.cu primitives_bench.cu segmented_sort_bench.cu sort_bench.cu
                       suffix_array_bench.cu compact_bench.cu histogram_bench.cu segments_bench.cu streaming_bench.cu)
  target_link_libraries(${name} PRIVATE blas_bench weft::omp weft::tbb ${CMAKE_DL_LIBS})
endfunction()

weft_add_benchmarks(bench)
add_custom_target(benchmarks DEPENDS bench)
if(WEFT_OTHER_CCCL)
  weft_add_benchmarks(bench_other_cccl)
  target_include_directories(bench_other_cccl BEFORE PRIVATE ${WEFT_OTHER_CCCL})
  add_dependencies(benchmarks bench_other_cccl)
endif()
