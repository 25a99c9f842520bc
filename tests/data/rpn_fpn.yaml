# The RPN of a reference model, alone.
_BASE_: reference/faster_fpn/config.yaml
MODEL:
  RPN_ONLY: True
