_BASE_: base/rcnn_fpn.yaml
MODEL:
  WEIGHT: catalog://ImageNetPretrained/MSRA/R-50
  BACKBONE:
    CONV_BODY: R-50-FPN
