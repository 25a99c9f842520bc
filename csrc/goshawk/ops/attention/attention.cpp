// A task is one head of one image. It takes a strip of queries at a time, whose weights stay in the
// cache from one GEMM to the next. The backward pass computes them again.

#include "goshawk/ops/attention/attention.h"

#include <torch/csrc/autograd/custom_function.h>

#include "goshawk/ops/attention/softmax_rows.h"
#include "goshawk/ops/gemm/gemm.h"
#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr int64_t kStripQueries = 48;

Matrix rows_of(const Tensor& matrix, bool transposed = false) {
  return {.data = floats_of(matrix), .stride = matrix.stride(0), .transposed = transposed};
}

class Head {
 public:
  /// `bias` [N, S], if defined, is added to the logits.
  Head(int64_t task, const Tensor& queries, const Tensor& keys, const Tensor& bias)
      : image_(task / queries.size(2)),
        head_(task % queries.size(2)),
        width_(queries.size(3)),
        pitch_(queries.size(2) * width_),
        keys_(keys.size(1)),
        scale_(1 / std::sqrt(static_cast<float>(width_))),
        strips_(queries.size(1), kStripQueries, kStripQueries),
        bias_(bias.defined() ? floats_of(bias) + image_ * keys_ : nullptr),
        queries_(queries),
        key_columns_(packed(keys, /*transposed=*/true)) {}

  /// Takes one of every `parts` strips, from number `part` on.
  void attend(const Tensor& values, const Tensor& result, int64_t part, int64_t parts) const {
    const Tensor value_rows = packed(values, /*transposed=*/false);
    const Tensor weights = empty_strip();
    for (int64_t strip = part; strip < strips_.count(); strip += parts) {
      weigh(strip, weights);
      mix(weights, value_rows, strip, result);
    }
  }

  /// `results` are the gradients of the queries, keys and values.
  void backward(const Tensor& keys, const Tensor& values, const Tensor& gradient,
                const variable_list& results) const {
    const Tensor key_rows = packed(keys, /*transposed=*/false);
    const Tensor value_columns = packed(values, /*transposed=*/true);
    const Tensor weights = empty_strip();
    const Tensor of_logits = empty_strip();
    for (int64_t strip = 0; strip < strips_.count(); ++strip) {
      const Rows softmax = weigh(strip, weights);
      compare(gradient, strip, value_columns, nullptr, of_logits);
      softmax_rows_backward(softmax, scale_, of_logits.data_ptr<float>());
      mix(of_logits, key_rows, strip, results[0]);
      add_to_keys(of_logits, queries_, strip, results[1]);
      add_to_keys(weights, gradient, strip, results[2]);
    }
  }

 private:
  /// This head's part of a token.
  float* at(const Tensor& tokens, int64_t token) const {
    return tokens.data_ptr<float>() + (image_ * tokens.size(1) + token) * pitch_ + head_ * width_;
  }

  Tensor empty_strip() const { return pooled_floats({kStripQueries, padded_stride(keys_)}); }

  /// [S, C] or [C, S], as a GEMM reads it in place.
  Tensor packed(const Tensor& tokens, bool transposed) const {
    const int64_t rows = transposed ? width_ : keys_;
    const int64_t columns = transposed ? keys_ : width_;
    const Tensor to = pooled_floats({rows, padded_stride(columns)});
    pack_matrix({.data = at(tokens, 0), .stride = pitch_, .transposed = transposed}, rows, columns,
                to.data_ptr<float>(), to.stride(0));
    return to;
  }

  /// products [strip, S] = the strip's `tokens` · `columns` + `bias`
  void compare(const Tensor& tokens, int64_t strip, const Tensor& columns, const float* bias,
               const Tensor& products) const {
    gemm_serial({.left = {.data = at(tokens, strips_.first(strip)), .stride = pitch_},
                 .right = rows_of(columns),
                 .rows = strips_.length(strip),
                 .depth = width_,
                 .columns = keys_,
                 .result = products.data_ptr<float>(),
                 .result_stride = products.stride(0),
                 .bias = bias});
  }

