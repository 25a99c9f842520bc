#include "goshawk/families/detr/keys.h"

namespace goshawk {
namespace {

using config::kMaxWidth;
using config::Section;

constexpr int kMostLayers = 64;

struct Defaults {
  const char* queries;
  const char* decoder_layers;
  const char* class_cost;
};

void declare_query_keys(const Section& model, QueryOptions& o, const Defaults& defaults) {
  model
      .add("NUM_CLASSES", &o.classes, "None",
           "Classes, with no background added; taken from the data when not set")
      .between(1, 65535)
      .travels(config::Travel::kNever);
  model
      .add("NUM_QUERIES", &o.queries, defaults.queries,
           "The most objects that it finds in an image")
      .between(1, 10000);
  model.add("WIDTH", &o.width, "256", "Channels of a token").between(4, kMaxWidth);
  model.add("DECODER_LAYERS", &o.decoder_layers, defaults.decoder_layers, "Layers of the decoder")
      .between(1, kMostLayers);
  model.add("DECODER_HEADS", &o.decoder_heads, "8", "Heads of its attention").at_least(1);
  model.add("DECODER_FFN_DIM", &o.decoder_hidden, "2048", "Width of its feed-forward networks")
      .between(1, kMaxWidth);
  model.add("SCORE_THRESH", &o.score_threshold, "0.0", "A detection's score is above this")
      .between(0, 1)
      .for_inference();
  model
      .add("CLASS_COST", &o.loss.class_cost, defaults.class_cost,
           "Weight of the class in the cost of a match")
      .at_least(0);
  model.add("BBOX_COST", &o.loss.box_cost, "5.0", "The same for the boxes' L1 distance")
      .at_least(0);
  model.add("GIOU_COST", &o.loss.giou_cost, "2.0", "The same for their generalised IoU")
      .at_least(0);
  model.add("BBOX_WEIGHT", &o.loss.box_weight, "5.0", "Weight of the L1 loss").at_least(0);
  model.add("GIOU_WEIGHT", &o.loss.giou_weight, "2.0", "Weight of the GIoU loss").at_least(0);
}

}  // namespace

void declare_detr_keys(const Section& detr, DetrOptions& o) {
  declare_query_keys(detr, o, {.queries = "100", .decoder_layers = "6", .class_cost = "1.0"});
  detr.add("AUX_LOSS", &o.loss.auxiliary, "True",
           "The earlier layers have the same losses as the last");
  detr.add("NO_OBJECT_WEIGHT", &o.background_weight, "0.1",
           "Weight in the class loss of a query that has no object")
      .above(0);
  detr.add(
      "POOLED_CLASSIFIER", &o.pooled_classifier, "False",
      "A linear classifier of the backbone's features under each box adds to the query's logits, so that new classes are learnt sooner");
  detr.add("ENCODER_LAYERS", &o.encoder_layers, "6", "Layers of the encoder")
      .between(0, kMostLayers);
  detr.add("ENCODER_HEADS", &o.encoder_heads, "8", "Heads of its attention").at_least(1);
  detr.add("ENCODER_FFN_DIM", &o.encoder_hidden, "2048", "Width of its feed-forward networks")
      .between(1, kMaxWidth);
  detr.add("ACTIVATION", &o.activation, "relu", "Of all feed-forward networks")
      .one_of({"relu", "gelu"});
  detr.add("DROPOUT", &o.dropout, "0.1", "Fraction of each residual branch that training drops")
      .at_least(0)
      .below(1);
  detr.add("ACTIVATION_DROPOUT", &o.activation_dropout, "0.0",
           "The same inside a feed-forward network")
      .at_least(0)
      .below(1);
  detr.add(
      "NORM_BETWEEN_LAYERS", &o.norm_between_layers, "False",
      "The decoder's last norm also follows each layer, as it does in transformers if `auxiliary_loss` is set");
}

void declare_rf_detr_keys(const Section& rf_detr, RfDetrOptions& o) {
  declare_query_keys(rf_detr, o, {.queries = "300", .decoder_layers = "3", .class_cost = "2.0"});
  rf_detr
      .add("GROUPS", &o.groups, "13",
           "Sets of queries that train side by side; prediction uses the first")
      .between(1, 64);
  rf_detr.add("CROSS_HEADS", &o.cross_heads, "16", "Heads of the deformable attention").at_least(1);
  rf_detr.add("POINTS", &o.points, "2", "Points that each of them reads").between(1, 64);
  rf_detr.add("MASK_STRIDE", &o.mask_stride, "4", "Pixels of the input along a cell of a mask")
      .between(1, 32);
  rf_detr
      .add("MASK_WEIGHT", &o.loss.mask_weight, "5.0",
           "Weight of the masks' cross-entropy, in the loss and in the cost of a match")
      .at_least(0);
  rf_detr.add("DICE_WEIGHT", &o.loss.dice_weight, "5.0", "The same for their Dice loss")
      .at_least(0);
}

}  // namespace goshawk
