# How a module or a program becomes a target.

# Contraction into fused multiply-adds is off so that box geometry and scores round alike on every
# processor. Vector kernels ask for the fused instruction by name.
add_library(goshawk_flags INTERFACE)
target_include_directories(goshawk_flags INTERFACE ${PROJECT_SOURCE_DIR}/csrc)
target_compile_options(goshawk_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fpch-instantiate-templates;SHELL:-Xclang -fno-pch-timestamp>")
target_link_options(goshawk_flags INTERFACE "$<$<PLATFORM_ID:Linux>:LINKER:--as-needed>")

# The one precompiled header, shared by every target that uses LibTorch.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(goshawk_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(goshawk_precompiled PRIVATE goshawk_flags goshawk_torch fmt::fmt)
target_precompile_headers(goshawk_precompiled PRIVATE
  <ATen/ATen.h> <ATen/Parallel.h> <torch/csrc/autograd/custom_function.h> <fmt/format.h>
  <filesystem>)

function(goshawk_use_torch target)
  target_link_libraries(${target} PUBLIC goshawk_torch)
  target_precompile_headers(${target} REUSE_FROM goshawk_precompiled)
endfunction()

# goshawk_module(NAME [TORCH] [OPENCV] [USES module...] [LINKS library...])
#
# Makes goshawk::NAME from the sources under NAME/. The build fails if they include a module that
# USES does not name, or LibTorch or OpenCV without the flag. USES can name only earlier modules.
function(goshawk_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH;OPENCV" "" "USES;LINKS")
  set(target goshawk_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp ${name}/*.h)
  if(NOT GOSHAWK_CUDA)
    list(FILTER sources EXCLUDE REGEX "_cuda\\.cpp$")
  endif()

  set(checked ${CMAKE_CURRENT_BINARY_DIR}/${name}.includes)
  add_custom_command(OUTPUT ${checked}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${name}
      "-DMODULES=${name};${arg_USES}" -DTORCH=${arg_TORCH} -DOPENCV=${arg_OPENCV}
      -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${checked}
    DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMENT "Checking what ${name} includes"
    VERBATIM)

  add_library(${target} STATIC ${sources} ${checked})
  add_library(goshawk::${name} ALIAS ${target})
  target_link_libraries(${target} PUBLIC goshawk_flags fmt::fmt PRIVATE ${arg_LINKS})
  foreach(module IN LISTS arg_USES)
    if(NOT TARGET goshawk::${module})
      message(FATAL_ERROR "${name} uses ${module}, which does not come before it")
    endif()
    target_link_libraries(${target} PUBLIC goshawk::${module})
  endforeach()
  if(arg_TORCH)
    goshawk_use_torch(${target})
  endif()
  if(arg_OPENCV)
    target_link_libraries(${target} PUBLIC goshawk_opencv)
  endif()
endfunction()

# goshawk_program(NAME library...): the program NAME from NAME.cpp.
function(goshawk_program name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()
