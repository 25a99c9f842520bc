# What ./dev gpu-check needs beside the CUDA build.
name: goshawk-gpu-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cuda-version=13.0
  - cuda-sanitizer-api
  - pytorch=2.10.*=cuda130_mkl*
  - torchvision=*=cuda130*
