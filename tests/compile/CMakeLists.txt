# What the compiler alone can check.
set(flags -std=c++20 -I${PROJECT_SOURCE_DIR}/include)
list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_flags)

# GCC reads a precompiled header in place of one that has the same name but for .gch, if the flags agree.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(common ${CMAKE_CURRENT_BINARY_DIR}/mistakes.hpp)
  file(CONFIGURE OUTPUT ${common} CONTENT "#include <weft/weft.hpp>\n")
  add_custom_command(OUTPUT ${common}.gch DEPFILE ${common}.d VERBATIM
                     COMMAND ${CMAKE_CXX_COMPILER} ${flags} ${cuda_flags} -MD -MF ${common}.d -MT ${common}.gch
                             -x c++-header ${common} -o ${common}.gch)
  add_custom_target(mistakes_header ALL DEPENDS ${common}.gch)
  list(APPEND flags -include ${common})
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mistakes.cpp)
file(STRINGS mistakes.cpp markers REGEX "MISTAKE_")
foreach(marker IN LISTS markers)
  string(REGEX MATCH "MISTAKE_([a-z_]+)[^\"]*\"(.*)\"" parts "${marker}")
  set(mistake ${CMAKE_MATCH_1})
  set(words ${CMAKE_MATCH_2})
  set(command ${CMAKE_CXX_COMPILER} -fsyntax-only ${flags} ${cuda_flags} -DMISTAKE_${mistake} ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)
  if(mistake MATCHES "_nvcc$")
    set(command ${CMAKE_CUDA_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -DMISTAKE_${mistake} -x cu -ptx --extended-lambda
                -o ${mistake}.ptx ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)
  elseif(mistake STREQUAL "old_standard")
    list(APPEND command -std=c++17)
  endif()
  if(NOT (WEFT_NO_CUDA AND mistake MATCHES "^device_|_nvcc$"))
    add_test(NAME Mistake.${mistake} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" "-DWORDS=${words}"
                                             -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_one_error.cmake)
    set_tests_properties(Mistake.${mistake} PROPERTIES LABELS host)
  endif()
endforeach()

if(WEFT_NO_CUDA OR NOT TARGET weft::omp OR NOT TARGET weft::tbb)
  return()
endif()

# Optimised even without a GPU, so that ptxas checks the code that users get. It comes before the headers
# because Ninja starts jobs in order, and short ones at the end keep every core busy.
add_library(every_kernel OBJECT EXCLUDE_FROM_ALL every_kernel.cu)
target_link_libraries(every_kernel PRIVATE weft_develop)
set_target_properties(every_kernel PROPERTIES CUDA_ARCHITECTURES "75-real;80-real;90a-real;100-real"
                                              WEFT_ALWAYS_OPTIMISE ON)

# Relocatable device code has its own limits on registers.
add_library(every_relocatable_kernel OBJECT EXCLUDE_FROM_ALL every_kernel.cu)
target_link_libraries(every_relocatable_kernel PRIVATE weft_develop)
set_target_properties(every_relocatable_kernel PROPERTIES CUDA_ARCHITECTURES 90a-real CUDA_SEPARABLE_COMPILATION ON
                                                          WEFT_ALWAYS_OPTIMISE ON)

# If nvcc's two passes choose different kernels, the launch fails only on a GPU. But the host's stub for a kernel that
# the device lacks calls cudaLaunchKernel, which nothing else here does.
add_custom_target(no_missing_kernel VERBATIM
                  COMMAND sh -c "symbols=$(${CMAKE_NM} -u \"$0\") && ! echo \"$symbols\" | grep -w cudaLaunchKernel"
                          $<TARGET_OBJECTS:every_kernel>)
add_dependencies(no_missing_kernel every_kernel)

add_library(kernel_calls OBJECT kernel_calls.cu)
target_link_libraries(kernel_calls PRIVATE weft_test_support)
set_target_properties(kernel_calls PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 75-virtual)

add_library(comparator_copies OBJECT comparator_copies.cu)
target_link_libraries(comparator_copies PRIVATE weft_develop)
set_target_properties(comparator_copies PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 75-virtual
                                                   WEFT_ALWAYS_OPTIMISE ON)
add_test(NAME Comparators.AreCopiedToFewPlaces COMMAND ${CMAKE_COMMAND} -DPTX=$<TARGET_OBJECTS:comparator_copies> -DMAX=48
                                                       -P ${CMAKE_CURRENT_SOURCE_DIR}/count_copies.cmake)
set_tests_properties(Comparators.AreCopiedToFewPlaces PROPERTIES LABELS host)

# Each public header is compiled alone. A .cuh takes only nvcc's pass for the device, which reads its host code too and
# takes a quarter of the time. The passes for the host see all .cuh files together, those under detail/ too.
add_library(each_host_header OBJECT EXCLUDE_FROM_ALL)
add_library(each_cuda_header OBJECT EXCLUDE_FROM_ALL)
set_target_properties(each_cuda_header PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 75-virtual)
target_link_libraries(each_cuda_header PRIVATE weft_develop)
target_link_libraries(each_host_header PRIVATE weft_develop weft::omp weft::tbb $<TARGET_NAME_IF_EXISTS:weft::mpi>
                                               $<TARGET_NAME_IF_EXISTS:weft::nccl>)
add_custom_target(each_header)
add_dependencies(each_header each_host_header each_cuda_header)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/weft/*)
foreach(header IN LISTS headers)
  cmake_path(GET header STEM stem)
  if(stem MATCHES "^(mpi|nccl|torch)$" AND NOT TARGET weft::${stem})  # Package.PyTorch compiles the last
    continue()
  elseif(header MATCHES "\\.cuh$")
    string(APPEND all_cuda_headers "#include <${header}>\n")
  endif()
  if(header MATCHES "^weft/detail/")
    continue()
  elseif(header MATCHES "\\.cuh$")
    set(target each_cuda_header)
    set(source ${header}.cu)
  else()
    set(target each_host_header)
    set(source ${header}.cpp)
  endif()
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${source})
endforeach()
list(FILTER headers INCLUDE REGEX "^weft/[a-z]+\\.hpp$")
list(FILTER headers EXCLUDE REGEX "/(weft|mpi|nccl|torch)\\.hpp$")
list(REVERSE headers)
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
list(JOIN headers "" families_backwards)  # no name of one may hide that of another, whichever comes first
file(CONFIGURE OUTPUT families_backwards.cpp CONTENT "${families_backwards}")
target_sources(each_host_header PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/families_backwards.cpp)
file(CONFIGURE OUTPUT all_cuda_headers.cu CONTENT "${all_cuda_headers}")
target_sources(each_host_header PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/all_cuda_headers.cu)
