# The reference BLAS testers, on a libblas.so.3 that is made of weft::blas.
find_path(WEFT_BLAS_TESTERS xblat1s PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas DOC "The folder of the reference BLAS testers")
if(NOT WEFT_BLAS_TESTERS)
  message(WARNING "The reference BLAS testers (Debian's libblas-test) are not here, so the netlib tests are left out")
  return()
endif()

set(routines s_routines.cpp d_routines.cpp c_routines.cpp z_routines.cpp)
add_library(netlib_host SHARED ${routines})
target_compile_options(netlib_host PRIVATE -O2)  # LAPACK makes millions of calls
if(TARGET weft::omp)
  target_link_libraries(netlib_host PRIVATE weft::omp)
endif()
set(policies host)

if(NOT WEFT_NO_CUDA)
  set(WEFT_BATCH_SIZE 1)  # each file has a `T` of its own
  add_library(netlib_gpu SHARED)
  weft_sources_as_cuda(netlib_gpu ${routines})
  list(APPEND policies gpu)
endif()

foreach(policy IN LISTS policies)
  target_link_libraries(netlib_${policy} PRIVATE weft_develop)
  set_target_properties(netlib_${policy} PROPERTIES OUTPUT_NAME blas SOVERSION 3 LIBRARY_OUTPUT_DIRECTORY ${policy})
  foreach(level 1 2 3)
    foreach(precision s d c z)
      set(name Netlib.${policy}.xblat${level}${precision})
      add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_tester ${WEFT_BLAS_TESTERS}
                                    $<TARGET_FILE_DIR:netlib_${policy}> ${policy} ${level} ${precision})
      set_tests_properties(${name} PROPERTIES LABELS "netlib;${policy}" SKIP_RETURN_CODE 77)
    endforeach()
  endforeach()
endforeach()

find_path(WEFT_LAPACK_TESTERS xlintsts PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack DOC "The folder of LAPACK's testers")
if(NOT WEFT_LAPACK_TESTERS)
  message(WARNING "LAPACK's testers (Debian's liblapack-test) are not here, so their tests are left out")
  return()
endif()
foreach(precision s d c z)
  set(name Netlib.host.xlintst${precision})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_lapack_tester ${WEFT_LAPACK_TESTERS}
                                $<TARGET_FILE_DIR:netlib_host> ${precision})
  set_tests_properties(${name} PROPERTIES LABELS "netlib;host" ENVIRONMENT OMP_NUM_THREADS=1 COST 200)
endforeach()
