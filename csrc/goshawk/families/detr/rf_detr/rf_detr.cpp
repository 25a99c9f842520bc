#include "goshawk/families/detr/rf_detr/rf_detr.h"

#include <numeric>
#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/structures/stage_clock.h"

namespace goshawk {
namespace {

/// Both are [..., 4], and the boxes have their middles and sides.
Tensor moved(const Tensor& boxes, const Tensor& deltas) {
  const Tensor sides = boxes.slice(-1, 2);
  return at::cat(
      {boxes.slice(-1, 0, 2) + deltas.slice(-1, 0, 2) * sides, deltas.slice(-1, 2).exp() * sides},
      -1);
}

/// [H · W, 4]: a small box on each cell of `map` [N, H, W, C]. Those at the very edge are all
/// zeros.
Tensor cell_boxes(const Tensor& map) {
  constexpr double kSide = 0.05;
  constexpr double kMargin = 0.01;
  const auto middles = [&](int64_t axis) {
    return (at::arange(map.size(axis), map.options()) + 0.5) / map.size(axis);
  };
  const Tensor places = at::stack(at::meshgrid({middles(2), middles(1)}, "xy"), 2).flatten(0, 1);
  const Tensor is_inside = ((places > kMargin) & (places < 1 - kMargin)).all(1, /*keepdim=*/true);
  return at::cat({places, at::full_like(places, kSide)}, 1) * is_inside;
}

int64_t total_channels(const Backbone& backbone) {
  const std::vector<int64_t> channels = backbone.channels();
  return std::reduce(channels.begin(), channels.end());
}

}  // namespace

RfDetr::Heads RfDetr::make_heads(const Scope& of_logits, const Scope& of_deltas, int64_t width,
                                 int labels) {
  constexpr double kPrior = 0.01;
  return {.logits = {of_logits.by_class({.has_background = false}), width, Init::uniform_fan_in(1),
                     at::full({labels - 1}, std::log(kPrior / (1 - kPrior)))},
          .deltas = {of_deltas, {width, width, width, 4}, Init::constant(0)}};
}

RfDetr::RfDetr(const Scope& root, std::unique_ptr<Backbone> backbone, int labels,
               const RfDetrOptions& options, bool masks, at::ScalarType precision)
    : QueryModel(options.loss),
      options_(options),
      precision_(precision),
      backbone_(std::move(backbone)),
      projector_(root / "projector", total_channels(*backbone_), options.width),
      queries_(
          (root / "query_feat")
              .weight({int64_t{options.groups} * options.queries, options.width}, Init::normal(1))),
      query_deltas_((root / "refpoint_embed").weight({queries_.size(0), 4}, Init::constant(0))),
      position_head_(root / "decoder" / "ref_point_head",
                     {int64_t{2} * options.width, options.width, options.width},
                     Init::uniform_fan_in()),
      norm_(root / "decoder" / "norm", options.width),
      heads_(make_heads(root / "class_embed", root / "bbox_embed", options.width, labels)) {
  for (int group = 0; group < options.groups; ++group) {
    const Scope own = group == 0 ? root : root.training_only();
    proposers_.push_back(
        {.projection = {own / "enc_output" / group, options.width, options.width,
                        Init::uniform_fan_in()},
         .norm = {own / "enc_output_norm" / group, options.width},
         .heads = make_heads(own / "enc_out_class_embed" / group,
                             own / "enc_out_bbox_embed" / group, options.width, labels)});
  }
  for (int i = 0; i < options.decoder_layers; ++i)
    decoder_.emplace_back(root / "decoder" / "layers" / i, options, precision);
  if (masks)
    mask_head_.emplace(root / "segmentation_head", options.width, options.decoder_layers,
                       precision);
}

RfDetr::Proposals RfDetr::propose(const Tensor& map, int64_t groups) const {
  const Tensor anchors = cell_boxes(map);
  const Tensor cells = (map.flatten(1, 2) * (anchors.slice(1, 3) > 0)).to(precision_);
  std::vector<Tensor> tokens;
  std::vector<Tensor> logits;
  std::vector<Tensor> deltas;
  std::vector<Tensor> places;
  for (const auto& [projection, norm, heads] : std::span(proposers_).first(groups)) {
    const Tensor all = norm(projection(cells));
    const Tensor all_logits = heads.logits(all);
    const Tensor best = std::get<1>(
        all_logits.detach().amax(2).topk(std::min<int64_t>(options_.queries, all.size(1)), 1));
    const auto chosen = [&](const Tensor& rows) {
      return rows.gather(1, best.unsqueeze(2).expand({-1, -1, rows.size(2)}));
    };
    deltas.push_back(heads.deltas(tokens.emplace_back(chosen(all))));
    logits.push_back(chosen(all_logits));
    places.push_back(best);
  }
  return {.tokens = at::cat(tokens, 1),
          .logits = at::cat(logits, 1),
          .boxes = moved(ops::gather_boxes(anchors.unsqueeze(0), at::cat(places, 1)),
                         at::cat(deltas, 1))};
}

std::pair<std::vector<Tensor>, Tensor> RfDetr::decode(const Tensor& map, const Tensor& proposed,
                                                      int64_t groups) const {
  const auto of_groups = [&](const Tensor& rows) {
    return rows.slice(0, 0, groups * options_.queries).expand_symint({length_of(map, 0), -1, -1});
  };
  // A map with fewer cells than queries leaves the last ones with no proposal.
  const Tensor deltas = of_groups(query_deltas_);
  Tensor references = moved(proposed.detach(), deltas.slice(1, 0, proposed.size(1)));
  if (proposed.size(1) < deltas.size(1))
    references = at::cat({references, deltas.slice(1, proposed.size(1))}, 1);
  const Tensor y_first = at::cat({references.slice(2, 0, 2).flip(2), references.slice(2, 2)}, 2);
  const DeformableLayer::Context context{
      .map = map,
      .references = references,
      .positions = position_head_(sine_embedding(y_first, options_.width / 2).to(precision_)),
      .groups = groups};
  Tensor queries = of_groups(queries_);
  std::vector<Tensor> states;
  for (const DeformableLayer& layer : decoder_) {
    queries = layer(queries, context);
    states.push_back(norm_(queries));
  }
  return {states, references};
}

QueryModel::Pass RfDetr::run(const Batch& batch, bool every_layer) const {
  const int64_t groups = at::GradMode::is_enabled() ? options_.groups : 1;
  enter_stage("backbone");
  const Tensor map = projector_((*backbone_)(batch.images.to(precision_)));
  enter_stage("proposals");
  const Proposals proposals = propose(map, groups);
  enter_stage("decoder");
  const auto [states, references] = decode(map, proposals.boxes, groups);
  const size_t first = every_layer ? 0 : states.size() - 1;
  const Tensor all = at::stack(at::TensorList(states).slice(first));
  QueryOutputs decoded{.logits = heads_.logits(all),
                       .boxes = moved(references, heads_.deltas(all))};
  QueryOutputs proposed{.logits = proposals.logits.unsqueeze(0),
                        .boxes = proposals.boxes.unsqueeze(0)};
  if (mask_head_) {
    enter_stage("mask head");
    Tensor pixels = mask_head_->enlarged(
        map, std::max<int64_t>(batch.images.size(2) / options_.mask_stride, 1));
    if (every_layer) proposed.masks = {mask_head_->vectors(pixels, proposals.tokens)};
    for (size_t layer = 0; layer < states.size(); ++layer) {
      pixels = mask_head_->refined(pixels, layer);
      if (layer >= first) decoded.masks.push_back(mask_head_->vectors(pixels, states[layer]));
    }
  }
  if (!every_layer) return {.outputs = {decoded}};
  return {.outputs = {decoded, proposed}, .groups = groups};
}

Detections RfDetr::detect(const QueryOutputs& outputs, const Tensor& sizes) const {
  const int64_t classes = outputs.logits.size(3);
  const auto [logits, pairs] = outputs.logits[-1].flatten(1).topk(options_.queries, 1);
  Detections found = detections_of(outputs,
                                   {.queries = at::floor_divide(pairs, classes),
                                    .labels = pairs % classes + 1,
                                    .scores = logits.sigmoid()},
                                   sizes, options_.score_threshold);
  found.boxes.corners = ops::clip_boxes(found.boxes.corners, sizes, Conventions::kDetectron2);
  return found;
}

}  // namespace goshawk
