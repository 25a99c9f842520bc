# Everything that builds, tests and lints Goshawk for the CPU. ./dev installs it.
name: goshawk
channels:
  - conda-forge
  - nodefaults
dependencies:
  # build
  - clangxx=22
  - clang-tools=22
  - clangdev=22
  - gxx_linux-64=14
  - cmake>=3.28
  - ninja
  - ccache
  - mold
  # run
  - libtorch=2.10.*=cpu_mkl*
  - libopencv=4.*=headless*
  - ffmpeg=*=lgpl*
  - libpng=1.6
  - yaml-cpp=0.8
  - nlohmann_json=3
  - spdlog=1
  - cli11=2
  - libcurl=8
  - openssl=3
  - simdjson
  - simdutf
  - pugixml=1
  - libjpeg-turbo=3
  - zlib
  - libhwy=1
  - libtiff=4
  - libwebp-base=1
  - libavif=1
  - libexif
  - libprotobuf
  - libabseil
  - libutf8proc
  - libzip=1
  - xxhash
  - libraqm
  - freetype
  - fontconfig
  - font-ttf-dejavu-sans-mono # which has DejaVu Sans
  - onnx # for its schema
  # test and lint
  - gtest=1
  - cpp-httplib
  - python
  - ruff
  - mypy
  - shellcheck
