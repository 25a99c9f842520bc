#include "goshawk/families/detr/detr/detr.h"

#include "goshawk/structures/stage_clock.h"

namespace goshawk {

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
  if (options.pooled_classifier)
    pooled_.emplace(root / "class_labels_classifier" / "pooled", neck_->channels(), labels);
}

Placed Detr::encode(const Tensor& features, const MapAxis& rows, const MapAxis& columns,
                    Dropout& dropout) const {
  const Tensor map = projection_(features);
  const auto embedding = [&](const MapAxis& axis) {
    return sine_embedding(axis.places().unsqueeze(2), options_.width / 2);
  };
  Placed memory{
      .tokens = dropout(widened(map).permute({0, 2, 3, 1}).flatten(1, 2), options_.dropout),
      .positions = at::cat(at::broadcast_tensors(
                               {embedding(rows).unsqueeze(2), embedding(columns).unsqueeze(1)}),
                           3)
                       .flatten(1, 2),
      .present = (rows.present().unsqueeze(2) & columns.present().unsqueeze(1)).flatten(1)};
  for (const DetrLayer& layer : encoder_) memory.tokens = layer(memory, {}, dropout);
  return memory;
}

QueryModel::Pass Detr::run(const Batch& batch, bool every_layer) const {
  enter_stage("backbone");
  const Tensor map = (*neck_)(batch.images).back();
  enter_stage("encoder");
  const MapAxis rows(length_of(map, 2), length_of(batch.images, 2), batch.sizes.select(1, 1));
  const MapAxis columns(length_of(map, 3), length_of(batch.images, 3), batch.sizes.select(1, 0));
  Dropout dropout(batch.seeds);
  const Placed memory = encode(map, rows, columns, dropout);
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
  QueryOutputs outputs{.logits = logits_(all), .boxes = boxes_(all).sigmoid()};
  if (pooled_) outputs.logits = outputs.logits + (*pooled_)(map, rows, columns, outputs.boxes);
  return {.outputs = {outputs}};
}

Detections Detr::detect(const QueryOutputs& outputs, const Tensor& sizes) const {
  const auto [scores, classes] = outputs.logits[-1].softmax(2).slice(2, 1).max(2);
  const Tensor queries = at::arange(classes.size(1), classes.options()).expand_as(classes);
  return detections_of(outputs, {.queries = queries, .labels = classes + 1, .scores = scores},
                       sizes, options_.score_threshold);
}

}  // namespace goshawk
