#include "goshawk/modeling/backbones/vit_type.h"

#include <fmt/ranges.h>
#include "goshawk/base/error.h"

namespace goshawk {
namespace {

constexpr const char* kName = "ViT";
constexpr const char* kPatches = "embeddings.patch_embeddings.projection.weight";

class VitType final : public BackboneType {
 public:
  std::vector<std::string> names() const override { return {kName}; }

  void declare_keys(const config::Section& root, Config& config) const override {
    using config::Travel;
    auto& o = config.options<VitOptions>();
    const config::Section vit = root / "MODEL" / "VIT";
    vit.add("WIDTH", &o.width, "384", "Channels of a token")
        .between(1, config::kMaxWidth)
        .travels(Travel::kAlways);
    vit.add("DEPTH", &o.depth, "12", "Number of blocks").between(1, 256).travels(Travel::kAlways);
    vit.add("HEADS", &o.heads, "6", "Heads of attention").at_least(1).travels(Travel::kAlways);
    vit.add("PATCH_SIZE", &o.patch, "14", "Side of a patch, in pixels")
        .between(1, 256)
        .travels(Travel::kAlways);
    vit.add("POSITIONS", &o.positions, "37",
            "Side of the learnt position embedding, in patches; it is resized to each image")
        .between(1, 1024)
        .travels(Travel::kAlways);
    vit.add(
           "WINDOWS", &o.windows, "1",
           "Windows of attention along each side of an image. The block after each output attends to all")
        .between(1, 64);
    vit.add("OUT_BLOCKS", &o.outputs, "(3, 6, 9, 12)",
            "The blocks, counted from 1, that give a feature map")
        .at_least(1)
        .not_empty();
  }

  void check(const Config& config) const override {
    const auto& options = config.options<VitOptions>();
    if (options.width % options.heads != 0) {
      throw InputError(
          "{} is {}, which does not divide the {} of MODEL.VIT.WIDTH.\nChoose a number that does.",
          config.cite("MODEL.VIT.HEADS"), options.heads, options.width);
    }
    const std::vector<int>& outputs = options.outputs;
    if (std::ranges::adjacent_find(outputs, std::greater_equal()) != outputs.end() ||
        outputs.back() > options.depth) {
      throw InputError("{} is ({}).\nGive ascending numbers up to the {} of MODEL.VIT.DEPTH.",
                       config.cite("MODEL.VIT.OUT_BLOCKS"), fmt::join(outputs, ", "),
                       options.depth);
    }
    if (config.model.cuda_graphs && !config.model.cuda_graphs_are_auto)
      throw InputError("{} is True, but a ViT is not replayed.\nSet it to False.",
                       config.cite("MODEL.CUDA_GRAPHS"));
  }

  std::vector<int> strides(const Config& config) const override {
    const auto& options = config.options<VitOptions>();
    std::vector<int> strides(options.outputs.size(), options.patch);
    return strides;
  }

  /// Of FREEZE_CONV_BODY_AT, only its last value means something here.
  std::unique_ptr<Backbone> build(const Scope& scope, const Config& config) const override {
    return std::make_unique<Vit>(scope.frozen_if(config.model.frozen_stages == 5),
                                 config.options<VitOptions>(), precision_named(config.model.dtype));
  }

  std::optional<ImportedWeights> import_weights(const NamedTensors& tensors,
                                                const std::filesystem::path& file) const override {
    if (!tensors.contains(kPatches) || !tensors.contains("encoder.layer.0.layer_scale1.lambda1"))
      return std::nullopt;
    ImportedWeights imported{.tensors = tensors, .settings = vit_settings(tensors, "", file)};
    imported.tensors.erase("embeddings.mask_token");
    return imported;
  }

  void check_weights(const Config& config, const NamedTensors& tensors,
                     const std::filesystem::path& file) const override {
    if (tensors.contains(kPatches) || tensors.contains(std::string("backbone.body.") + kPatches))
      return;
    throw InputError(
        "{} is ViT, but {} holds none under the names of DINOv2 on the Hugging Face hub.\nUse weights such as hf://facebook/dinov2-small.",
        config.cite("MODEL.BACKBONE.CONV_BODY"), file.string());
  }
};

}  // namespace

const BackboneType& vit_type() {
  static const VitType type;
  return type;
}

Settings vit_settings(const NamedTensors& tensors, const std::string& prefix,
                      const std::filesystem::path& file) {
  constexpr int64_t kHeadWidth = 64;  // in every size of DINOv2
  const auto patches = tensors.find(prefix + kPatches);
  const auto positions = tensors.find(prefix + "embeddings.position_embeddings");
  const char* fault = nullptr;
  if (patches == tensors.end() || patches->second.dim() != 4 || positions == tensors.end() ||
      positions->second.dim() != 3) {
    fault = "no patch and position embeddings under DINOv2's names";
  } else if (patches->second.size(1) != 3) {
    fault = "other than 3 input channels";
  } else if (tensors.contains(prefix + "embeddings.register_tokens")) {
    fault = "register tokens";
  } else if (!has_layer(tensors, prefix + "encoder.layer.0.mlp.fc1")) {
    fault = "SwiGLU";
  }
  if (fault != nullptr)
    throw InputError(
        "{} holds a ViT with {}, which Goshawk does not support.\nUse one such as hf://facebook/dinov2-small.",
        file.string(), fault);
  const int64_t width = patches->second.size(0);
  Settings settings = imagenet_preprocessing();
  settings.insert({{"MODEL.VIT.WIDTH", fmt::to_string(width)},
                   {"MODEL.VIT.DEPTH", fmt::to_string(count_numbered(
                                           tensors, prefix + "encoder.layer.", ".norm1.weight"))},
                   {"MODEL.VIT.HEADS", fmt::to_string(std::max<int64_t>(width / kHeadWidth, 1))},
                   {"MODEL.VIT.PATCH_SIZE", fmt::to_string(patches->second.size(2))},
                   {"MODEL.VIT.POSITIONS",
                    fmt::to_string(static_cast<int>(std::sqrt(positions->second.size(1))))}});
  return settings;
}

}  // namespace goshawk
