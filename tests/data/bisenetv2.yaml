# BiSeNetV2 on small crops of the shapes.
_BASE_: ../../configs/bisenetv2_coco.yaml
MODEL:
  DEVICE: cpu
INPUT:
  CROP_SIZE: (64, 96)
  SCALE_JITTER: (0.2, 0.5)
DATASETS:
  TRAIN: label_maps/val.txt
  TEST: label_maps/val.txt
  PIXEL_CLASSES: auto
SOLVER:
  IMS_PER_BATCH: 4
  BASE_LR: 0.001
  MAX_ITER: 2
  WARMUP_ITERS: 0
TEST:
  SEMANTIC:
    MIN_SIZE: 64
OUTPUT_DIR: run
