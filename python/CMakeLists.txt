# What the wheel holds besides Python files. packaging/wheel/ configures this build.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)

# Every module in one library, which the programs and the extension share. It shows only Goshawk's
# own symbols and binds to its own OpenCV, so it loads beside any other.
add_library(goshawk_core SHARED ${PROJECT_BINARY_DIR}/precompiled.cpp)
get_property(modules GLOBAL PROPERTY GOSHAWK_MODULES)
foreach(module IN LISTS modules)
  target_sources(goshawk_core PRIVATE $<TARGET_OBJECTS:${module}>)
endforeach()
target_link_libraries(goshawk_core PRIVATE goshawk::jobs PUBLIC goshawk_flags fmt::fmt)
target_include_directories(goshawk_core SYSTEM PUBLIC ${OpenCV_INCLUDE_DIRS})
goshawk_use_torch(goshawk_core)
target_link_options(goshawk_core PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic,--gc-sections,-z,now)
set_target_properties(goshawk_core PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_subdirectory(${PROJECT_SOURCE_DIR}/tools tools)

# With nanobind's backend in a package of its own, one wheel serves every Python from 3.10 on.
file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core BACKEND_MODULE nanobind_backend NB_DOMAIN goshawk NB_SUPPRESS_WARNINGS NOMINSIZE
  ${bindings})
target_link_libraries(_core PRIVATE goshawk_core)

# For ./dev bench python.
add_executable(predict_turns ${PROJECT_SOURCE_DIR}/benchmarks/predict_turns.cpp
  ${PROJECT_SOURCE_DIR}/csrc/goshawk/goshawk.cpp)
target_link_libraries(predict_turns PRIVATE goshawk_core)

set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(${GOSHAWK_PROGRAMS} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS _core DESTINATION goshawk)
install(TARGETS goshawk_core DESTINATION goshawk/lib)
install(TARGETS ${GOSHAWK_PROGRAMS} DESTINATION goshawk/bin)
install(FILES libexec/video.py DESTINATION goshawk/libexec)
install(FILES src/_goshawk_programs.py DESTINATION .)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs DESTINATION goshawk/share/goshawk)

file(CONFIGURE OUTPUT build.json
  CONTENT [[{"torch": "${GOSHAWK_TORCH_VERSION}", "cuda": "${GOSHAWK_CUDA_VERSION}"}]])
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/build.json DESTINATION goshawk)

set(notices ${SKBUILD_METADATA_DIR}/licenses)
install(DIRECTORY ${GOSHAWK_OPENCV_LICENCES}/ DESTINATION ${notices}/opencv)
install(FILES ${GOSHAWK_NANOBIND_LICENCE} DESTINATION ${notices}/nanobind)
install(FILES ${GOSHAWK_ONNX_LICENCE} DESTINATION ${notices}/onnx)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND \"${Python_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/packaging/notices.py\"
    \"${GOSHAWK_TOOLCHAIN}\" \"${notices}\" \"$<TARGET_FILE:goshawk_core>\")")
