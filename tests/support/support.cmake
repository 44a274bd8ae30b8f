# The libraries that the test programs share, and the functions that add those programs to CTest.
add_library(weft_test_support INTERFACE)
target_include_directories(weft_test_support INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(weft_test_support INTERFACE weft_develop GTest::gmock_main)

# Thrust, which comes with the CUDA toolkit, is the oracle for the iterator forms.
if(NOT WEFT_NO_CUDA)
  add_library(thrust_oracle STATIC support/thrust_oracle.cpp)
  target_link_libraries(thrust_oracle PRIVATE weft_test_support)
endif()

set(schedulers seq)
add_library(tested_schedulers INTERFACE)
foreach(component omp tbb)
  if(TARGET weft::${component})
    string(TOUPPER ${component} name)
    target_link_libraries(tested_schedulers INTERFACE weft::${component})
    target_compile_definitions(tested_schedulers INTERFACE WEFT_TEST_${name})
    list(APPEND schedulers ${component})
  else()
    message(WARNING "weft::${component} is not available here, so its policy is not tested")
  endif()
endforeach()

add_library(runtime_policy STATIC support/runtime_policy.cpp)
target_link_libraries(runtime_policy PRIVATE weft_test_support tested_schedulers)

# Gives CTest one test for each suite of a host program and each scheduler. They are listed when CTest starts.
function(weft_discover_suites program prefix)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${program}_suites.cmake)
  file(GENERATE OUTPUT ${script} CONTENT "
    set(program [[$<TARGET_FILE:${program}>]])
    set(prefix [[${prefix}]])
    set(schedulers ${schedulers})
    include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/add_suites.cmake]])\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# Checks that are calls and traps build twice as fast as those written out.
set(quick_sanitizing -fsanitize-undefined-trap-on-error -fno-sanitize=vptr -fno-sanitize-address-use-after-scope
                     --param=asan-instrumentation-with-call-threshold=0)

function(weft_add_host_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "SANITIZE;PREFIX" "SOURCES;LINK")
  add_executable(${name} ${given_SOURCES})
  target_link_libraries(${name} PRIVATE weft_test_support runtime_policy ${given_LINK})
  if(WEFT_BATCH_SIZE GREATER 1)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${WEFT_BATCH_SIZE})
  endif()
  if(WEFT_SANITIZE AND given_SANITIZE)
    target_compile_options(${name} PRIVATE -fsanitize=${given_SANITIZE} ${quick_sanitizing})
    target_link_options(${name} PRIVATE -fsanitize=${given_SANITIZE})
  endif()
  weft_discover_suites(${name} "${given_PREFIX}")
endfunction()

# Gives CTest each test of a program that needs a GPU, in a process of its own, since a failed kernel ends its context.
# The other arguments are those of gtest_discover_tests.
function(weft_add_gpu_tests program)
  weft_mark_as_gpu_code(${program})
  if(NOT WEFT_NO_GPU)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" PROPERTIES)
    gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 ${given_UNPARSED_ARGUMENTS}
                         PROPERTIES LABELS gpu ${given_PROPERTIES})
  endif()
endfunction()
