_BASE_: e2e_faster_rcnn_R_50_FPN_1x.yaml
MODEL:
  KEYPOINT_ON: True
INPUT:
  MIN_SIZE_TRAIN: (640, 672, 704, 736, 768, 800)
DATASETS:
  TRAIN: keypoints_coco_2017_train
  TEST: keypoints_coco_2017_val
  DROP_EMPTY_IMAGES: True # half of COCO shows no person
