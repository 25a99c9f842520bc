#include "goshawk/families/detr/weights/rf_detr_weights.h"

#include <fmt/ranges.h>
#include "goshawk/base/error.h"
#include "goshawk/base/text.h"
#include "goshawk/families/detr/options.h"
#include "goshawk/families/detr/weights/stated_settings.h"
#include "goshawk/families/weights.h"
#include "goshawk/modeling/backbones/vit_type.h"
#include "goshawk/weights/formats/weight_file.h"

namespace goshawk {
namespace {

using nlohmann::json;

constexpr std::array kProjections = {"q_proj", "k_proj", "v_proj"};

/// A published size, with what its tensors do not tell.
struct Variant {
  const char* name;
  bool masks;
  int patch;
  int layers;
  int positions;
  int resolution;
  int windows;
};

// clang-format off
constexpr auto kVariants = std::to_array<Variant>({
    {"RFDETRSmall", false, 16, 3, 32, 512, 2},
    {"RFDETRNano", false, 16, 2, 24, 384, 2},
    {"RFDETRMedium", false, 16, 4, 36, 576, 2},
    {"RFDETRLarge", false, 16, 4, 44, 704, 2},
    {"RFDETRBase", false, 14, 3, 37, 560, 4},
    {"RFDETRSegSmall", true, 12, 4, 32, 384, 2},
    {"RFDETRSegNano", true, 12, 4, 26, 312, 1},
    {"RFDETRSegMedium", true, 12, 5, 36, 432, 2},
    {"RFDETRSegLarge", true, 12, 5, 42, 504, 2},
    {"RFDETRSegXLarge", true, 12, 6, 52, 624, 2},
    {"RFDETRSeg2XLarge", true, 12, 6, 64, 768, 2},
});
// clang-format on

const Variant& nearest_variant(bool masks, int64_t patch, int64_t layers, int64_t positions) {
  return *std::ranges::max_element(kVariants, {}, [&](const Variant& one) {
    return std::tuple(one.masks == masks, one.patch == patch, one.layers == layers,
                      one.positions == positions);
  });
}

std::string attention_of(int layer) {
  return fmt::format("decoder.layers.{}.self_attn.", layer);
}

NamedTensors under_own_names(const NamedTensors& tensors, const std::filesystem::path& file) {
  NamedTensors own = renamed(tensors, {{R"(^backbone\.0\.encoder\.encoder\.)", "backbone.body."},
                                       {R"(^backbone\.0\.projector\.stages\.0\.)", "projector."},
                                       {R"(^transformer\.)", ""}});
  for (const auto& [name, tensor] : own) {
    if (!name.starts_with("backbone.0.") && name.find("keypoint") == std::string::npos &&
        !name.starts_with("register_"))
      continue;
    if (tensor.numel() <= 1) continue;
    throw InputError(
        "{} holds {}, which no RF-DETR that Goshawk supports has.\nUse one with a single feature map, and with no keypoints, registers or unmerged LoRA.",
        file.string(), excerpt(name));
  }
  for (const char* name : {"backbone.body.embeddings.mask_token", "_kp_active_mask"})
    own.erase(name);
  for (int layer = 0; has_layer(own, attention_of(layer) + "out_proj"); ++layer) {
    for (const char* kind : {"weight", "bias"}) {
      const auto joined = own.extract(attention_of(layer) + "in_proj_" + kind);
      if (!joined || joined.mapped().dim() == 0) continue;
      for (size_t i = 0; const at::Tensor& part : joined.mapped().chunk(kProjections.size()))
        own[fmt::format("{}{}.{}", attention_of(layer), kProjections.at(i++), kind)] = part;
    }
  }
  return own;
}

int64_t number_of(const Settings& settings, const char* key) {
  return parse_integer(settings.at(key)).value_or(0);
}

/// Those of the shapes, and for the rest those of the nearest published size.
Settings usual_settings(const NamedTensors& own, const std::filesystem::path& file) {
  Settings settings = vit_settings(own, "backbone.body.", file);
  const bool masks = own.contains("segmentation_head.bias");
  const int layers = count_numbered(own, "decoder.layers.", ".norm1.weight");
  const int groups = std::max(count_numbered(own, "enc_output.", ".weight"), 1);
  const int64_t patch = number_of(settings, "MODEL.VIT.PATCH_SIZE");
  const int64_t positions = number_of(settings, "MODEL.VIT.POSITIONS");
  const Variant& variant = nearest_variant(masks, patch, layers, positions);
  const bool is_base = variant.patch == 14;
  settings.insert(
      {{"MODEL.META_ARCHITECTURE", "RF-DETR"},
       {"MODEL.CONVENTIONS", "detectron2"},
       {"MODEL.MASK_ON", masks ? "True" : "False"},
       {"MODEL.BACKBONE.CONV_BODY", "ViT"},
       {"MODEL.VIT.WINDOWS", fmt::to_string(variant.windows)},
       {"MODEL.VIT.OUT_BLOCKS", is_base ? "[2, 5, 8, 11]" : "[3, 6, 9, 12]"},
       {"MODEL.RF_DETR.WIDTH", fmt::to_string(rows_of(own, "decoder.norm.weight"))},
       {"MODEL.RF_DETR.DECODER_LAYERS", fmt::to_string(layers)},
       {"MODEL.RF_DETR.DECODER_FFN_DIM",
        fmt::to_string(rows_of(own, "decoder.layers.0.linear1.weight"))},
       {"MODEL.RF_DETR.GROUPS", fmt::to_string(groups)},
       {"MODEL.RF_DETR.NUM_QUERIES", fmt::to_string(rows_of(own, "query_feat.weight") / groups)},
       {"INPUT.RESIZE", "square"},
       {"INPUT.MIN_SIZE_TEST", fmt::to_string(is_base ? variant.resolution : patch * positions)}});
  return settings;
}

/// Returns the names of the classes.
std::vector<std::string> follow_checkpoint(const StatedSettings& entries, Settings& settings) {
  const StatedSettings args = entries.section(entries.has("args") ? "args" : "hyper_parameters");
  std::vector<std::string> names;
  for (const json& name : args["class_names"]) {
    if (name.is_string()) names.push_back(name);
  }
  // rfdetr reads no model from the `args` of the published files, which name no classes. A
  // fine-tuned one may have nothing else.
  const StatedSettings model =
      entries.has("model_config") || names.empty() ? entries.section("model_config") : args;
  model.require({{"two_stage", true},
                 {"bbox_reparam", true},
                 {"lite_refpoint_refine", true},
                 {"layer_norm", true}});
  model.copy_numbers({{"resolution", "INPUT.MIN_SIZE_TEST"},
                      {"num_windows", "MODEL.VIT.WINDOWS"},
                      {"out_feature_indexes", "MODEL.VIT.OUT_BLOCKS"},
                      {"sa_nheads", "MODEL.RF_DETR.DECODER_HEADS"},
                      {"ca_nheads", "MODEL.RF_DETR.CROSS_HEADS"},
                      {"dec_n_points", "MODEL.RF_DETR.POINTS"},
                      {"mask_downsample_ratio", "MODEL.RF_DETR.MASK_STRIDE"}},
                     settings);
  return names;
}

void follow_hub_config(const StatedSettings& config, const std::filesystem::path& file,
                       Settings& settings) {
  config.require({{"activation_function", "silu"},
                  {"decoder_activation_function", "relu"},
                  {"segmentation_head_activation_function", "gelu"},
                  {"num_feature_levels", 1}});
  config.copy_numbers({{"decoder_self_attention_heads", "MODEL.RF_DETR.DECODER_HEADS"},
                       {"decoder_cross_attention_heads", "MODEL.RF_DETR.CROSS_HEADS"},
                       {"decoder_n_points", "MODEL.RF_DETR.POINTS"},
                       {"mask_downsample_ratio", "MODEL.RF_DETR.MASK_STRIDE"}},
                      settings);
  const StatedSettings backbone = config.section("backbone_config");
  backbone.require({{"hidden_act", "gelu"}, {"apply_layernorm", true}, {"layer_norm_eps", 1e-6}});
  backbone.copy_numbers({{"num_windows", "MODEL.VIT.WINDOWS"},
                         {"out_indices", "MODEL.VIT.OUT_BLOCKS"},
                         {"num_attention_heads", "MODEL.VIT.HEADS"}},
                        settings);
  Settings pixels = preprocessing_beside(file);
  if (pixels["INPUT.RESIZE"] !=
      "square") {  // the image processor's default, which no RF-DETR is trained with
    for (const char* key : {"INPUT.RESIZE", "INPUT.MIN_SIZE_TEST", "INPUT.MAX_SIZE_TEST"})
      pixels.erase(key);
  }
  for (const auto& [key, value] : pixels) settings[key] = value;
}

/// rfdetr's: up to five steps to either side of the resolution.
std::string training_sizes(const Settings& settings) {
  constexpr int64_t kSteps = 5;
  const auto within = [&](const char* key) {
    return std::clamp<int64_t>(number_of(settings, key), 1, config::kMaxSide);
  };
  const int64_t unit = within("MODEL.VIT.PATCH_SIZE") * within("MODEL.VIT.WINDOWS");
  const int64_t usual = within("INPUT.MIN_SIZE_TEST") / unit;
  std::vector<int64_t> sides;
  for (int64_t units = std::max<int64_t>(usual - kSteps, 2); units <= usual + kSteps; ++units)
    sides.push_back(units * unit);
  return fmt::format("{}", sides);
}

NamedTensors under_rfdetr_names(NamedTensors own, const Config& config) {
  for (int layer = 0; layer < config.options<RfDetrOptions>().decoder_layers; ++layer) {
    for (const char* kind : {"weight", "bias"}) {
      std::vector<at::Tensor> parts;
      for (const char* projection : kProjections) {
        if (const auto part =
                own.extract(fmt::format("{}{}.{}", attention_of(layer), projection, kind)))
          parts.push_back(part.mapped());
      }
      if (!parts.empty()) own[attention_of(layer) + "in_proj_" + kind] = at::cat(parts);
    }
  }
  own["backbone.body.embeddings.mask_token"] = at::zeros({1, config.options<VitOptions>().width});
  return renamed(own, {{R"(^backbone\.body\.)", "backbone.0.encoder.encoder."},
                       {R"(^projector\.)", "backbone.0.projector.stages.0."},
                       {R"(^(decoder\.|enc_out))", "transformer.$1"}});
}

/// rfdetr has one output more than classes.
void add_spare_class(NamedTensors& tensors) {
  constexpr double kNever = -30;
  for (auto& [name, tensor] : tensors) {
    if (name.find("class_embed.") == std::string::npos) continue;
    tensor = at::cat(
        {tensor, at::full_like(tensor.slice(0, 0, 1), name.ends_with("bias") ? kNever : 0)});
  }
}

}  // namespace

std::optional<ImportedWeights> import_rf_detr(const NamedTensors& tensors,
                                              const std::filesystem::path& file) {
  const int64_t classes = rows_of(tensors, "class_embed.bias");
  if (classes == 0 || !has_layer(tensors, "refpoint_embed") ||
      !has_layer(tensors, "transformer.enc_output.0"))
    return std::nullopt;
  ImportedWeights imported{.tensors = under_own_names(tensors, file)};
  imported.settings = usual_settings(imported.tensors, file);
  const StatedSettings entries(
      json::parse(read_torch_entries(file, {"args", "hyper_parameters", "model_config"})),
      file.string());
  std::vector<std::string> names = follow_checkpoint(entries, imported.settings);
  if (entries.empty()) {
    if (const auto config = StatedSettings::beside(file, "config.json");
        config["model_type"] == "rf_detr") {
      follow_hub_config(config, file, imported.settings);
      names = hub_class_names(config, classes);
    }
  }
  imported.settings["INPUT.MIN_SIZE_TRAIN"] = training_sizes(imported.settings);
  imported.classes = completed_class_names(std::move(names), classes);
  for (int64_t id = std::ssize(imported.classes); id < classes; ++id)
    imported.classes.push_back(fmt::format("class {}", id));
  return imported;
}

ExportedWeights export_rf_detr(const ExportRequest& request, const Config& config) {
  const auto& options = config.options<RfDetrOptions>();
  const auto& vit = config.options<VitOptions>();
  if (request.format != "pth")
    throw InputError("{} has no RF-DETR.\nUse --format pth for rfdetr, or --format safetensors.",
                     request.format);
  if (vit.depth != 12 || vit.width != 64 * vit.heads || (vit.heads != 6 && vit.heads != 12))
    throw InputError(
        "{} has a ViT that is neither DINOv2's small one nor its base, and rfdetr builds no other.\nUse --format safetensors.",
        request.source.string());

  ExportedWeights exported{.tensors = under_rfdetr_names(request.tensors, config),
                           .wrapper = "model"};
  const int64_t classes = rows_of(exported.tensors, "class_embed.bias");
  std::vector<std::string> names;
  names.reserve(request.classes.size());
  for (const Category& category : request.classes) names.push_back(category.name);
  if (!names.empty() && names.back().starts_with("unused ")) names.pop_back();
  if (names.empty() || std::ssize(names) == classes) add_spare_class(exported.tensors);
  const json model = {
      {"encoder", vit.heads == 6 ? "dinov2_windowed_small" : "dinov2_windowed_base"},
      {"resolution", config.input.test_short_side},
      {"patch_size", vit.patch},
      {"positional_encoding_size", vit.positions},
      {"num_windows", vit.windows},
      {"out_feature_indexes", vit.outputs},
      {"hidden_dim", options.width},
      {"dec_layers", options.decoder_layers},
      {"dim_feedforward", options.decoder_hidden},
      {"sa_nheads", options.decoder_heads},
      {"ca_nheads", options.cross_heads},
      {"dec_n_points", options.points},
      {"num_queries", options.queries},
      {"num_select", options.queries},
      {"group_detr", options.groups},
      {"segmentation_head", config.model.masks},
      {"mask_downsample_ratio", options.mask_stride}};
  exported.more_entries = json{
      {"model_name",
       nearest_variant(config.model.masks, vit.patch, options.decoder_layers, vit.positions).name},
      {"model_config", model},
      {"args",
       {{"class_names",
         names}}}}.dump(-1, ' ', false, json::error_handler_t::replace);
  exported.notes = "Load it with rfdetr.RFDETR.from_checkpoint, and predict with antialias=True.";
  return exported;
}

}  // namespace goshawk
