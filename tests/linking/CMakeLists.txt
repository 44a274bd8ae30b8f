# Programs whose objects are built in different ways. Without optimisation, the objects all share the inline functions that
# the linker meets first.
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELEASE "")

# Links the objects in both orders, because the linker keeps the first of the functions that several objects have.
function(weft_add_both_link_orders name objects)
  weft_mark_as_gpu_code(${objects})
  list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  foreach(order forward backward)
    add_executable(${name}_${order}_tests ${objects})
    set_target_properties(${name}_${order}_tests PROPERTIES LINKER_LANGUAGE CUDA)
    target_link_libraries(${name}_${order}_tests PRIVATE weft_test_support ${ARGN})
    weft_add_gpu_tests(${name}_${order}_tests TEST_SUFFIX .${order})
    list(REVERSE objects)
  endforeach()
endfunction()

function(weft_add_part name kind source)
  add_library(${name} ${kind} ${source})
  target_link_libraries(${name} PRIVATE weft_develop)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE WEFT_PART=${name})
  target_compile_options(${name} PRIVATE ${ARGN})
  weft_mark_as_gpu_code(${name})
endfunction()

# Objects with different default streams, and shared libraries with CUDA runtimes of their own.
weft_add_part(per_thread_object OBJECT part.cu --default-stream per-thread)
weft_add_part(legacy_object OBJECT part.cu)
weft_add_part(first_library SHARED part.cu)
weft_add_part(second_library SHARED part.cu)
weft_add_part(hidden_library SHARED part.cu -Xcompiler=-fvisibility=hidden)
add_library(linking_test OBJECT linking_test.cpp)
target_link_libraries(linking_test PRIVATE weft_test_support)
weft_add_both_link_orders(linking "per_thread_object;linking_test;legacy_object" first_library second_library hidden_library)

# A host compiler's object, and objects for three architectures.
add_library(part_for_host OBJECT mixed_test.cpp)
target_link_libraries(part_for_host PRIVATE weft_test_support)
foreach(architecture 75 90 90a)
  weft_add_part(part_for_${architecture} OBJECT mixed_part.cu)
  set_target_properties(part_for_${architecture} PROPERTIES CUDA_ARCHITECTURES ${architecture}-virtual)
endforeach()
weft_add_both_link_orders(mixed "part_for_host;part_for_75;part_for_90;part_for_90a")

# Relocatable device code.
add_executable(nested_tests nested_test.cu)
# Unoptimised relocatable code calls functions that need more registers than a kernel of 1,024 threads may have.
set_target_properties(nested_tests PROPERTIES CUDA_SEPARABLE_COMPILATION ON WEFT_ALWAYS_OPTIMISE ON)
target_link_libraries(nested_tests PRIVATE weft_test_support)
weft_add_gpu_tests(nested_tests)
