_BASE_: faster_rcnn_R_18.yaml
MODEL:
  KEYPOINT_ON: True
INPUT:
  MOSAIC_PROB: 0  # a mosaic would cut most skeletons apart
