#include "goshawk/config/recipes.h"

#include <algorithm>
#include <array>
#include "goshawk/base/files.h"
#include "goshawk/base/program.h"

namespace goshawk::config {
namespace {

/// Listed, because users also keep configs of their own in that folder.
constexpr auto kRecipes = std::to_array<const char*>({
    "base/bisenetv2.yaml",
    "base/finetune.yaml",
    "base/finetune_R_18.yaml",
    "base/finetune_coco.yaml",
    "base/rcnn_fpn.yaml",
    "base/retinanet.yaml",
    "base/rf_detr.yaml",
    "bisenetv2_ade20k.yaml",
    "bisenetv2_city.yaml",
    "bisenetv2_coco.yaml",
    "dcn/e2e_mask_rcnn_mdconv_R_50_FPN_1x.yaml",
    "e2e_faster_rcnn_R_101_FPN_1x.yaml",
    "e2e_faster_rcnn_R_50_C4_1x.yaml",
    "e2e_faster_rcnn_R_50_FPN_1x.yaml",
    "e2e_faster_rcnn_X_101_32x8d_FPN_1x.yaml",
    "e2e_keypoint_rcnn_R_50_FPN_1x.yaml",
    "e2e_mask_rcnn_R_101_FPN_1x.yaml",
    "e2e_mask_rcnn_R_50_C4_1x.yaml",
    "e2e_mask_rcnn_R_50_FPN_1x.yaml",
    "e2e_mask_rcnn_X_101_32x8d_FPN_1x.yaml",
    "finetune/detr.yaml",
    "finetune/faster_rcnn.yaml",
    "finetune/faster_rcnn_R_18.yaml",
    "finetune/faster_rcnn_R_50.yaml",
    "finetune/free_anchor.yaml",
    "finetune/free_anchor_R_18.yaml",
    "finetune/from_weights.yaml",
    "finetune/keypoint_rcnn.yaml",
    "finetune/keypoint_rcnn_R_18.yaml",
    "finetune/mask_rcnn.yaml",
    "finetune/mask_rcnn_R_18.yaml",
    "finetune/mask_rcnn_R_50.yaml",
    "finetune/retinanet.yaml",
    "finetune/retinanet_R_18.yaml",
    "finetune/rf_detr.yaml",
    "finetune/rf_detr_dinov2.yaml",
    "finetune/rf_detr_large.yaml",
    "finetune/rf_detr_medium.yaml",
    "finetune/rf_detr_nano.yaml",
    "finetune/rf_detr_seg.yaml",
    "finetune/rf_detr_seg_2xlarge.yaml",
    "finetune/rf_detr_seg_large.yaml",
    "finetune/rf_detr_seg_medium.yaml",
    "finetune/rf_detr_seg_nano.yaml",
    "finetune/rf_detr_seg_xlarge.yaml",
    "free_anchor_R-101-FPN_1x.yaml",
    "free_anchor_R-50-FPN_1x.yaml",
    "free_anchor_X-101-FPN_j2x.yaml",
    "gn_baselines/scratch_e2e_faster_rcnn_R_50_FPN_3x_gn.yaml",
    "gn_baselines/scratch_e2e_mask_rcnn_R_50_FPN_3x_gn.yaml",
    "retinanet/retinanet_R-101-FPN_1x.yaml",
    "retinanet/retinanet_R-50-FPN_1x.yaml",
    "retinanet/retinanet_X_101_32x8d_FPN_1x.yaml",
});

bool have_same_bytes(const fs::path& one, const fs::path& other) {
  return is_file(one) && is_file(other) && fs::file_size(one) == fs::file_size(other) &&
         read_bytes(one) == read_bytes(other);
}

}  // namespace

std::vector<fs::path> recipe_homes() {
  return {(code_folder() / "../share/goshawk").lexically_normal(),
          (code_folder() / "../../..").lexically_normal()};
}

bool is_recipe(const fs::path& file) {
  return std::ranges::any_of(kRecipes, [&](const fs::path& name) {
    return name.filename() == file.filename() &&
           std::ranges::any_of(recipe_homes(), [&](const fs::path& home) {
             return have_same_bytes(file, home / "configs" / name);
           });
  });
}

std::vector<std::string> recipe_names() {
  std::vector<std::string> names(kRecipes.begin(), kRecipes.end());
  std::erase_if(names, [](const std::string& name) { return name.starts_with("base/"); });
  std::ranges::stable_partition(
      names, [](const std::string& name) { return name.starts_with("finetune/"); });
  return names;
}

}  // namespace goshawk::config