  Rows weigh(int64_t strip, const Tensor& weights) const {
    compare(queries_, strip, key_columns_, bias_, weights);
    const Rows rows{.data = weights.data_ptr<float>(),
                    .stride = weights.stride(0),
                    .rows = strips_.length(strip),
                    .columns = keys_};
    softmax_rows(rows, scale_);
    return rows;
  }

  /// The strip of `result` = `weights` · `rows`
  void mix(const Tensor& weights, const Tensor& rows, int64_t strip, const Tensor& result) const {
    gemm_serial({.left = rows_of(weights),
                 .right = rows_of(rows),
                 .rows = strips_.length(strip),
                 .depth = keys_,
                 .columns = width_,
                 .result = at(result, strips_.first(strip)),
                 .result_stride = pitch_});
  }

  /// `sums` += the transpose of `weights` · the strip's `tokens`
  void add_to_keys(const Tensor& weights, const Tensor& tokens, int64_t strip,
                   const Tensor& sums) const {
    gemm_serial({.left = rows_of(weights, /*transposed=*/true),
                 .right = {.data = at(tokens, strips_.first(strip)), .stride = pitch_},
                 .rows = keys_,
                 .depth = strips_.length(strip),
                 .columns = width_,
                 .result = at(sums, 0),
                 .result_stride = pitch_,
                 .addend = strip > 0 ? at(sums, 0) : nullptr});
  }

  int64_t image_;
  int64_t head_;
  int64_t width_;
  int64_t pitch_;  // from one token to the next
  int64_t keys_;
  float scale_;
  Chunks strips_;
  const float* bias_;
  Tensor queries_;
  Tensor key_columns_;
};

struct FusedAttention : torch::autograd::Function<FusedAttention> {
  static Tensor forward(AutogradContext* context, const Tensor& queries, const Tensor& keys,
                        const Tensor& values, const std::optional<Tensor>& given_bias) {
    const Tensor bias = given_bias.value_or(Tensor());
    context->save_for_backward({queries, keys, values, bias});
    const Tensor result = pooled_floats(queries.sizes());
    const int64_t heads = queries.size(0) * queries.size(2);
    const int64_t parts = at::divup(at::get_num_threads(), heads);
    for_each_task(heads * parts, [&](int64_t task) {
      Head(task / parts, queries, keys, bias).attend(values, result, task % parts, parts);
    });
    return result;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor gradient = gradients.front().contiguous();
    variable_list results(saved.size());
    for (int i = 0; i < 3; ++i) results[i] = pooled_floats(saved[i].sizes());
    for_each_task(gradient.size(0) * gradient.size(2), [&](int64_t task) {
      Head(task, saved[0], saved[1], saved[3]).backward(saved[1], saved[2], gradient, results);
    });
    return results;
  }
};

}  // namespace

Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                 const Tensor& present) {
  if (!is_cpu_float(queries) || !is_cpu_float(keys) || !is_cpu_float(values))
    return attention_plain(queries, keys, values, present);
  TORCH_CHECK(queries.dim() == 4 && keys.sizes() == values.sizes() &&
                  keys.size(0) == queries.size(0) &&
                  keys.sizes().slice(2) == queries.sizes().slice(2) &&
                  (!present.defined() || present.sizes() == keys.sizes().slice(0, 2)),
              "attention: queries ", queries.sizes(), " do not fit keys ", keys.sizes(),
              " and values ", values.sizes());
  std::optional<Tensor> bias;
  if (present.defined()) bias = present.to(at::kFloat).log().contiguous();
  return FusedAttention::apply(queries.contiguous(), keys.contiguous(), values.contiguous(), bias);
}

Tensor attention_plain(const Tensor& queries, const Tensor& keys, const Tensor& values,
                       const Tensor& present) {
  std::optional<Tensor> mask;
  if (present.defined()) mask = present.unsqueeze(1).unsqueeze(1);
  return at::scaled_dot_product_attention(queries.transpose(1, 2), keys.transpose(1, 2),
                                          values.transpose(1, 2), mask)
      .transpose(1, 2);
}

}  // namespace goshawk::ops
