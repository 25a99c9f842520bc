# The modules, in order: each may use only those above it. docs/architecture.md says what each does.
goshawk_module(base
  LINKS goshawk::utf8proc goshawk::xxhash simdutf::simdutf spdlog::spdlog_header_only Threads::Threads
    yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})
goshawk_module(config USES base LINKS yaml-cpp::yaml-cpp)
goshawk_module(annotations USES base
  LINKS goshawk::utf8proc goshawk::zip pugixml::pugixml simdjson::simdjson simdutf::simdutf
    yaml-cpp::yaml-cpp)
goshawk_module(evaluation USES base annotations)
goshawk_module(structures TORCH USES base annotations)
goshawk_module(ops TORCH USES base annotations structures LINKS hwy::hwy)
goshawk_module(modeling TORCH USES base config structures ops)
goshawk_module(data TORCH OPENCV USES base config annotations structures ops
  LINKS JPEG::JPEG PNG::PNG TIFF::TIFF goshawk::avif goshawk::exif goshawk::webpdemux hwy::hwy)
goshawk_module(weights TORCH USES base structures
  LINKS nlohmann_json::nlohmann_json simdutf::simdutf yaml-cpp::yaml-cpp CURL::libcurl OpenSSL::Crypto)
goshawk_module(solver TORCH USES base config structures ops)
goshawk_module(families TORCH USES base config annotations structures ops modeling weights
  LINKS nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp)

set_source_files_properties(base/program.cpp PROPERTIES
  COMPILE_DEFINITIONS GOSHAWK_VERSION="${PROJECT_VERSION}")

# The kernels are built for the baseline, AVX2, AVX-512 and NEON. The other x86 targets would add only
# build time, and vectors of no fixed size cannot be kept in arrays.
target_compile_definitions(goshawk_ops PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE|HWY_RVV)")

if(GOSHAWK_CUDA)
  target_compile_definitions(goshawk_ops PRIVATE GOSHAWK_WITH_CUDA)
  target_link_libraries(goshawk_ops PRIVATE goshawk_cuda_ops)
endif()

goshawk_module(distributed TORCH USES base structures LINKS nlohmann_json::nlohmann_json)
goshawk_protobuf(tensorboard report/tensorboard.proto)
goshawk_module(report OPENCV USES base annotations evaluation
  LINKS absl::crc32c goshawk::raqm goshawk::tensorboard Fontconfig::Fontconfig Freetype::Freetype OpenSSL::Crypto
    nlohmann_json::nlohmann_json simdutf::simdutf)
set_source_files_properties(report/text_raster.cpp PROPERTIES COMPILE_DEFINITIONS GOSHAWK_FONT="${GOSHAWK_FONT}")
if(GOSHAWK_WHEEL)
  set_source_files_properties(report/video/opencv_codec.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(report/video/python_codec.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
goshawk_module(tasks TORCH OPENCV USES base config annotations evaluation structures ops data report families)
goshawk_module(engine TORCH OPENCV
  USES base config annotations evaluation structures ops modeling data weights solver distributed report families tasks
  LINKS nlohmann_json::nlohmann_json ZLIB::ZLIB)
goshawk_protobuf(onnx ${GOSHAWK_ONNX_PROTO})
goshawk_module(export TORCH OPENCV USES base config annotations structures ops data engine
  LINKS goshawk::onnx nlohmann_json::nlohmann_json)
goshawk_module(jobs TORCH OPENCV
  USES base config annotations evaluation structures ops modeling data weights solver distributed report families tasks engine export
  LINKS nlohmann_json::nlohmann_json)

# The installed library. It shows only what goshawk.h declares.
add_library(goshawk SHARED goshawk.cpp)
add_library(goshawk::goshawk ALIAS goshawk)
target_link_libraries(goshawk PRIVATE goshawk::jobs)
target_precompile_headers(goshawk REUSE_FROM goshawk_precompiled)
target_sources(goshawk PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/csrc FILES goshawk.h)
target_compile_features(goshawk INTERFACE cxx_std_17)
target_link_options(goshawk PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(goshawk PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 DEFINE_SYMBOL "")

# Some LibTorch packages hold Gloo's code but not its headers. Empty files then stand in for those
# that ProcessGroupGloo.hpp includes, and gloo_backend.cpp declares the little that it needs.
find_path(GOSHAWK_GLOO_HEADERS gloo/context.h PATHS ${TORCH_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT GOSHAWK_GLOO_HEADERS)
  foreach(header algorithm common/error context rendezvous/store transport/device)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/no_gloo/gloo/${header}.h CONTENT "")
  endforeach()
  target_include_directories(goshawk_distributed SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/no_gloo)
  target_compile_definitions(goshawk_distributed PRIVATE GOSHAWK_DECLARE_GLOO)
endif()

if(GOSHAWK_CUDA)
  target_compile_definitions(goshawk_distributed PRIVATE GOSHAWK_WITH_CUDA)
endif()
