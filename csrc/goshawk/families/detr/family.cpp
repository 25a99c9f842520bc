#include "goshawk/families/detr/family.h"

#include <fmt/ranges.h>
#include <numeric>
#include "goshawk/base/error.h"
#include "goshawk/families/checks.h"
#include "goshawk/families/detr/detr/detr.h"
#include "goshawk/families/detr/keys.h"
#include "goshawk/families/detr/rf_detr/rf_detr.h"
#include "goshawk/families/detr/weights/detr_weights.h"
#include "goshawk/families/detr/weights/rf_detr_weights.h"
#include "goshawk/modeling/backbones/table.h"
#include "goshawk/modeling/backbones/vit.h"
#include "goshawk/modeling/necks/build_neck.h"

namespace goshawk {
namespace {

/// Repeats or drops the rows of `name`, which are in `groups`, so that there are `queries` in each
/// of `wanted` groups. Copies of a query part as soon as one of them is matched.
void fit_queries(NamedTensors& tensors, const std::string& name, int64_t groups, int64_t wanted,
                 int64_t queries) {
  const int64_t rows = rows_of(tensors, name);
  if (rows == 0 || groups == 0 || rows % groups != 0) return;
  const int64_t of_group = rows / groups;
  const Tensor sources =
      (at::arange(wanted) % groups * of_group).unsqueeze(1) + at::arange(queries) % of_group;
  tensors[name] = tensors[name].index_select(0, sources.flatten());
}

/// What the two families answer alike.
class QueryFamily : public Family {
 public:
  struct Names {
    const char* model;    // in MODEL.META_ARCHITECTURE
    const char* section;  // of its keys
    const char* class_key;
    const char* classifier;  // the bias of that layer
    const char* recipe;
  };

  explicit QueryFamily(const Names& names) : names_(names) {}

  bool is_chosen(const Config& config) const override {
    return config.model.architecture == names_.model;
  }
  std::string model_name(const Config& /*config*/) const override { return names_.model; }
  std::string_view task(const Config& /*config*/) const override { return "detection"; }
  ClassKey class_key() const override {
    return {.name = names_.class_key, .counts_background = false};
  }

  std::optional<DetectionLimit> detection_limit(const Config& /*config*/) const override {
    return DetectionLimit{.key = key("NUM_QUERIES")};
  }

  std::vector<std::string> training_warnings(const Config& config, int /*ranks*/) const override {
    if (config.solver.optimizer.name == "AdamW") return {};
    return {fmt::format("{} is SGD, with which {} hardly learns. Use the solver of {}.",
                        config.cite("SOLVER.OPTIMIZER"), names_.model, names_.recipe)};
  }

  void check_weights(const Config& config, const NamedTensors& tensors,
                     const std::filesystem::path& file) const override {
    if (is_chosen(config) || !labels_in(tensors)) return;
    throw InputError("{} is {}, but {} holds a whole {}.\nUse {}, or other weights.",
                     config.cite("MODEL.META_ARCHITECTURE"), config.model.architecture,
                     file.string(), names_.model, names_.recipe);
  }

 protected:
  config::Section declare_section(const config::Section& root) const {
    (root / "MODEL").at("META_ARCHITECTURE").choices.emplace_back(names_.model);
    return root / "MODEL" / names_.section;
  }

  std::string key(const char* name) const {
    return fmt::format("MODEL.{}.{}", names_.section, name);
  }

  std::optional<int> labels_with(const NamedTensors& tensors, const char* landmark,
                                 int beside_rows) const {
    const int64_t rows = rows_of(tensors, names_.classifier);
    return rows > 0 && has_layer(tensors, landmark) ? std::optional<int>(rows + beside_rows)
                                                    : std::nullopt;
  }

  /// `heads` has keys of this family with their values.
  void check_shared(const Config& config, int width,
                    std::initializer_list<std::pair<const char*, int>> heads) const {
    if (width % 4 != 0)
      throw InputError("{} is {}.\nGive a multiple of 4.", config.cite(key("WIDTH")), width);
    for (const auto& [name, count] : heads) {
      if (width % count == 0) continue;
      throw InputError("{} is {}, which does not divide the {} of {}.\nChoose a number that does.",
                       config.cite(key(name)), count, width, key("WIDTH"));
    }
    const TestAugmentationOptions& augmentation = config.input.test_augmentation;
    for (const auto& [name, is_set] : {std::pair("MODEL.KEYPOINT_ON", config.model.keypoints),
                                       {"TEST.BBOX_AUG.ENABLED", augmentation.enabled},
                                       {"TEST.MULTI_SCALE", augmentation.multi_scale}}) {
      if (is_set)
        throw InputError("{} is True, but Goshawk does not support that in {}.\nSet it to False.",
                         config.cite(name), names_.model);
    }
  }

 private:
  Names names_;
};

class DetrFamily final : public QueryFamily {
 public:
  DetrFamily()
      : QueryFamily({.model = "DETR",
                     .section = "DETR",
                     .class_key = "MODEL.DETR.NUM_CLASSES",
                     .classifier = "class_labels_classifier.bias",
                     .recipe = "finetune/detr.yaml"}) {}

  void declare_keys(const config::Section& root, Config& config) const override {
    declare_detr_keys(declare_section(root), config.options<DetrOptions>());
  }

