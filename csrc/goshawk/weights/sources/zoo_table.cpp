// The names, addresses and hashes are those of torchvision 0.25, detectron2 0.6 and rfdetr 1.13,
// and a test compares them. The scores are from torchvision's metadata, detectron2's MODEL_ZOO.md,
// rfdetr's README and DETR's model card.

#include "goshawk/weights/sources/zoo_table.h"

#include <fmt/format.h>
#include <array>
#include <filesystem>

namespace goshawk {
namespace {

struct TorchvisionEntry {
  const char* builder;
  const char* hash;
  int megabytes;
  PublishedAp ap;
};

struct Detectron2Entry {
  const char* config;
  int id;
  const char* hash;
  int megabytes;  // of the model's tensors, since the zoo states no sizes
  PublishedAp ap;
};

struct RfDetrEntry {
  const char* file;
  const char* path;
  const char* hash;
  int megabytes;  // likewise
  PublishedAp ap;
};

// clang-format off
constexpr auto kTorchvision = std::to_array<TorchvisionEntry>({
    {"fasterrcnn_resnet50_fpn", "258fb6c6", 168, {37.0}},
    {"fasterrcnn_resnet50_fpn_v2", "dd69338a", 175, {46.7}},
    {"maskrcnn_resnet50_fpn", "bf2d0c1e", 178, {37.9, 34.6}},
    {"maskrcnn_resnet50_fpn_v2", "73cbd019", 186, {47.4, 41.8}},
    {"keypointrcnn_resnet50_fpn", "fc266e95", 237, {54.6, 0, 65.0}},
    {"retinanet_resnet50_fpn", "eeacb38b", 137, {36.4}},
    {"retinanet_resnet50_fpn_v2", "5905b1c5", 153, {41.5}},
});

constexpr auto kDetectron2 = std::to_array<Detectron2Entry>({
    {"COCO-Detection/faster_rcnn_R_50_C4_1x", 137257644, "721ade", 136, {35.7}},
    {"COCO-Detection/faster_rcnn_R_50_DC5_1x", 137847829, "51d356", 663, {37.3}},
    {"COCO-Detection/faster_rcnn_R_50_FPN_1x", 137257794, "b275ba", 167, {37.9}},
    {"COCO-Detection/faster_rcnn_R_50_C4_3x", 137849393, "f97cb7", 136, {38.4}},
    {"COCO-Detection/faster_rcnn_R_50_DC5_3x", 137849425, "68d202", 663, {39.0}},
    {"COCO-Detection/faster_rcnn_R_50_FPN_3x", 137849458, "280758", 167, {40.2}},
    {"COCO-Detection/faster_rcnn_R_101_C4_3x", 138204752, "298dad", 212, {41.1}},
    {"COCO-Detection/faster_rcnn_R_101_DC5_3x", 138204841, "3e0943", 739, {40.6}},
    {"COCO-Detection/faster_rcnn_R_101_FPN_3x", 137851257, "f6e8b1", 243, {42.0}},
    {"COCO-Detection/faster_rcnn_X_101_32x8d_FPN_3x", 139173657, "68b088", 421, {43.0}},
    {"COCO-Detection/retinanet_R_50_FPN_1x", 190397773, "bfca0b", 152, {37.4}},
    {"COCO-Detection/retinanet_R_50_FPN_3x", 190397829, "5bd44e", 152, {38.7}},
    {"COCO-Detection/retinanet_R_101_FPN_3x", 190397697, "971ab9", 228, {40.4}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_50_C4_1x", 137259246, "9243eb", 144, {36.8, 32.2}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_50_DC5_1x", 137260150, "4f86c3", 690, {38.3, 34.2}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_1x", 137260431, "a54504", 178, {38.6, 35.2}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_50_C4_3x", 137849525, "4ce675", 144, {39.8, 34.4}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_50_DC5_3x", 137849551, "84107b", 690, {40.0, 35.9}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x", 137849600, "f10217", 178, {41.0, 37.2}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_101_C4_3x", 138363239, "a2914c", 220, {42.6, 36.7}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_101_DC5_3x", 138363294, "0464b7", 766, {41.9, 37.3}},
    {"COCO-InstanceSegmentation/mask_rcnn_R_101_FPN_3x", 138205316, "a3ec72", 254, {42.9, 38.6}},
    {"COCO-InstanceSegmentation/mask_rcnn_X_101_32x8d_FPN_3x", 139653917, "2d9806", 431, {44.3, 39.5}},
    {"new_baselines/mask_rcnn_R_50_FPN_100ep_LSJ", 42047764, "bb69de", 185, {}},
    {"new_baselines/mask_rcnn_R_50_FPN_200ep_LSJ", 42047638, "89a8d3", 185, {}},
    {"new_baselines/mask_rcnn_R_50_FPN_400ep_LSJ", 42019571, "14d201", 185, {}},
    {"new_baselines/mask_rcnn_R_101_FPN_100ep_LSJ", 42025812, "4f7b58", 262, {}},
    {"new_baselines/mask_rcnn_R_101_FPN_200ep_LSJ", 42131867, "0bb7ae", 262, {}},
    {"new_baselines/mask_rcnn_R_101_FPN_400ep_LSJ", 42073830, "f96b26", 262, {}},
    {"COCO-Keypoints/keypoint_rcnn_R_50_FPN_1x", 137261548, "04e291", 237, {53.6, 0, 64.0}},
    {"COCO-Keypoints/keypoint_rcnn_R_50_FPN_3x", 137849621, "a6e10b", 237, {55.4, 0, 65.5}},
    {"COCO-Keypoints/keypoint_rcnn_R_101_FPN_3x", 138363331, "997cc7", 313, {56.4, 0, 66.1}},
    {"COCO-Keypoints/keypoint_rcnn_X_101_32x8d_FPN_3x", 139686956, "5ad38f", 490, {57.3, 0, 66.0}},
    {"LVISv0.5-InstanceSegmentation/mask_rcnn_R_50_FPN_1x", 144219072, "571f7c", 203, {23.6, 24.4}},
    {"LVISv0.5-InstanceSegmentation/mask_rcnn_R_101_FPN_1x", 144219035, "824ab5", 279, {25.6, 25.9}},
    {"LVISv0.5-InstanceSegmentation/mask_rcnn_X_101_32x8d_FPN_1x", 144219108, "5e3439", 456, {26.7, 27.1}},
    {"Cityscapes/mask_rcnn_R_50_FPN", 142423278, "af9cf5", 176, {0, 36.5}},
    {"PascalVOC-Detection/faster_rcnn_R_50_C4", 142202221, "b1acc2", 133, {51.9}},
    {"Misc/mask_rcnn_R_50_FPN_1x_dconv_c3-c5", 138602867, "65c703", 180, {41.5, 37.5}},
    {"Misc/mask_rcnn_R_50_FPN_3x_dconv_c3-c5", 144998336, "821d0b", 180, {42.7, 38.5}},
    {"Misc/mask_rcnn_R_50_FPN_3x_syncbn", 169527823, "3b3c51", 183, {41.9, 37.8}},
    {"Misc/mask_rcnn_R_50_FPN_3x_gn", 138602888, "dc5d9e", 183, {42.6, 38.6}},
    {"Misc/scratch_mask_rcnn_R_50_FPN_3x_gn", 138602908, "01ca85", 183, {39.9, 36.6}},
    {"Misc/scratch_mask_rcnn_R_50_FPN_9x_gn", 183808979, "da7b4c", 183, {43.7, 39.6}},
    {"Misc/scratch_mask_rcnn_R_50_FPN_9x_syncbn", 184226666, "5ce33e", 183, {43.6, 39.3}},
    {"Detectron1-Comparisons/faster_rcnn_R_50_FPN_noaug_1x", 137781054, "7ab50c", 167, {}},
    {"Detectron1-Comparisons/mask_rcnn_R_50_FPN_noaug_1x", 137781281, "62ca52", 178, {}},
    {"Detectron1-Comparisons/keypoint_rcnn_R_50_FPN_1x", 137781195, "cce136", 237, {}},
});

constexpr auto kRfDetr = std::to_array<RfDetrEntry>({
    {"rf-detr-nano.pth", "nano_coco/checkpoint_best_regular.pth", "fb6504cce7fbdc783f7a46991f07639f", 122, {48.4}},
    {"rf-detr-small.pth", "small_coco/checkpoint_best_regular.pth", "fb37061c1af7bace359c91b723a8d5c1", 128, {53.0}},
    {"rf-detr-medium.pth", "medium_coco/checkpoint_best_regular.pth", "7223f764a87b863f02eb8d52bf0ce2ee", 135, {54.7}},
    {"rf-detr-large-2026.pth", "rf-detr-large-2026.pth", "5cb72153541cbcb9aa6efa26222acc75", 136, {56.5}},
    {"rf-detr-base.pth", "rf-detr-base-coco.pth", "b4d3ce46099eaed50626ede388caf979", 129, {}},
    {"rf-detr-seg-nano.pt", "rf-detr-seg-n-ft.pth", "9995497791d0ff1664a1d9ddee9cfd20", 134, {0, 40.3}},
    {"rf-detr-seg-small.pt", "rf-detr-seg-s-ft.pth", "0a2a3006381d0c42853907e700eadd08", 135, {0, 43.1}},
    {"rf-detr-seg-medium.pt", "rf-detr-seg-m-ft.pth", "a49af1562c3719227ad43d0ca53b4c7a", 143, {0, 45.3}},
    {"rf-detr-seg-large.pt", "rf-detr-seg-l-ft.pth", "275f7b094909544ed2841c94a677d07e", 145, {0, 47.1}},
    {"rf-detr-seg-xlarge.pt", "rf-detr-seg-xl-ft.pth", "3693b35d0eea86ebb3e0444f4a611fba", 152, {0, 48.8}},
    {"rf-detr-seg-xxlarge.pt", "rf-detr-seg-2xl-ft.pth", "040bc3412af840fa8a47e0ff69b552ba", 154, {0, 49.9}},
});
// clang-format on

std::vector<std::string> classes_of(std::string_view config) {
  if (config.starts_with("Cityscapes"))
    return {"person", "rider", "car", "truck", "bus", "train", "motorcycle", "bicycle"};
  if (!config.starts_with("PascalVOC")) return {};
  return {"aeroplane", "bicycle",     "bird",  "boat",        "bottle", "bus",      "car",
          "cat",       "chair",       "cow",   "diningtable", "dog",    "horse",    "motorbike",
          "person",    "pottedplant", "sheep", "sofa",        "train",  "tvmonitor"};
}

std::vector<ZooModel> list_models() {
  std::vector<ZooModel> models = {{.zoo = ZooModel::Zoo::kHub,
                                   .name = "hf://facebook/detr-resnet-50",
                                   .megabytes = 167,
                                   .ap = {.boxes = 42.0}}};
  for (const auto& [file, path, hash, megabytes, ap] : kRfDetr) {
    models.push_back({.zoo = ZooModel::Zoo::kRfDetr,
                      .name = "rfdetr://" + std::filesystem::path(file).stem().string(),
                      .path = fmt::format("rfdetr/{}", path),
                      .file = file,
                      .hash = hash,
                      .megabytes = megabytes,
                      .ap = ap});
  }
  for (const auto& [builder, hash, megabytes, ap] : kTorchvision) {
    models.push_back({.zoo = ZooModel::Zoo::kTorchvision,
                      .name = fmt::format("torchvision://{}", builder),
                      .path = fmt::format("models/{}_coco-{}.pth", builder, hash),
                      .file = fmt::format("{}_coco-{}.pth", builder, hash),
                      .hash = hash,
                      .megabytes = megabytes,
                      .ap = ap});
  }
  for (const auto& [config, id, hash, megabytes, ap] : kDetectron2) {
    models.push_back({.zoo = ZooModel::Zoo::kDetectron2,
                      .name = fmt::format("detectron2://{}", config),
                      .path = fmt::format("detectron2/{}/{}/model_final_{}.pkl", config, id, hash),
                      .file = fmt::format("model_final_{}.pkl", hash),
                      .hash = hash,
                      .megabytes = megabytes,
                      .ap = ap,
                      .classes = classes_of(config)});
  }
  return models;
}

}  // namespace

const std::vector<ZooModel>& zoo_models() {
  static const std::vector<ZooModel> models = list_models();
  return models;
}

}  // namespace goshawk
