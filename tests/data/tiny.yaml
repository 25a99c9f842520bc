# The smallest Mask R-CNN that uses every random choice, for tests of the programs.
_BASE_: ../../demo/mask_rcnn_shapes.yaml
MODEL:
  DEVICE: cpu
  BACKBONE:
    FREEZE_CONV_BODY_AT: 2
  RESNETS:
    STEM_OUT_CHANNELS: 4
    WIDTH_PER_GROUP: 2
    RES2_OUT_CHANNELS: 4
    BACKBONE_OUT_CHANNELS: 8
  RPN:
    ANCHOR_SIZES: (16, 32, 48, 64, 96)
    BATCH_SIZE_PER_IMAGE: 32
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 16
    DETECTIONS_PER_IMG: 3
  ROI_BOX_HEAD:
    MLP_HEAD_DIM: 8
  ROI_MASK_HEAD:
    CONV_LAYERS: (4,)
INPUT:
  MIN_SIZE_TRAIN: (64, 80)
  MIN_SIZE_TEST: 64
DATASETS:
  TRAIN: reference/shapes/val.json
  TEST: reference/shapes/val.json
SOLVER:
  OPTIMIZER: SGD
  BASE_LR: 0.01
  MAX_ITER: 5
  CHECKPOINT_PERIOD: 2
TEST:
  NUM_PICTURES: 0
OUTPUT_DIR: run
