# Twice the schedule, with the short side drawn from 640 to 800.
_BASE_: free_anchor_R-101-FPN_1x.yaml
MODEL:
  WEIGHT: catalog://ImageNetPretrained/FBResNeXt/X-101-64x4d
  RESNETS:
    NUM_GROUPS: 64
    WIDTH_PER_GROUP: 4
    STRIDE_IN_1X1: False
INPUT:
  MIN_SIZE_TRAIN: (640, 672, 704, 736, 768, 800)
SOLVER:
  MAX_ITER: 180000
  STEPS: (120000, 160000)
