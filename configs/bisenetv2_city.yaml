_BASE_: base/bisenetv2.yaml
INPUT:
  SCALE_JITTER: (0.25, 2.0)
  CROP_SIZE: (512, 1024)
  PIXEL_MEAN: (0.3257, 0.3690, 0.3223)
  PIXEL_STD: (0.2112, 0.2148, 0.2115)
DATASETS:
  TRAIN: cityscapes_semantic_train
  TEST: cityscapes_semantic_val
  PIXEL_CLASSES: cityscapes
SOLVER:
  MAX_ITER: 150000
  WEIGHT_DECAY: 0.0005
TEST:
  SEMANTIC:
    CROP_SIZE: (1024, 1024)
