if(WEFT_NO_CUDA)
  message(FATAL_ERROR "The benchmarks need the CUDA toolkit")
endif()
find_package(benchmark CONFIG REQUIRED)

# Benchmarks that will be timed are compiled one by one, so that no file affects another's code.
if(NOT WEFT_NO_GPU)
  set(WEFT_BATCH_SIZE 1)
endif()

function(weft_add_benchmarks name)
  add_executable(${name} other_peers.cpp host_bench.cpp)
  weft_sources_as_cuda(${name} harness.cu merge_bench.cu primitives_bench.cu segmented_sort_bench.cu sort_bench.cu
                       suffix_array_bench.cu compact_bench.cu histogram_bench.cu segments_bench.cu streaming_bench.cu
                       workloads/splat_binning_bench.cu workloads/group_by_bench.cu workloads/conjugate_gradient_bench.cu
                       workloads/nearest_neighbours_bench.cu workloads/token_sampling_bench.cu)
  target_link_libraries(${name} PRIVATE weft_develop benchmark::benchmark CUDA::cublas weft::omp weft::tbb ${CMAKE_DL_LIBS})
endfunction()

# The build of OpenBLAS that uses OpenMP, so that both run on the same threads.
set(openblas_folder ${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
find_library(WEFT_OPENBLAS NAMES libopenblas.a openblas HINTS /usr/lib/${openblas_folder} REQUIRED)
find_path(WEFT_OPENBLAS_HEADERS cblas.h HINTS /usr/include/${openblas_folder} REQUIRED)
set(WEFT_BENCH_CPU native CACHE STRING "The CPU that will run the host's gemm benchmark, as -march names it")
set_source_files_properties(host_gemm_bench.cpp PROPERTIES
                            COMPILE_OPTIONS "-march=${WEFT_BENCH_CPU};-isystem${WEFT_OPENBLAS_HEADERS}")

add_executable(first_gemm first_gemm.cu)
target_link_libraries(first_gemm PRIVATE weft_develop ${CMAKE_DL_LIBS})
set_target_properties(first_gemm PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})  # where it finds cuBLAS

weft_add_benchmarks(bench)
target_sources(bench PRIVATE host_gemm_bench.cpp start_up_bench.cpp)
weft_sources_as_cuda(bench blas1_bench.cu blas2_bench.cu blas3_bench.cu gemm_bench.cu growth_bench.cu larger_than_gpu_bench.cu)
target_link_libraries(bench PRIVATE ${WEFT_OPENBLAS})
add_custom_target(benchmarks DEPENDS bench first_gemm)
if(WEFT_OTHER_CCCL)
  weft_add_benchmarks(bench_other_cccl)
  target_compile_definitions(bench_other_cccl PRIVATE WEFT_BENCH_CCCL_ONLY)
  target_include_directories(bench_other_cccl BEFORE PRIVATE ${WEFT_OTHER_CCCL})
  add_dependencies(benchmarks bench_other_cccl)
endif()
