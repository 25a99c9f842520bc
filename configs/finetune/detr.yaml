# DETR R-50, from COCO. The optimiser is that of its paper.
_BASE_: ../base/finetune_coco.yaml
MODEL:
  WEIGHT: hf://facebook/detr-resnet-50
  DETR:
    AUX_LOSS: True
SOLVER:
  IMS_PER_BATCH: 2
  BASE_LR: 0.0001
  LR_FACTORS: {backbone: 0.1}
  WEIGHT_DECAY: 0.0001
  CLIP_GRAD_NORM: 0.1
OUTPUT_DIR: outputs/detr
