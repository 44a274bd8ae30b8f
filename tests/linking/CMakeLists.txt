# Objects with different default streams, and shared libraries with CUDA runtimes of their own. Without optimisation,
# they all share the inline functions that the linker meets first.
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELEASE "")

function(weft_add_part name kind)
  add_library(${name} ${kind} part.cu)
  target_link_libraries(${name} PRIVATE weft_develop)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE WEFT_PART=${name})
  target_compile_options(${name} PRIVATE ${ARGN})
endfunction()

weft_add_part(per_thread_object OBJECT --default-stream per-thread)
weft_add_part(legacy_object OBJECT)
weft_add_part(first_library SHARED)
weft_add_part(second_library SHARED)
weft_add_part(hidden_library SHARED -Xcompiler=-fvisibility=hidden)

add_library(linking_test OBJECT linking_test.cpp)
target_link_libraries(linking_test PRIVATE weft_test_support)
set(objects $<TARGET_OBJECTS:per_thread_object> $<TARGET_OBJECTS:linking_test> $<TARGET_OBJECTS:legacy_object>)
foreach(order forward backward)
  add_executable(linking_${order}_tests ${objects})
  set_target_properties(linking_${order}_tests PROPERTIES LINKER_LANGUAGE CUDA)
  target_link_libraries(linking_${order}_tests PRIVATE weft_test_support first_library second_library hidden_library)
  gtest_discover_tests(linking_${order}_tests DISCOVERY_MODE PRE_TEST TEST_SUFFIX .${order} PROPERTIES LABELS gpu)
  list(REVERSE objects)
endforeach()
