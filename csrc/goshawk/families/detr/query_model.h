#pragma once

#include "goshawk/families/detr/options.h"
#include "goshawk/families/detr/query_outputs.h"
#include "goshawk/modeling/model.h"

namespace goshawk {

/// A detector in which each query finds at most one object.
class QueryModel : public Model {
 public:
  Losses losses(const Batch& batch, Collective& ranks) const final;
  ModelOutput predict(const Batch& batch, std::span<const AugmentedBatch> augmented) const final;
  Validated validate(const Batch& batch, std::span<const AugmentedBatch> augmented) const final;

 protected:
  struct Pass {
    std::vector<QueryOutputs> outputs;  // the decoder's first
    int64_t groups = 1;
  };

  explicit QueryModel(const SetLossOptions& loss) : loss_(loss) {}

 private:
  /// It trains if gradients are on. Without `every_layer`, it gives the decoder's last alone.
  virtual Pass run(const Batch& batch, bool every_layer) const = 0;
  virtual Detections detect(const QueryOutputs& outputs, const Tensor& sizes) const = 0;

  SetLossOptions loss_;
};

}  // namespace goshawk
