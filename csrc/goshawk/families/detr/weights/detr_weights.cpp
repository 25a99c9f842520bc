#include "goshawk/families/detr/weights/detr_weights.h"

#include "goshawk/base/error.h"
#include "goshawk/families/detr/weights/stated_settings.h"
#include "goshawk/modeling/backbones/resnet_weights.h"

namespace goshawk {
namespace {

NamedTensors under_own_names(const NamedTensors& tensors) {
  return renamed(tensors, {{R"(^model\.)", ""},
                           {R"(^backbone\.(conv_encoder\.)?model\.)", "backbone.body."},
                           {R"(\.o_proj\.)", ".out_proj."},
                           {R"(\.mlp\.fc)", ".fc"},
                           // The ResNet is timm's, or transformers' own.
                           {R"(body\.embedder\.embedder\.convolution)", "body.conv1"},
                           {R"(body\.embedder\.embedder\.normalization)", "body.bn1"},
                           {R"(body\.(conv1|bn1))", "body.stem.$1"},
                           {R"(encoder\.stages\.0\.layers)", "layer1"},
                           {R"(encoder\.stages\.1\.layers)", "layer2"},
                           {R"(encoder\.stages\.2\.layers)", "layer3"},
                           {R"(encoder\.stages\.3\.layers)", "layer4"},
                           {R"(layer\.0\.(convolution|normalization))", "$01_1"},
                           {R"(layer\.1\.(convolution|normalization))", "$01_2"},
                           {R"(layer\.2\.(convolution|normalization))", "$01_3"},
                           {"convolution_", "conv"},
                           {"normalization_", "bn"},
                           {R"(shortcut\.convolution)", "downsample.0"},
                           {R"(shortcut\.normalization)", "downsample.1"}});
}

Settings backbone_settings(const NamedTensors& own, const StatedSettings& config) {
  const StatedSettings backbone = config.section("backbone_config");
  const std::optional<std::string> depth = resnet_in(own);
  for (const StatedSettings* stated : {&config, &backbone}) {
    const nlohmann::json& name = (*stated)["backbone"];
    if (name.is_string() && depth && !name.get<std::string>().ends_with(depth->substr(2)) &&
        name.get<std::string>().find(depth->substr(2) + ".") == std::string::npos)
      stated->refuse("backbone", "plain ResNets");
  }
  if (!depth || !has_layer(own, "backbone.body.stem.conv1"))
    config.refuse(config.has("backbone") ? "backbone" : "backbone_config", "plain ResNets");
  backbone.require(
      {{"output_stride", 32}, {"downsample_in_first_stage", false}, {"hidden_act", "relu"}});
  config.section("backbone_kwargs").require({{"output_stride", 32}});

  const bool has_bottlenecks = has_layer(own, "backbone.body.layer1.0.conv3");
  const auto rows = [&](const std::string& layer) {
    return fmt::to_string(rows_of(own, "backbone.body." + layer + ".weight"));
  };
  return {{"MODEL.BACKBONE.CONV_BODY", *depth + "-C5"},
          {"MODEL.RESNETS.STRIDE_IN_1X1",
           backbone["downsample_in_bottleneck"] == true ? "True" : "False"},
          {"MODEL.RESNETS.STEM_OUT_CHANNELS", rows("stem.conv1")},
          {"MODEL.RESNETS.WIDTH_PER_GROUP", rows("layer1.0.conv1")},
          {"MODEL.RESNETS.RES2_OUT_CHANNELS",
           rows(has_bottlenecks ? "layer1.0.conv3" : "layer1.0.conv2")}};
}

Settings transformer_settings(const StatedSettings& config) {
  config.require({{"model_type", "detr"},
                  {"position_embedding_type", "sine"},
                  {"dilation", false},
                  {"num_channels", 3},
                  {"attention_dropout", 0},
                  {"encoder_layerdrop", 0},
                  {"decoder_layerdrop", 0}});
  const std::string section = "MODEL.DETR.";
  Settings settings = {{"MODEL.META_ARCHITECTURE", "DETR"}, {"MODEL.CONVENTIONS", "detectron2"}};
  config.copy_numbers({{"num_queries", section + "NUM_QUERIES"},
                       {"d_model", section + "WIDTH"},
                       {"encoder_layers", section + "ENCODER_LAYERS"},
                       {"encoder_attention_heads", section + "ENCODER_HEADS"},
                       {"encoder_ffn_dim", section + "ENCODER_FFN_DIM"},
                       {"decoder_layers", section + "DECODER_LAYERS"},
                       {"decoder_attention_heads", section + "DECODER_HEADS"},
                       {"decoder_ffn_dim", section + "DECODER_FFN_DIM"},
                       {"dropout", section + "DROPOUT"},
                       {"activation_dropout", section + "ACTIVATION_DROPOUT"},
                       {"class_cost", section + "CLASS_COST"},
                       {"bbox_cost", section + "BBOX_COST"},
                       {"giou_cost", section + "GIOU_COST"},
                       {"bbox_loss_coefficient", section + "BBOX_WEIGHT"},
                       {"giou_loss_coefficient", section + "GIOU_WEIGHT"},
                       {"eos_coefficient", section + "NO_OBJECT_WEIGHT"}},
                      settings);
  for (const char* key : {"AUX_LOSS", "NORM_BETWEEN_LAYERS"})
    settings[section + key] = config["auxiliary_loss"] == true ? "True" : "False";
  if (const nlohmann::json& activation = config["activation_function"]; activation == "gelu") {
    settings[section + "ACTIVATION"] = "gelu";
  } else if (!activation.is_null() && activation != "relu") {
    config.refuse("activation_function", "relu and gelu");
  }
  return settings;
}

}  // namespace

std::optional<ImportedWeights> import_detr(const NamedTensors& tensors,
                                           const std::filesystem::path& file) {
  const int64_t labels = rows_of(tensors, "class_labels_classifier.bias");
  if (labels == 0 || rows_of(tensors, "class_labels_classifier.weight") != labels ||
      has_layer(tensors, "input_projection"))
    return std::nullopt;
  const StatedSettings config = StatedSettings::beside(file, "config.json");
  if (config.empty()) {
    throw InputError(
        "{} holds a model of transformers, but no config.json lies beside it.\nUse the whole folder that save_pretrained wrote.",
        file.string());
  }
  ImportedWeights imported{
      .tensors = under_own_names(tensors),
      .settings = transformer_settings(config),
      .classes = completed_class_names(hub_class_names(config, labels - 1), labels - 1)};
  Settings& settings = imported.settings;
  settings.merge(backbone_settings(imported.tensors, config));
  settings.merge(preprocessing_beside(file));
  for (const std::string key : {"INPUT.MIN_SIZE", "INPUT.MAX_SIZE"}) {
    if (settings.contains(key + "_TEST")) settings[key + "_TRAIN"] = settings.at(key + "_TEST");
  }
  // There, the background is the last class.
  for (const char* name : {"class_labels_classifier.weight", "class_labels_classifier.bias"})
    imported.tensors[name] = imported.tensors[name].roll(1, 0);
  return imported;
}

}  // namespace goshawk
