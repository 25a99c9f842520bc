#pragma once

#include <memory>
#include "goshawk/families/detr/query_model.h"
#include "goshawk/families/detr/rf_detr/decoder.h"
#include "goshawk/families/detr/rf_detr/mask_head.h"
#include "goshawk/families/detr/rf_detr/projector.h"

namespace goshawk {

/// Robinson et al.'s RF-DETR (2025), which builds on Chen et al.'s LW-DETR (2024). The best cells
/// of one feature map propose boxes, and a decoder refines them. Its images are squares with no
/// padding.
class RfDetr final : public QueryModel {
 public:
  RfDetr(const Scope& root, std::unique_ptr<Backbone> backbone, int labels,
         const RfDetrOptions& options, bool masks, at::ScalarType precision);

  int size_divisibility() const override { return backbone_->size_divisibility(); }

 private:
  struct Heads {
    Linear logits;
    Mlp deltas;
  };

  /// Each group of queries has its own.
  struct Proposer {
    Linear projection;
    LayerNorm norm;
    Heads heads;
  };

  /// Each [N, K, ...], the best first.
  struct Proposals {
    Tensor tokens;
    Tensor logits;
    Tensor boxes;
  };

  static Heads make_heads(const Scope& of_logits, const Scope& of_deltas, int64_t width,
                          int labels);
  Proposals propose(const Tensor& map, int64_t groups) const;
  /// The output of each layer of the decoder, and the boxes that they move.
  std::pair<std::vector<Tensor>, Tensor> decode(const Tensor& map, const Tensor& proposed,
                                                int64_t groups) const;
  Pass run(const Batch& batch, bool every_layer) const override;
  Detections detect(const QueryOutputs& outputs, const Tensor& sizes) const override;

  RfDetrOptions options_;
  at::ScalarType precision_;
  std::unique_ptr<Backbone> backbone_;
  Projector projector_;
  std::vector<Proposer> proposers_;
  Tensor queries_;       // [groups · Q, C]
  Tensor query_deltas_;  // [groups · Q, 4]: how each moves its proposal
  Mlp position_head_;
  std::vector<DeformableLayer> decoder_;
  LayerNorm norm_;
  Heads heads_;
  std::optional<QueryMaskHead> mask_head_;
};

}  // namespace goshawk
