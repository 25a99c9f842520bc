# What the small recipes share: ImageNet weights, and a size that a CPU can train.
_BASE_: finetune.yaml
MODEL:
  WEIGHT: hf://timm/resnet18.a1_in1k
  CONVENTIONS: detectron2
  RESNETS:
    BACKBONE_OUT_CHANNELS: 128
INPUT:
  MIN_SIZE_TRAIN: (384,)
  MAX_SIZE_TRAIN: 640
  MIN_SIZE_TEST: 384
  MAX_SIZE_TEST: 640
  MOSAIC_PROB: 1
SOLVER:
  EPOCHS: 16
  MIN_ITER: 1500
