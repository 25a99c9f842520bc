# What the three BiSeNetV2 recipes share. Their published figures start from the backbone
#   https://github.com/CoinCheung/BiSeNet/releases/download/0.0.0/backbone_v2.pth
# Give that as MODEL.WEIGHT to do the same.
MODEL:
  BACKBONE:
    CONV_BODY: BiSeNetV2
INPUT:
  TO_BGR255: False
  BRIGHTNESS: 0.4
  CONTRAST: 0.4
  SATURATION: 0.4
DATALOADER:
  ASPECT_RATIO_GROUPING: False
SOLVER:
  IMS_PER_BATCH: 16
  BASE_LR: 0.005
  LR_FACTORS: {head: 10, aux: 10}
  BIAS_LR_FACTOR: 1
  DECAY_NORMS: False
  WEIGHT_DECAY: 0.0001
  DECAY: polynomial
  STEPS: ()
  WARMUP_ITERS: 1000
  WARMUP_FACTOR: 0.1
  WARMUP_METHOD: exponential
  CHECKPOINT_PERIOD: 10000
