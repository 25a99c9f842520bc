_BASE_: scratch_e2e_faster_rcnn_R_50_FPN_3x_gn.yaml
MODEL:
  MASK_ON: True
