# DETR R-50, from COCO. The optimiser is that of its paper, at half the rate for the small batch. A
# short run on few images does without dropout, leaves most of the backbone as it is, and lets the
# new classifiers learn faster.
_BASE_: ../base/finetune_coco.yaml
MODEL:
  WEIGHT: hf://facebook/detr-resnet-50
  BACKBONE:
    FREEZE_CONV_BODY_AT: 4
  DETR:
    AUX_LOSS: True
    DROPOUT: 0
    POOLED_CLASSIFIER: True
INPUT:
  MOSAIC_PROB: 1
SOLVER:
  IMS_PER_BATCH: 2
  BASE_LR: 0.00005
  LR_FACTORS: {backbone: 0.4, class_labels_classifier: 20}
  MIN_ITER: 1500
  WEIGHT_DECAY: 0.0001
  CLIP_GRAD_NORM: 0.1
OUTPUT_DIR: outputs/detr
