#include "goshawk/families/detr/detr/detr.h"

#include "goshawk/structures/stage_clock.h"

namespace goshawk {
namespace {

/// One axis of a feature map that has so many `cells` for the batch's `pixels`.
struct Axis {
  Axis(const SymInt& cells, const SymInt& pixels, const Tensor& lengths) {
    const Tensor indices = at::arange(cells, lengths.options());
    const Tensor stride =
        at::full({}, pixels, lengths.options()) / at::full({}, cells, lengths.options());
    present = (indices * stride).floor() < lengths.unsqueeze(1);
    places = (indices + 1) / (present.sum(1, /*keepdim=*/true, at::kFloat) + 1e-6);
  }

  Tensor present;  // [N, cells] bool: whether the cell starts in the image
  Tensor places;   // [N, cells]: 1 at the last such cell
};

}  // namespace

Detr::Detr(const Scope& root, std::unique_ptr<Neck> neck, int labels, const DetrOptions& options,
           at::ScalarType precision)
    : QueryModel(options.loss),
      options_(options),
      neck_(std::move(neck)),
      projection_(root / "input_projection",
                  {.in = neck_->channels(), .out = options.width, .init = Init::uniform_fan_in(1)}),
      queries_((root / "query_position_embeddings")
                   .weight({options.queries, options.width}, Init::normal(1))),
      norm_(root / "decoder" / "layernorm", options.width),
      logits_((root / "class_labels_classifier").by_class({}), options.width, labels,
              Init::uniform_fan_in(1)),
      boxes_(root / "bbox_predictor", {options.width, options.width, options.width, 4}) {
  for (int i = 0; i < options.encoder_layers; ++i)
    encoder_.emplace_back(root / "encoder" / "layers" / i, DetrLayer::Kind::kEncoder, options,
                          precision);
  for (int i = 0; i < options.decoder_layers; ++i)
    decoder_.emplace_back(root / "decoder" / "layers" / i, DetrLayer::Kind::kDecoder, options,
                          precision);
}

Placed Detr::encode(const Batch& batch, Dropout& dropout) const {
  enter_stage("backbone");
  const Tensor map = projection_((*neck_)(batch.images).back());
  enter_stage("encoder");
  const Axis rows(length_of(map, 2), length_of(batch.images, 2), batch.sizes.select(1, 1));
  const Axis columns(length_of(map, 3), length_of(batch.images, 3), batch.sizes.select(1, 0));
  const auto embedding = [&](const Axis& axis) {
    return sine_embedding(axis.places.unsqueeze(2), options_.width / 2);
  };
  Placed memory{
      .tokens = dropout(widened(map).permute({0, 2, 3, 1}).flatten(1, 2), options_.dropout),
      .positions = at::cat(at::broadcast_tensors(
                               {embedding(rows).unsqueeze(2), embedding(columns).unsqueeze(1)}),
                           3)
                       .flatten(1, 2),
      .present = (rows.present.unsqueeze(2) & columns.present.unsqueeze(1)).flatten(1)};
  for (const DetrLayer& layer : encoder_) memory.tokens = layer(memory, {}, dropout);
  return memory;
}

QueryModel::Pass Detr::run(const Batch& batch, bool every_layer) const {
  Dropout dropout(batch.seeds);
  const Placed memory = encode(batch, dropout);
  enter_stage("decoder");
  Placed queries{
      .tokens = at::zeros_like(queries_).expand_symint({length_of(batch.images, 0), -1, -1}),
      .positions = queries_};
  std::vector<Tensor> states;
  for (const DetrLayer& layer : decoder_) {
    const bool is_last = &layer == &decoder_.back();
    queries.tokens = layer(queries, memory, dropout);
    if (options_.norm_between_layers) queries.tokens = norm_(queries.tokens);
    if (is_last || every_layer)
      states.push_back(is_last || !options_.norm_between_layers ? norm_(queries.tokens)
                                                                : queries.tokens);
  }
  const Tensor all = at::stack(states);
  return {.outputs = {{.logits = logits_(all), .boxes = boxes_(all).sigmoid()}}};
}

Detections Detr::detect(const QueryOutputs& outputs, const Tensor& sizes) const {
  const auto [scores, classes] = outputs.logits[-1].softmax(2).slice(2, 1).max(2);
  const Tensor queries = at::arange(classes.size(1), classes.options()).expand_as(classes);
  return detections_of(outputs, {.queries = queries, .labels = classes + 1, .scores = scores},
                       sizes, options_.score_threshold);
}

}  // namespace goshawk
