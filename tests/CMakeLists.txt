find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# Quicker to build: -Og compiles as fast as -O0, and runs much faster. For nvcc the level sets only the host code.
set(CMAKE_CXX_FLAGS_RELEASE -Og)
set(CMAKE_CUDA_FLAGS_RELEASE -O1)

add_library(weft_test_support INTERFACE)
target_include_directories(weft_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_test_support INTERFACE weft_develop GTest::gmock_main)

# The same cases run on every policy. Files in one batch parse GoogleTest once and instantiate what they have in common
# once, so related suites are listed together.
set(typed_suites blas_test.cpp blas_level1_test.cpp blas_level2_test.cpp blas_level3_test.cpp gemm_test.cpp
                 linalg_test.cpp linalg_level3_test.cpp streamed_test.cpp known_failures_test.cpp limits_test.cpp
                 containers_test.cpp views_test.cpp transform_test.cpp reduce_test.cpp
                 scan_test.cpp differential_test.cpp merge_test.cpp segmented_sort_test.cpp select_test.cpp
                 sort_by_key_test.cpp sort_test.cpp sets_test.cpp search_test.cpp compact_test.cpp by_key_test.cpp
                 segments_test.cpp grid_test.cpp reproducible_test.cpp histogram_test.cpp random_test.cpp
                 fusion_test.cpp first_test.cpp faults_test.cpp workloads_test.cpp bad_data_test.cpp aliasing_test.cpp
                 comparators_test.cpp lookup_test.cpp numbers_test.cpp special_values_test.cpp)

# Thrust, which comes with the CUDA toolkit, is the oracle for the iterator forms.
if(NOT WEFT_NO_CUDA)
  list(APPEND typed_suites thrust_forms_test.cpp)
  add_library(thrust_oracle STATIC support/thrust_oracle.cpp)
  target_include_directories(thrust_oracle PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(thrust_oracle PRIVATE weft_develop GTest::gmock)
  target_link_libraries(weft_test_support INTERFACE thrust_oracle)
endif()

set(host_policies "")
foreach(component omp tbb)
  if(TARGET weft::${component})
    string(TOUPPER ${component} name)
    add_library(tested_${component} INTERFACE)
    target_link_libraries(tested_${component} INTERFACE weft::${component})
    target_compile_definitions(tested_${component} INTERFACE WEFT_TEST_${name})
    list(APPEND host_policies tested_${component})
  else()
    message(WARNING "weft::${component} is not available here, so its policy is not tested")
  endif()
endforeach()

# Checks that are calls and traps build twice as fast as those written out.
set(quick_sanitizing -fsanitize-undefined-trap-on-error -fno-sanitize=vptr -fno-sanitize-address-use-after-scope
                     --param=asan-instrumentation-with-call-threshold=0)

function(weft_add_host_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "SANITIZE;PREFIX" "SOURCES;LINK")
  add_executable(${name} ${given_SOURCES})
  target_link_libraries(${name} PRIVATE weft_test_support ${given_LINK})
  if(WEFT_BATCH_SIZE GREATER 1)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${WEFT_BATCH_SIZE})
  endif()
  if(WEFT_SANITIZE AND given_SANITIZE)
    target_compile_options(${name} PRIVATE -fsanitize=${given_SANITIZE} ${quick_sanitizing})
    target_link_options(${name} PRIVATE -fsanitize=${given_SANITIZE})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST TEST_PREFIX "${given_PREFIX}"
                       PROPERTIES LABELS host ENVIRONMENT "RC_PARAMS=seed=1 max_success=40")
endfunction()

weft_add_host_tests(host_tests SANITIZE address,undefined LINK ${host_policies} rapidcheck ${CMAKE_DL_LIBS}
                    SOURCES ${typed_suites} host/overlap_test.cpp host/host_policies_test.cpp host/porting_test.cpp
                            host/properties_test.cpp host/sort_objects_test.cpp)
