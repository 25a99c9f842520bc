#pragma once

#include <optional>

#include "goshawk/config/options.h"
#include "goshawk/modeling/layers/batch_norm.h"
#include "goshawk/modeling/layers/precision.h"
#include "goshawk/ops/conv/convolution.h"
#include "goshawk/ops/norm/frozen_norm.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// The normalisation that follows a layer. A layer with one has no bias, unless it `keeps_bias`.
struct Norm {
  enum class Kind { kNone, kFrozenBatch, kBatch, kGroup };

  Kind kind = Kind::kNone;
  GroupNormOptions group;
  double frozen_epsilon = 0;
  bool keeps_bias = false;
  double initial_scale = 1;  // of batch norm that trains
  bool thaws = false;        // frozen batch norm trains, outside a frozen scope
  int levels = 1;            // above 1, batch norm has statistics for each input of `Conv::on_each`

  static Norm of(Kind kind, const ModelOptions& model) {
    return {.kind = kind,
            .group = model.group_norm,
            .frozen_epsilon = model.frozen_norm_epsilon,
            .thaws = model.trains_batch_norm};
  }

  /// Of a part whose options have switches for GroupNorm and frozen batch norm.
  template <class PartOptions>
  static Norm chosen_by(const PartOptions& part, const ModelOptions& model) {
    if (part.group_norm) return of(Kind::kGroup, model);
    return of(part.frozen_norm ? Kind::kFrozenBatch : Kind::kNone, model);
  }
};

class GroupNorm {
 public:
  /// Throws InputError if the groups do not divide the channels.
  GroupNorm(const Scope& scope, int64_t channels, const GroupNormOptions& options);

  Tensor operator()(const Tensor& input, bool relu = false) const;

 private:
  int64_t groups_;
  double epsilon_;
  Tensor weight_;
  Tensor bias_;
};

struct ConvSpec {
  int64_t in = 0;
  int64_t out = 0;
  int64_t kernel = 1;
  ops::ConvOptions geometry;
  Init init;
  double initial_bias = 0;
  bool has_bias = true;  // where the norm allows one
};

/// A convolution and its norm.
class Conv {
 public:
  /// With a norm, the two are named `scope`.0 and `scope`.1.
  Conv(const Scope& scope, const ConvSpec& spec, const Norm& norm = {});
  Conv(const Scope& scope, const ConvSpec& spec, const Scope& norm_scope, const Norm& norm);

  /// The epilogue comes after the norm.
  Tensor operator()(const Tensor& input, const ops::Epilogue& epilogue = {}) const;
  std::vector<Tensor> on_each(at::TensorList inputs, const ops::Epilogue& epilogue = {}) const;

  /// The convolution at single cells, given their neighbourhoods [..., kernel² · in] as
  /// `ops::gather_patches` orders them. Not for layers with a norm.
  Tensor on_patches(const Tensor& patches) const;

  /// The layer on a map that has each pixel's neighbourhood in that order as its channels.
  Tensor on_patch_map(const Tensor& patches, const ops::Epilogue& epilogue) const;

  int64_t channels() const { return weight_.size(0); }

 private:
  Tensor apply(const Tensor& input, const ops::Weights& weights, const ops::ConvOptions& geometry,
               const ops::Epilogue& epilogue) const;
  ops::Weights weights_for(const Tensor& input) const;
  /// Applies a norm that is not folded, and the epilogue.
  Tensor normalized(const Tensor& output, const ops::Epilogue& epilogue, size_t level = 0) const;

  ops::ConvOptions geometry_;
  Tensor weight_;
  Tensor bias_;
  std::optional<ops::FrozenNorm> frozen_norm_;
  std::optional<BatchNorm> batch_norm_;
  std::optional<GroupNorm> group_norm_;
};

/// Convolutions of one width, each with its norm and a ReLU. They are named by their positions in a
/// list that also holds the norms and ReLUs.
class ConvStack {
 public:
  /// `first` describes the first of them.
  ConvStack(const Scope& scope, int count, ConvSpec first, const Norm& norm);

  Tensor operator()(const Tensor& input) const { return on_each({input}).front(); }
  std::vector<Tensor> on_each(std::vector<Tensor> inputs) const;

 private:
  std::vector<Conv> convs_;
};

/// A fully connected layer and its norm, named as in Conv.
class Linear {
 public:
  Linear(const Scope& scope, int64_t in, int64_t out, Init init, const Norm& norm = {});
  /// The bias starts as `initial_bias` [out].
  Linear(const Scope& scope, int64_t in, Init init, const Tensor& initial_bias);

  Tensor operator()(const Tensor& input, const ops::Epilogue& epilogue = {}) const;

  int64_t channels() const { return weight_.size(0); }

 private:
  Tensor weight_;
  Tensor bias_;
  std::optional<GroupNorm> group_norm_;
};

}  // namespace goshawk
