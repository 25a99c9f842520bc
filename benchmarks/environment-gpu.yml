# What ./dev gpu-check needs beside the CUDA build. The peer is pip's, as on a bare host.
name: goshawk-gpu-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cuda-sanitizer-api=13
  - pip
  - pip:
      - torch==2.11.*
      - torchvision==0.26.*
