"""The peer's side of compare_loading.py: prints seconds, objects and peak memory in kB."""

import contextlib
import resource
import sys
import time

from pycocotools.coco import COCO

start = time.perf_counter()
with contextlib.redirect_stdout(None):
    coco = COCO(sys.argv[1])
seconds = time.perf_counter() - start
print(seconds, len(coco.anns), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
