# What reads our pre-labels, and splits errors. These hold NumPy back, so they are apart from the peers.
name: goshawk-labelling-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - libgl # for the OpenCV that tidecv asks for
  - libglib
  - libxcb
  - pip
  - pip:
      - datumaro>=1.5
      - label-studio-sdk
      - pycocotools
      - tidecv
