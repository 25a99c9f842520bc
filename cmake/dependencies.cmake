# Finds the libraries. goshawk_torch and goshawk_opencv wrap the two that lack a usable target.

if(GOSHAWK_CUDA AND NOT DEFINED TORCH_CUDA_ARCH_LIST)
  # LibTorch ignores CMAKE_CUDA_ARCHITECTURES, and without this list it looks for a GPU to ask.
  if(DEFINED ENV{TORCH_CUDA_ARCH_LIST})
    set(TORCH_CUDA_ARCH_LIST "$ENV{TORCH_CUDA_ARCH_LIST}")
  else()
    set(TORCH_CUDA_ARCH_LIST "7.5;8.0;9.0;10.0;12.0+PTX")
  endif()
endif()

if(GOSHAWK_CUDA)
  # Before LibTorch does it, with this project's Clang as the host compiler, which nvcc refuses.
  enable_language(CUDA)
  set(cuda_host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
endif()

find_package(Threads REQUIRED)
if(GOSHAWK_TORCH_DIR)
  include(cmake/pip_torch.cmake)
else()
  find_package(Torch 2.10 REQUIRED)
  set(CMAKE_CUDA_HOST_COMPILER "${cuda_host_compiler}")
endif()
set(opencv_modules opencv_core opencv_imgcodecs opencv_imgproc)
if(NOT GOSHAWK_WHEEL)
  list(APPEND opencv_modules opencv_videoio)
endif()
find_package(OpenCV 4 REQUIRED COMPONENTS ${opencv_modules})
find_package(absl REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(Fontconfig REQUIRED)
find_package(Freetype REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(Protobuf REQUIRED CONFIG)
find_package(TIFF REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(simdutf REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)

# Not every distribution ships a CMake package for these.
function(goshawk_find_library name header)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(goshawk::${name} UNKNOWN IMPORTED)
  set_target_properties(goshawk::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
goshawk_find_library(utf8proc utf8proc.h)
goshawk_find_library(xxhash xxhash.h)
goshawk_find_library(zip zip.h)
goshawk_find_library(exif libexif/exif-data.h)
goshawk_find_library(avif avif/avif.h)
goshawk_find_library(webpdemux webp/demux.h)
goshawk_find_library(raqm raqm.h)

find_file(GOSHAWK_FONT DejaVuSans.ttf PATH_SUFFIXES fonts share/fonts/truetype/dejavu REQUIRED)
# ONNX's schema comes with its headers, or with its Python package.
foreach(prefix IN LISTS CMAKE_PREFIX_PATH ITEMS $ENV{CMAKE_PREFIX_PATH})
  file(GLOB found ${prefix}/lib/python3*/site-packages/onnx)
  list(APPEND onnx_packages ${found})
endforeach()
find_file(GOSHAWK_ONNX_PROTO onnx.proto PATH_SUFFIXES include/onnx PATHS ${onnx_packages} REQUIRED)

# goshawk_protobuf(NAME FILE): makes goshawk::NAME from the messages of a .proto file. protoc runs
# while configuring, so that the header is there for clang-tidy before anything is built.
function(goshawk_protobuf name proto)
  cmake_path(ABSOLUTE_PATH proto)
  cmake_path(GET proto PARENT_PATH folder)
  cmake_path(GET proto STEM stem)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  get_target_property(protoc protobuf::protoc LOCATION)
  execute_process(COMMAND ${protoc} --proto_path=${folder} --cpp_out=${generated} ${proto}
    COMMAND_ERROR_IS_FATAL ANY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto} ${protoc})
  add_library(goshawk_${name} STATIC ${generated}/${stem}.pb.cc)
  add_library(goshawk::${name} ALIAS goshawk_${name})
  target_include_directories(goshawk_${name} SYSTEM PUBLIC ${generated})
  # The lite runtime will do, but conda's LibTorch loads the full one, and a process needs only one.
  target_link_libraries(goshawk_${name} PUBLIC
    $<IF:$<BOOL:${GOSHAWK_WHEEL}>,protobuf::libprotobuf-lite,protobuf::libprotobuf>)
endfunction()

add_library(goshawk_torch INTERFACE)
target_link_libraries(goshawk_torch INTERFACE torch)
target_include_directories(goshawk_torch SYSTEM INTERFACE ${TORCH_INCLUDE_DIRS})
# LibTorch is built with GCC. From release 18, Clang mangles some of its templates differently.
target_compile_options(goshawk_torch INTERFACE
  "$<$<AND:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,18>>:-fclang-abi-compat=17>")

add_library(goshawk_opencv INTERFACE)
target_link_libraries(goshawk_opencv INTERFACE ${opencv_modules})
