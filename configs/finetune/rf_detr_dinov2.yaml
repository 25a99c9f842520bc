# An RF-DETR of about Nano's size, from DINOv2 alone. All but its backbone starts from random weights.
_BASE_: ../base/rf_detr.yaml
MODEL:
  META_ARCHITECTURE: RF-DETR
  WEIGHT: hf://facebook/dinov2-small
  CONVENTIONS: detectron2
  BACKBONE:
    CONV_BODY: ViT
  VIT:
    WINDOWS: 2
  RF_DETR:
    DECODER_LAYERS: 2
INPUT:
  RESIZE: square
  MIN_SIZE_TRAIN: (252, 280, 308, 336, 364, 392, 420, 448, 476, 504, 532)
  MIN_SIZE_TEST: 392
OUTPUT_DIR: outputs/rf_detr_dinov2
