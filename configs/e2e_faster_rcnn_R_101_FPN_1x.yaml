_BASE_: base/rcnn_fpn.yaml
MODEL:
  WEIGHT: catalog://ImageNetPretrained/MSRA/R-101
  BACKBONE:
    CONV_BODY: R-101-FPN
