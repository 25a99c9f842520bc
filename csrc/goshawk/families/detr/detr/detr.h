#pragma once

#include <memory>
#include "goshawk/families/detr/detr/layers.h"
#include "goshawk/families/detr/detr/pooled_classifier.h"
#include "goshawk/families/detr/query_model.h"
#include "goshawk/modeling/necks/neck.h"

namespace goshawk {

/// Carion et al.'s DETR (2020): a transformer over the backbone's last feature map.
class Detr final : public QueryModel {
 public:
  Detr(const Scope& root, std::unique_ptr<Neck> neck, int labels, const DetrOptions& options,
       at::ScalarType precision);

  int size_divisibility() const override { return neck_->size_divisibility(); }
  void release_memory() const override { neck_->release_memory(); }

 private:
  Placed encode(const Tensor& features, const MapAxis& rows, const MapAxis& columns,
                Dropout& dropout) const;
  Pass run(const Batch& batch, bool every_layer) const override;
  Detections detect(const QueryOutputs& outputs, const Tensor& sizes) const override;

  DetrOptions options_;
  std::unique_ptr<Neck> neck_;
  Conv projection_;
  Tensor queries_;
  std::vector<DetrLayer> encoder_;
  std::vector<DetrLayer> decoder_;
  LayerNorm norm_;
  Linear logits_;
  Mlp boxes_;
  std::optional<PooledClassifier> pooled_;
};

}  // namespace goshawk
