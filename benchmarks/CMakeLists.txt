if(WEFT_NO_CUDA)
  message(FATAL_ERROR "The benchmarks need the CUDA toolkit")
endif()
find_package(benchmark CONFIG REQUIRED)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# Benchmarks that will be timed are compiled one by one, so that no file affects another's code. Others are only checked.
if(WEFT_NO_GPU)
  set(CMAKE_CXX_FLAGS_RELEASE -O0)
  set(CMAKE_CUDA_FLAGS_RELEASE -O0)
else()
  set(WEFT_BATCH_SIZE 1)
endif()

# The .cu files of some folders.
function(weft_benchmarks_in result)
  list(TRANSFORM ARGN APPEND /*_bench.cu)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

weft_benchmarks_in(beside_cccl axis compact grid group histogram random reduce scan search segments sort transform workloads)
weft_benchmarks_in(beside_other_peers blas lapack large linalg sparse streamed)

function(weft_add_benchmarks name)
  weft_add_gpu_program(${name})
  target_sources(${name} PRIVATE support/other_peers.cpp support/sweep.cpp execution/host_bench.cpp)
  weft_sources_as_cuda(${name} support/harness.cu ${beside_cccl})
  target_link_libraries(${name} PRIVATE weft_develop benchmark::benchmark CUDA::cublas CUDA::cublasLt CUDA::curand
                        weft::omp weft::tbb ${CMAKE_DL_LIBS})
endfunction()

# The build of OpenBLAS that uses OpenMP, so that both run on the same threads.
set(openblas_folder ${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
find_library(WEFT_OPENBLAS NAMES libopenblas.a openblas HINTS /usr/lib/${openblas_folder} REQUIRED)
find_path(WEFT_OPENBLAS_HEADERS cblas.h HINTS /usr/include/${openblas_folder} REQUIRED)
set(WEFT_BENCH_CPU native CACHE STRING "The CPU that will run the host's gemm benchmark, as -march names it")
set_source_files_properties(linalg/host_gemm_bench.cpp PROPERTIES
                            COMPILE_OPTIONS "-march=${WEFT_BENCH_CPU};-isystem${WEFT_OPENBLAS_HEADERS}")

# Highway's VQSort. Debian has only its shared libraries, so scripts/bundle copies them.
find_library(WEFT_HIGHWAY hwy REQUIRED)
find_library(WEFT_HIGHWAY_SORT hwy_contrib REQUIRED)

add_executable(first_gemm linalg/first_gemm.cu)
target_link_libraries(first_gemm PRIVATE weft_develop ${CMAKE_DL_LIBS})
set_target_properties(first_gemm PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})  # where it finds cuBLAS

weft_add_gpu_program(gemm_candidates)
weft_sources_as_cuda(gemm_candidates tuning/gemm_candidates.cu)
target_link_libraries(gemm_candidates PRIVATE weft_develop)

weft_add_benchmarks(bench)
target_sources(bench PRIVATE linalg/host_gemm_bench.cpp linalg/start_up_bench.cpp sort/host_sort_bench.cpp)
weft_sources_as_cuda(bench ${beside_other_peers})
target_link_libraries(bench PRIVATE CUDA::cusolver CUDA::cusparse ${WEFT_OPENBLAS} ${WEFT_HIGHWAY_SORT} ${WEFT_HIGHWAY})

# Some toolkits lack NPP. Without a GPU nothing is linked, so the headers that scripts/tools fetches are enough.
find_path(WEFT_NPP_HEADERS nppi.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
          ${PROJECT_SOURCE_DIR}/build/tools/npp/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
if(WEFT_NPP_HEADERS AND (TARGET CUDA::nppif OR WEFT_NO_GPU))
  weft_sources_as_cuda(bench image/image_bench.cu)
  target_compile_definitions(bench PRIVATE WEFT_BENCH_NPP)
  target_include_directories(bench SYSTEM PRIVATE ${WEFT_NPP_HEADERS})
  foreach(part nppicc nppidei nppif nppig nppim nppist)
    target_link_libraries(bench PRIVATE $<TARGET_NAME_IF_EXISTS:CUDA::${part}>)
  endforeach()
else()
  message(WARNING "The CUDA toolkit has no NPP, so the benchmarks of images are left out")
endif()

add_custom_target(benchmarks)
add_dependencies(benchmarks bench first_gemm gemm_candidates)
if(WEFT_OTHER_CCCL)
  weft_add_benchmarks(bench_other_cccl)
  target_compile_definitions(bench_other_cccl PRIVATE WEFT_BENCH_CCCL_ONLY)
  target_include_directories(bench_other_cccl BEFORE PRIVATE ${WEFT_OTHER_CCCL})
  add_dependencies(benchmarks bench_other_cccl)
endif()
