# find_package(goshawk) gives the target goshawk::goshawk.

include(${CMAKE_CURRENT_LIST_DIR}/goshawk-targets.cmake)

# A program must load the C++ runtime that came with the library, which may be newer than the system's.
get_filename_component(_goshawk_libraries ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
if(IS_DIRECTORY ${_goshawk_libraries}/goshawk)
  string(APPEND _goshawk_libraries /goshawk)
endif()
set_target_properties(goshawk::goshawk PROPERTIES
  INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_goshawk_libraries};LINKER:--allow-shlib-undefined")
unset(_goshawk_libraries)
