# One test for each of NVIDIA's libraries that is installed. Containers and streams need no nvcc.
find_library(WEFT_CUDNN cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
find_path(WEFT_CUDNN_HEADERS cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(WEFT_CUDNN AND WEFT_CUDNN_HEADERS AND NOT TARGET CUDA::cudnn)
  add_library(CUDA::cudnn UNKNOWN IMPORTED)
  set_target_properties(CUDA::cudnn PROPERTIES IMPORTED_LOCATION ${WEFT_CUDNN}
                                               INTERFACE_INCLUDE_DIRECTORIES ${WEFT_CUDNN_HEADERS})
endif()

foreach(library cufft curand cusparse cusolver cudnn)
  if(TARGET CUDA::${library})
    list(APPEND sources ${library}_test.cpp)
    list(APPEND libraries CUDA::${library})
  else()
    message(WARNING "${library} is not installed, so it is not tested")
  endif()
endforeach()

if(sources)
  add_executable(library_tests ${sources})
  set_target_properties(library_tests PROPERTIES UNITY_BUILD ON)
  target_link_libraries(library_tests PRIVATE weft_test_support ${libraries})
  weft_add_gpu_tests(library_tests)
endif()
