_BASE_: free_anchor_R-50-FPN_1x.yaml
MODEL:
  WEIGHT: catalog://ImageNetPretrained/MSRA/R-101
  BACKBONE:
    CONV_BODY: R-101-FPN-RETINANET
