find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# Quicker to build: -Og compiles as fast as -O0, and runs much faster. For nvcc the level sets only the host code.
set(CMAKE_CXX_FLAGS_RELEASE -Og)
set(CMAKE_CUDA_FLAGS_RELEASE -O1)
if(WEFT_NO_GPU)
  set(CMAKE_CUDA_FLAGS_RELEASE -O0)
endif()

include(support/support.cmake)

# The folders whose files make up host_tests and gpu_tests. A file's name says which of the two it joins:
#   *_test.cpp       both
#   *_host_test.cpp  host_tests
#   *_test.cu        gpu_tests
# Files that are compiled in one batch instantiate what they have in common once, so related folders are neighbours.
set(folders blas linalg lapack sparse streamed grid histogram random
            sort axis group sets search differential numbers
            reduce scan segments compact transform interop workloads collectives memory
            views execution robustness large)

set(host_suites "")
set(gpu_suites "")
foreach(folder IN LISTS folders)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*_test.cpp ${folder}/*_test.cu)
  list(APPEND host_suites ${files})
  list(APPEND gpu_suites ${files})
endforeach()
list(FILTER host_suites EXCLUDE REGEX "\\.cu$|^large/")
list(FILTER gpu_suites EXCLUDE REGEX "_host_test\\.cpp$")
if(WEFT_NO_CUDA)
  list(REMOVE_ITEM host_suites execution/nvtx_host_test.cpp interop/thrust_forms_test.cpp)
endif()

weft_add_host_tests(host_tests SANITIZE address,undefined SOURCES ${host_suites}
                    LINK tested_schedulers rapidcheck $<TARGET_NAME_IF_EXISTS:thrust_oracle> ${CMAKE_DL_LIBS})
weft_add_host_tests(long_tests SOURCES large/long_ranges_host_test.cpp)
target_compile_options(long_tests PRIVATE -O2)
if(WEFT_SANITIZE)
  weft_add_host_tests(race_tests SANITIZE thread PREFIX Races.
                      SOURCES differential/differential_test.cpp robustness/faults_test.cpp)
  target_compile_definitions(race_tests PRIVATE WEFT_TEST_THREADS)
endif()

# One test stands for all that are not built.
if(WEFT_NO_CUDA OR WEFT_NO_GPU)
  set(reason "no GPU was found and no architecture was named")
  if(WEFT_NO_CUDA)
    set(reason "there is no CUDA toolkit")
  endif()
  add_test(NAME gpu_tests
           COMMAND sh -c "echo The GPU tests are not run: ${reason}.; test \"\${WEFT_REQUIRE_GPU:-0}\" = 0 && exit 77")
  set_tests_properties(gpu_tests PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

if(NOT WEFT_NO_CUDA)
  weft_add_gpu_program(gpu_tests)
  weft_sources_as_cuda(gpu_tests ${gpu_suites})
  target_link_libraries(gpu_tests PRIVATE weft_test_support thrust_oracle)
  weft_add_gpu_tests(gpu_tests TEST_FILTER -Scratch.*)
  weft_add_gpu_tests(gpu_tests TEST_FILTER Scratch.* PROPERTIES RUN_SERIAL ON)

  add_subdirectory(libraries)
  add_subdirectory(linking)
  add_subdirectory(mocks)
  add_subdirectory(nvrtc)
endif()

foreach(example add blur device_query mixture_of_experts page_rank shortest_paths sparse_product video_frame workloads)
  if(TARGET ${example})
    add_test(NAME Example.${example} COMMAND ${example})
    set_tests_properties(Example.${example} PROPERTIES LABELS host)
  endif()
endforeach()

add_subdirectory(compile)
add_subdirectory(distributed)
add_subdirectory(docs)
add_subdirectory(flags)
add_subdirectory(image)
add_subdirectory(netlib)
add_subdirectory(package)
