_BASE_: base/rcnn_fpn.yaml
MODEL:
  WEIGHT: catalog://ImageNetPretrained/FAIR/20171220/X-101-32x8d
  BACKBONE:
    CONV_BODY: R-101-FPN
  RESNETS:
    NUM_GROUPS: 32
    WIDTH_PER_GROUP: 8
    STRIDE_IN_1X1: False
# The published run had half the batch, and kept the warm-up's length.
SOLVER:
  IMS_PER_BATCH: 8
  BASE_LR: 0.01
  MAX_ITER: 180000
  STEPS: (120000, 160000)
  WARMUP_ITERS: 500
