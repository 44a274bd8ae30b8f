# The install rules, and `cpack`'s archive of what they install.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(WEFT_CONFIG_DIR ${CMAKE_INSTALL_DATADIR}/cmake/weft CACHE STRING "Where find_package's files go, within the prefix")
set(WEFT_DEFAULT_COMPONENTS "" CACHE STRING "The components that find_package(weft) always requires")

configure_file(cmake/weft-config.cmake.in weft-config.cmake @ONLY)
# Before 1.0, a new minor version may break a program, so it does not answer a request for an older one.
if(PROJECT_VERSION_MAJOR EQUAL 0)
  set(compatibility SameMinorVersion)
else()
  set(compatibility SameMajorVersion)
endif()
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY ${compatibility} ARCH_INDEPENDENT)
install(TARGETS weft EXPORT weft-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT weft-targets NAMESPACE weft:: DESTINATION ${WEFT_CONFIG_DIR})
install(DIRECTORY include/weft DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES cmake/weft-dependencies.cmake ${PROJECT_BINARY_DIR}/weft-config.cmake
              ${PROJECT_BINARY_DIR}/weft-config-version.cmake DESTINATION ${WEFT_CONFIG_DIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION})
  include(CPack)
endif()
