# The CUDA build: ./dev build --cuda installs it (about 7 GB).
name: goshawk-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  # build
  - clangxx=22
  - gxx_linux-64=14
  - cmake>=3.28
  - ninja
  - ccache
  - mold
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-libraries-dev
  - cuda-nvtx-dev
  # run
  - libtorch=2.10.*=cuda130_mkl*
  - cudnn
  - nccl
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
  # test
  - gtest=1
  - cpp-httplib
  - python
