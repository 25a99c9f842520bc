# rattler-build build --recipe packaging/conda --channel conda-forge
context:
  version: 0.1.0

package:
  name: goshawk
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  script:
    - cmake -S . -B build -G Ninja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX" -DGOSHAWK_TESTS=OFF
    - cmake --build build --target installed --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - gxx_linux-64 14.*
    - sysroot_linux-64 2.28.*
    - cmake >=3.28
    - ninja
  host:
    - cli11 2.*
    - fmt
    - font-ttf-dejavu-sans-mono
    - fontconfig
    - freetype
    - libabseil
    - libcurl 8.*
    - libexif
    - libhwy 1.*
    - libjpeg-turbo 3.*
    - libopencv 4.* headless*
    - libpng 1.6.*
    - libprotobuf
    - libraqm
    - libtiff 4.*
    - libtorch 2.10.* cpu_mkl*
    - libutf8proc
    - libwebp-base 1.*
    - libavif 1.*
    - libzip 1.*
    - nlohmann_json 3.*
    - onnx
    - openssl 3.*
    - pugixml 1.*
    - simdjson
    - simdutf
    - spdlog 1.*
    - xxhash
    - yaml-cpp 0.8.*
    - zlib
  run:
    - ffmpeg * lgpl*
    - libopencv * headless*
    - libtorch * cpu_mkl*

tests:
  - script:
      - collect_env
      - train_net --config-file finetune/faster_rcnn_R_18.yaml --dry-run
  - package_contents:
      bin: [train_net, test_net, predict_net, export_net, launch_net, check_dataset, compare_runs, eval_coco]
      include: [goshawk/goshawk.h]

about:
  summary: Trains, scores and runs DETR, RF-DETR, Faster, Mask and Keypoint R-CNN, RetinaNet, FreeAnchor and BiSeNetV2, with no Python
