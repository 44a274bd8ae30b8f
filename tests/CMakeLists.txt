find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Quicker to build. For nvcc this sets only the host code: kernels are always fully optimised.
set(CMAKE_CXX_FLAGS_RELEASE -O1)
set(CMAKE_CUDA_FLAGS_RELEASE -O1)

add_library(weft_test_support INTERFACE)
target_include_directories(weft_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_test_support INTERFACE weft_develop GTest::gmock_main)

# The same cases run on every policy.
set(typed_suites blas_test.cpp containers_test.cpp linalg_test.cpp merge_test.cpp primitives_test.cpp reduce_test.cpp
                 scan_test.cpp segmented_sort_test.cpp select_test.cpp sort_by_key_test.cpp sort_test.cpp
                 transform_test.cpp views_test.cpp)

add_executable(host_tests ${typed_suites} host/host_policies_test.cpp host/overlap_test.cpp
                          host/sort_objects_test.cpp)
target_link_libraries(host_tests PRIVATE weft_test_support)
foreach(component omp tbb)
  if(TARGET weft::${component})
    string(TOUPPER ${component} name)
    target_link_libraries(host_tests PRIVATE weft::${component})
    target_compile_definitions(host_tests PRIVATE WEFT_TEST_${name})
  else()
    message(WARNING "weft::${component} is not available here, so its policy is not tested")
  endif()
endforeach()
gtest_discover_tests(host_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS host)

if(WEFT_NO_CUDA)
  add_test(NAME gpu_tests COMMAND sh -c "echo no CUDA toolkit; test \"\${WEFT_REQUIRE_GPU:-0}\" = 0 && exit 77")
  set_tests_properties(gpu_tests PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
else()
  foreach(part oldest_gpu this_build)
    add_library(part_for_${part} OBJECT gpu/mixed_part.cu)
    target_link_libraries(part_for_${part} PRIVATE weft_test_support)
    target_compile_definitions(part_for_${part} PRIVATE WEFT_PART=part_for_${part})
  endforeach()
  set_target_properties(part_for_oldest_gpu PROPERTIES CUDA_ARCHITECTURES 75-virtual)

  add_executable(gpu_tests gpu/huge_test.cu gpu/interop_test.cu gpu/mixed_test.cpp gpu/sort_interop_test.cu
                           gpu/splitting_test.cu gpu/streams_test.cu)
  weft_sources_as_cuda(gpu_tests ${typed_suites})
  target_link_libraries(gpu_tests PRIVATE weft_test_support part_for_oldest_gpu part_for_this_build)
  gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS gpu)
endif()

add_subdirectory(compile)

if(WEFT_INSTALL AND TARGET weft::omp)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
  if(WEFT_NO_CUDA)
    set(cuda_option -DWEFT_NO_CUDA=ON)
  else()
    set(cuda_option -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  endif()
  add_test(NAME Package.Installs COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_test(NAME Package.IsFoundAndUsed
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/package consumer
                   --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${prefix} ${cuda_option}
                   --test-command consumer)
  set_tests_properties(Package.Installs PROPERTIES LABELS host FIXTURES_SETUP installed)
  set_tests_properties(Package.IsFoundAndUsed PROPERTIES LABELS host FIXTURES_REQUIRED installed)
endif()