  void derive(Config& config) const override {
    auto& options = config.options<DetrOptions>();
    options.loss.background_weight = options.background_weight;
  }

  void check(const Config& config) const override {
    const auto& options = config.options<DetrOptions>();
    check_shared(
        config, options.width,
        {{"ENCODER_HEADS", options.encoder_heads}, {"DECODER_HEADS", options.decoder_heads}});
    refuse_masks_and_keypoints(config, "DETR");
    if (config.model.has_fpn() || find_backbone_type(config) == nullptr)
      throw InputError(
          "{} is {}, but DETR reads a single feature map.\nSet it to one such as R-50-C5.",
          config.cite("MODEL.BACKBONE.CONV_BODY"), config.model.backbone);
  }

  std::unique_ptr<Model> build(const Scope& root, const Config& config, int labels) const override {
    return std::make_unique<Detr>(root, build_neck(root, config, {}, {}), labels,
                                  config.options<DetrOptions>(),
                                  precision_named(config.model.dtype));
  }

  bool prefers_bfloat16_on_cpu() const override { return true; }

  std::optional<int> single_stride(const Config& config) const override {
    return backbone_type_of(config).strides(config).back();
  }

  std::optional<int> labels_in(const NamedTensors& tensors) const override {
    return labels_with(tensors, "query_position_embeddings", 0);
  }

  void fit_weights(NamedTensors& tensors, const Config& config) const override {
    fit_queries(tensors, "query_position_embeddings.weight", 1, 1,
                config.options<DetrOptions>().queries);
  }

  std::optional<ImportedWeights> import_weights(const NamedTensors& tensors,
                                                const std::filesystem::path& file) const override {
    return import_detr(tensors, file);
  }

  std::optional<ExportedWeights> export_weights(const ExportRequest& request,
                                                const Config& /*config*/) const override {
    throw InputError(
        "--format is {}, but Goshawk writes a DETR for no Python framework.\nUse --format safetensors.",
        request.format);
  }
};

class RfDetrFamily final : public QueryFamily {
 public:
  RfDetrFamily()
      : QueryFamily({.model = "RF-DETR",
                     .section = "RF_DETR",
                     .class_key = "MODEL.RF_DETR.NUM_CLASSES",
                     .classifier = "class_embed.bias",
                     .recipe = "finetune/rf_detr.yaml"}) {}

  void declare_keys(const config::Section& root, Config& config) const override {
    declare_rf_detr_keys(declare_section(root), config.options<RfDetrOptions>());
  }

  void check(const Config& config) const override {
    const auto& options = config.options<RfDetrOptions>();
    check_shared(config, options.width,
                 {{"DECODER_HEADS", options.decoder_heads}, {"CROSS_HEADS", options.cross_heads}});
    const InputOptions& input = config.input;
    for (const auto& [name, value, needed] :
         {std::tuple("MODEL.BACKBONE.CONV_BODY", config.model.backbone, "ViT"),
          {"INPUT.RESIZE", input.resize_rule, "square"}}) {
      if (value != needed)
        throw InputError("{} is {}, which does not suit RF-DETR.\nSet it to {}.", config.cite(name),
                         value, needed);
    }
    // It would take any padding for a part of the image.
    const int unit = std::lcm(config.options<VitOptions>().size_divisibility(),
                              std::max(config.loader.size_divisibility, 1));
    for (const auto& [name, sides] : {std::pair("INPUT.MIN_SIZE_TRAIN", input.train_short_sides),
                                      {"INPUT.MIN_SIZE_TEST", {input.test_short_side}}}) {
      for (const int side : sides) {
        if (side % unit != 0)
          throw InputError(
              "{} has {}, but the patches and windows of this model need multiples of {}.\nUse one such as {}.",
              config.cite(name), side, unit, (side / unit + 1) * unit);
      }
    }
  }

  std::unique_ptr<Model> build(const Scope& root, const Config& config, int labels) const override {
    return std::make_unique<RfDetr>(
        root, backbone_type_of(config).build((root / "backbone" / "body").pretrained(), config),
        labels, config.options<RfDetrOptions>(), config.model.masks,
        precision_named(config.model.dtype));
  }

  std::optional<int> labels_in(const NamedTensors& tensors) const override {
    return labels_with(tensors, "refpoint_embed", 1);
  }

  void fit_weights(NamedTensors& tensors, const Config& config) const override {
    const auto& options = config.options<RfDetrOptions>();
    for (const char* name : {"query_feat.weight", "refpoint_embed.weight"})
      fit_queries(tensors, name, count_numbered(tensors, "enc_output.", ".weight"), options.groups,
                  options.queries);
  }

  std::optional<ImportedWeights> import_weights(const NamedTensors& tensors,
                                                const std::filesystem::path& file) const override {
    return import_rf_detr(tensors, file);
  }

  std::optional<ExportedWeights> export_weights(const ExportRequest& request,
                                                const Config& config) const override {
    return export_rf_detr(request, config);
  }
};

}  // namespace

const Family& detr_family() {
  static const DetrFamily family;
  return family;
}

const Family& rf_detr_family() {
  static const RfDetrFamily family;
  return family;
}

}  // namespace goshawk
