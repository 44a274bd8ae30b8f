# An overlay port, which installs the checkout that it lies in. Features only bring their dependencies: the headers are
# the same, and find_package(weft COMPONENTS ...) looks for each where weft is used.
#
# vcpkg's binary cache is keyed by the files in a port's folder. So that a changed header gives a new package, that folder
# is this one, which packaging/vcpkg/weft links to. The links in .vcpkg/ add the CMake files to the key.
set(VCPKG_BUILD_TYPE release)
file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR} port)
cmake_path(GET port PARENT_PATH source)

vcpkg_cmake_configure(SOURCE_PATH ${source} OPTIONS -DWEFT_NO_CUDA=ON -DWEFT_CONFIG_DIR=share/weft)
vcpkg_cmake_install()

file(REMOVE_RECURSE ${CURRENT_PACKAGES_DIR}/share/doc)
file(INSTALL ${source}/LICENSE DESTINATION ${CURRENT_PACKAGES_DIR}/share/weft RENAME copyright)
file(INSTALL ${CMAKE_CURRENT_LIST_DIR}/.vcpkg/usage DESTINATION ${CURRENT_PACKAGES_DIR}/share/weft)