weft_add_host_tests(long_tests SOURCES host/long_ranges_test.cpp LINK ${host_policies})
target_compile_options(long_tests PRIVATE -O2)
if(WEFT_SANITIZE)
  weft_add_host_tests(race_tests SANITIZE thread PREFIX Races. SOURCES differential_test.cpp faults_test.cpp)
  target_compile_definitions(race_tests PRIVATE WEFT_TEST_THREADS)
endif()
if(NOT WEFT_NO_CUDA)
  target_sources(host_tests PRIVATE host/nvtx_test.cpp)
endif()

if(WEFT_NO_CUDA)
  add_test(NAME gpu_tests COMMAND sh -c "echo no CUDA toolkit; test \"\${WEFT_REQUIRE_GPU:-0}\" = 0 && exit 77")
  set_tests_properties(gpu_tests PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
else()
  add_library(part_for_host OBJECT gpu/mixed_test.cpp)
  target_link_libraries(part_for_host PRIVATE weft_test_support)
  set(parts $<TARGET_OBJECTS:part_for_host>)
  foreach(architecture 75 90 90a)
    add_library(part_for_${architecture} OBJECT gpu/mixed_part.cu)
    target_link_libraries(part_for_${architecture} PRIVATE weft_test_support)
    target_compile_definitions(part_for_${architecture} PRIVATE WEFT_PART=part_for_${architecture})
    set_target_properties(part_for_${architecture} PROPERTIES CUDA_ARCHITECTURES ${architecture}-virtual)
    list(APPEND parts $<TARGET_OBJECTS:part_for_${architecture}>)
  endforeach()
  foreach(order forward backward)  # the linker keeps the first of the functions that several objects have
    add_executable(mixed_${order}_tests ${parts})
    set_target_properties(mixed_${order}_tests PROPERTIES LINKER_LANGUAGE CUDA)
    target_link_libraries(mixed_${order}_tests PRIVATE weft_test_support)
    gtest_discover_tests(mixed_${order}_tests DISCOVERY_MODE PRE_TEST TEST_SUFFIX .${order} PROPERTIES LABELS gpu)
    list(REVERSE parts)
  endforeach()

  add_executable(gpu_tests)
  weft_sources_as_cuda(gpu_tests ${typed_suites} gpu/graphs_test.cu gpu/matrix_graphs_test.cu gpu/errors_test.cu
                       gpu/result_page_test.cu gpu/load_test.cu gpu/streams_test.cu gpu/memory_kinds_test.cu
                       linalg/gemm_tiles_test.cu gpu/collectives_test.cu gpu/huge_test.cu gpu/in_kernel_test.cu
                       gpu/interop_test.cu gpu/sort_interop_test.cu sort/splitting_test.cu gpu/fault_channel_test.cu
                       gpu/queued_work_test.cu gpu/scratch_test.cu)
  target_link_libraries(gpu_tests PRIVATE weft_test_support)
  gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST TEST_FILTER -Scratch.* PROPERTIES LABELS gpu)
  gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST TEST_FILTER Scratch.* PROPERTIES LABELS gpu RUN_SERIAL ON)

  add_executable(nested_tests gpu/nested_test.cu)
  set_target_properties(nested_tests PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  target_link_libraries(nested_tests PRIVATE weft_test_support)
  gtest_discover_tests(nested_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS gpu)

  add_subdirectory(libraries)
  add_subdirectory(linking)
  add_subdirectory(mocks)
endif()

foreach(example add blur device_query shortest_paths sparse_product workloads)
  if(TARGET ${example})
    add_test(NAME Example.${example} COMMAND ${example})
    set_tests_properties(Example.${example} PROPERTIES LABELS host)
  endif()
endforeach()

add_subdirectory(compile)
add_subdirectory(distributed)
add_subdirectory(docs)
add_subdirectory(flags)
add_subdirectory(netlib)
add_subdirectory(package)
