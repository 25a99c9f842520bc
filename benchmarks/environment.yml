# The peers that ./dev bench measures against, on the LibTorch release that Goshawk is built with.
name: goshawk-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.10.*=cpu_mkl*
  - torchvision
  - detectron2
  - pycocotools
  - safetensors
  - tensorboard
  - pip
  - pip:
      - hotcoco
      - onnx
      - onnxruntime
      - openvino
      - ultrafast-pycocotools
      - rfdetr==1.13.*
      - scipy
      - timm
      - transformers==5.27.*
