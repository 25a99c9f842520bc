#include "goshawk/config/fork_layout.h"

namespace goshawk::config {

void translate_fork_layout(Config& config) {
  ModelOptions& model = config.model;
  DenseOptions& dense = model.dense;
  dense.on = true;
  if (model.body.ends_with("-FPN")) model.body += "-RETINANET";

  const auto unless_set = [&](const std::string& key, auto& field, const auto& value,
                              const std::string& source) {
    if (config.origins.contains("MODEL.RETINANET." + key)) return;
    field = value;
    if (config.origins.contains(source))
      config.origins["MODEL.RETINANET." + key] = config.origins[source];
  };
  const RpnOptions& rpn = model.rpn;
  unless_set("USE_C5", dense.p6_from_c5, false, "RETINANET.RETINANET_ON");
  unless_set("NMS_TH", dense.selection.filter.nms_threshold, rpn.proposals.nms_threshold,
             "MODEL.RPN.NMS_THRESH");
  unless_set("MIN_SIZE", dense.selection.min_size, rpn.proposals.min_size, "MODEL.RPN.MIN_SIZE");
  unless_set("FG_IOU_THRESHOLD", dense.loss.matcher.foreground_iou, rpn.matcher.foreground_iou,
             "MODEL.RPN.FG_IOU_THRESHOLD");
  unless_set("BG_IOU_THRESHOLD", dense.loss.matcher.background_iou, rpn.matcher.background_iou,
             "MODEL.RPN.BG_IOU_THRESHOLD");
}

}  // namespace goshawk::config
