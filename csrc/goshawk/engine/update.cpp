#include "goshawk/engine/update.h"

#include <cmath>

namespace goshawk {

std::vector<NamedValue> make_update(const Model& model, Optimizer& optimizer, Collective& ranks,
                                    const Batch& batch, double rate, int64_t iteration) {
  const Losses losses = model.losses(batch, ranks);
  std::vector<Tensor> terms;
  for (const Loss& loss : losses) terms.push_back(loss.value);
  const Tensor shares = at::stack(terms);
  shares.sum().backward();

  const Tensor values = ranks.sum(shares).cpu();  // one read for all of them
  std::vector<NamedValue> measured = {{.name = "loss", .value = values.sum().item<double>()}};
  for (int64_t i = 0; const Loss& loss : losses)
    measured.push_back({.name = loss.name, .value = values[i++].item<double>()});
  if (std::isfinite(measured.front().value)) optimizer.step(rate, iteration);
  return measured;
}

}  // namespace goshawk
