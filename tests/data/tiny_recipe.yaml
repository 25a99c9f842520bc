# A fine-tuning recipe made narrow, for tests of what recipes leave at their defaults.
_BASE_: finetune/faster_rcnn_R_18.yaml
MODEL:
  DEVICE: cpu
  WEIGHT: ""
  RESNETS:
    STEM_OUT_CHANNELS: 4
    RES2_OUT_CHANNELS: 4
    BACKBONE_OUT_CHANNELS: 8
  RPN:
    FPN_POST_NMS_TOP_N_TRAIN: 32
    FPN_POST_NMS_TOP_N_TEST: 16
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 16
    DETECTIONS_PER_IMG: 10
  ROI_BOX_HEAD:
    MLP_HEAD_DIM: 8
INPUT:
  MIN_SIZE_TRAIN: 64
  MIN_SIZE_TEST: 64
SOLVER:
  MAX_ITER: 4
  CHECKPOINT_PERIOD: 2
