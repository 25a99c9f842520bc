_BASE_: e2e_faster_rcnn_X_101_32x8d_FPN_1x.yaml
MODEL:
  MASK_ON: True
