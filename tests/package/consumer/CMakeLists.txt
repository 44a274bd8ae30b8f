# A user's project. It finds an installed weft, unless WEFT_FOLDER or WEFT_REPOSITORY names its source.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(WEFT_FOLDER)
  add_subdirectory(${WEFT_FOLDER} weft)
elseif(WEFT_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(weft)
else()
  add_subdirectory(finds_it_first)
  find_package(weft 0.2 REQUIRED)
  find_package(weft REQUIRED COMPONENTS ${COMPONENTS})  # a second call must be harmless
endif()

enable_testing()
add_executable(on_host on_host.cpp)
target_link_libraries(on_host PRIVATE weft::weft)
add_test(NAME on_host COMMAND on_host)

foreach(component IN LISTS COMPONENTS)
  string(TOUPPER ${component} name)
  target_link_libraries(on_host PRIVATE weft::${component})
  target_compile_definitions(on_host PRIVATE WITH_${name})
endforeach()

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(on_gpu on_gpu.cu)
  target_link_libraries(on_gpu PRIVATE weft::weft)
  add_test(NAME on_gpu COMMAND on_gpu)
endif()
