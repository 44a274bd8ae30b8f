# Run by CTest. Adds a test for each suite of `program`, named as in Scan.omp, given a `prefix` and the `schedulers`.
execute_process(COMMAND ${program} --gtest_list_tests OUTPUT_VARIABLE listing RESULT_VARIABLE status)
string(REGEX MATCHALL "\n[A-Za-z0-9_/]+\\.( +# TypeParam = [^\n]*)?\n" suites "\n${listing}")
if(NOT status EQUAL 0 OR NOT suites)
  add_test(${program}_lists_no_tests false)
  return()
endif()

function(add_suite name suite)
  add_test(${prefix}${name} ${program} --gtest_filter=${suite}.* --gtest_brief=1)
  # OpenMP's idle threads would otherwise spin on the cores that other tests need.
  set_tests_properties(${prefix}${name} PROPERTIES LABELS host TIMEOUT 900
                       ENVIRONMENT "RC_PARAMS=seed=1 max_success=40;OMP_WAIT_POLICY=passive;${ARGN}")
endfunction()

foreach(line IN LISTS suites)
  string(REGEX MATCH "([A-Za-z0-9_]+)[/0-9]*" suite "${line}")
  set(name ${CMAKE_MATCH_1})
  if(line MATCHES "runtime_scheduler")
    foreach(scheduler IN LISTS schedulers)
      # A suite that is also compiled for `weft::seq` itself runs on that instead.
      if(NOT (scheduler STREQUAL "seq" AND suites MATCHES "\n${name}/[^\n]*sequential_scheduler"))
        add_suite(${name}.${scheduler} ${suite} WEFT_TEST_SCHEDULER=${scheduler})
      endif()
    endforeach()
  elseif(line MATCHES "sequential_scheduler")
    add_suite(${name}.seq ${suite})
  elseif(line MATCHES "([a-z]+)_scheduler")
    add_suite(${name}.${CMAKE_MATCH_1} ${suite})
  else()
    add_suite(${suite} ${suite})
  endif()
endforeach()
