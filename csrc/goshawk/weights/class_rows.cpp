#include "goshawk/weights/class_rows.h"

#include <algorithm>

#include "goshawk/base/text.h"

namespace goshawk {
namespace {

/// The size of a tensor's first axis; 0 if there is none.
int64_t rows_of(const NamedTensors& tensors, const std::string& name) {
  const auto found = tensors.find(name);
  return found == tensors.end() || found->second.dim() == 0 ? 0 : found->second.size(0);
}

/// Of a dense detector; 0 for any other.
int64_t anchors_of(const NamedTensors& tensors) {
  return tensors.contains("backbone.fpn.top_blocks.p6.weight")
             ? rows_of(tensors, "rpn.head.bbox_pred.bias") / 4
             : 0;
}

}  // namespace

std::string comparable_name(const std::string& name) {
  std::string text = lower_case(name);
  std::ranges::replace(text, '_', ' ');
  return text;
}

std::optional<int> outputs_of(const NamedTensors& tensors) {
  if (const int64_t classes = rows_of(tensors, "head.conv_out.1.bias"); classes > 0)
    return classes + 1;
  const int64_t anchors = anchors_of(tensors);
  const int64_t outputs = anchors > 0 ? rows_of(tensors, "rpn.head.cls_logits.bias") / anchors + 1
                                      : rows_of(tensors, "roi_heads.box.predictor.cls_score.bias");
  return outputs > 1 ? std::optional(static_cast<int>(outputs)) : std::nullopt;
}

std::optional<int> joints_of(const NamedTensors& tensors) {
  const int64_t joints = rows_of(tensors, "roi_heads.keypoint.predictor.kps_score_lowres.bias");
  return joints > 0 ? std::optional(static_cast<int>(joints)) : std::nullopt;
}

void change_class_rows(NamedTensors& tensors, const RowChange& change) {
  const auto apply = [&](ClassLayer kind, const std::string& layer, int64_t anchors, int64_t rows) {
    for (const std::string& name : {layer + ".weight", layer + ".bias"}) {
      const int64_t all = rows_of(tensors, name);
      if (all == 0 || all % (anchors * rows) != 0) continue;  // left for the check of shapes
      at::Tensor& tensor = tensors[name];
      tensor = change(kind, name, tensor.unflatten(0, {anchors, all / anchors / rows, rows}))
                   .flatten(0, 2);
    }
  };
  if (const int64_t anchors = anchors_of(tensors); anchors > 0)
    apply(ClassLayer::kDenseScores, "rpn.head.cls_logits", anchors, 1);
  apply(ClassLayer::kScores, "roi_heads.box.predictor.cls_score", 1, 1);
  apply(ClassLayer::kBoxes, "roi_heads.box.predictor.bbox_pred", 1, 4);
  apply(ClassLayer::kMasks, "roi_heads.mask.predictor.mask_fcn_logits", 1, 1);
  for (const std::string head : {"head", "aux2", "aux3", "aux4", "aux5_4"})
    apply(ClassLayer::kDenseScores, head + ".conv_out.1", 1, 1);
}

std::vector<std::optional<int>> match_classes(std::span<const std::string> names,
                                              std::span<const std::string> trained) {
  std::map<std::string, int> exact;
  std::map<std::string, int> alike;
  for (int index = 0; const std::string& name : trained) {
    exact.emplace(name, index);
    alike.emplace(comparable_name(name), index++);
  }
  std::vector<std::optional<int>> sources(names.size());
  std::vector<bool> taken(trained.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const auto found = alike.find(comparable_name(names[i]));
    if (found == alike.end()) continue;
    const int source = exact.contains(names[i]) ? exact[names[i]] : found->second;
    sources[i] = source;
    taken[source] = true;
  }
  for (int i = 0; names.size() == trained.size() && i < std::ssize(names); ++i) {
    if (!sources[i] && !taken[i]) sources[i] = i;
  }
  return sources;
}

void select_class_rows(NamedTensors& tensors, const std::vector<int64_t>& classes) {
  const std::optional<int> outputs = outputs_of(tensors);
  const at::Tensor chosen = at::tensor(classes, at::kLong);
  change_class_rows(
      tensors, [&](ClassLayer layer, const std::string& /*name*/, const at::Tensor& rows) {
        const int first = layer == ClassLayer::kDenseScores ? 0 : 1;
        if (rows.size(1) + 1 - first != outputs) return rows;
        return at::cat({rows.slice(1, 0, first), rows.index_select(1, chosen + first)}, 1);
      });
}

void carry_class_rows(NamedTensors& tensors, const Parameters& model,
                      std::span<const std::optional<int>> sources) {
  NamedTensors own;
  for (const Parameter& parameter : model.all()) own[parameter.name] = parameter.value.detach();
  const std::optional<int> outputs = outputs_of(own);
  const std::optional<int> trained = outputs_of(tensors);
  std::map<std::string, at::Tensor> fresh;
  change_class_rows(own, [&](ClassLayer /*layer*/, const std::string& name,
                             const at::Tensor& rows) { return fresh[name] = rows; });
  change_class_rows(
      tensors, [&](ClassLayer layer, const std::string& name, const at::Tensor& rows) {
        if (!fresh.contains(name)) return rows;
        const int first = layer == ClassLayer::kDenseScores ? 0 : 1;
        at::Tensor carried = fresh[name].cpu().clone(at::MemoryFormat::Contiguous);
        const bool by_class =
            rows.size(1) + 1 - first == trained && carried.size(1) + 1 - first == outputs;
        if (!by_class || carried.select(1, 0).sizes() != rows.select(1, 0).sizes()) return rows;
        if (first > 0) carried.select(1, 0).copy_(rows.select(1, 0));
        for (int64_t label = first; const std::optional<int>& source : sources) {
          if (source) carried.select(1, label).copy_(rows.select(1, *source + first));
          ++label;
        }
        return carried;
      });
}

}  // namespace goshawk
