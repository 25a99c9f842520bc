# What is installed: the programs, the library and its CMake package, and the recipes.

include(CMakePackageConfigHelpers)

add_custom_target(installed)
add_dependencies(installed programs goshawk)

set_target_properties(${GOSHAWK_PROGRAMS} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/goshawk;$ORIGIN/../lib")
set_target_properties(goshawk PROPERTIES INSTALL_RPATH "$ORIGIN/goshawk;$ORIGIN")
if(NOT GOSHAWK_BUNDLE)
  set_target_properties(${GOSHAWK_PROGRAMS} goshawk PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

install(TARGETS ${GOSHAWK_PROGRAMS} DESTINATION bin)
install(TARGETS goshawk EXPORT goshawk LIBRARY DESTINATION lib FILE_SET HEADERS DESTINATION include)
install(DIRECTORY configs DESTINATION share/goshawk)

install(EXPORT goshawk NAMESPACE goshawk:: FILE goshawk-targets.cmake DESTINATION lib/cmake/goshawk)
write_basic_package_version_file(goshawk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/goshawk-config.cmake ${PROJECT_BINARY_DIR}/goshawk-config-version.cmake
  DESTINATION lib/cmake/goshawk)

if(GOSHAWK_BUNDLE)
  list(TRANSFORM GOSHAWK_PROGRAMS PREPEND ${PROJECT_BINARY_DIR}/bin/ OUTPUT_VARIABLE built)
  install(CODE "set(programs \"${built}\")\nset(environment \"$ENV{CMAKE_PREFIX_PATH}\")")
  install(SCRIPT cmake/bundle.cmake)
endif()
