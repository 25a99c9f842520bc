#include "goshawk/jobs/fitting/fit_recipe.h"

#include "goshawk/jobs/fitting/fit_geometry.h"
#include "goshawk/jobs/fitting/fit_schedule.h"
#include "goshawk/jobs/fitting/fit_sizes.h"

namespace goshawk {

std::vector<std::string> fit_recipe(Config& config, std::span<const Dataset> training,
                                    const FitContext& context) {
  Fitting fitting(config, training);
  if (config.fits_to_data &&
      !fitting.of_objects([](const Image&, const Rect&) { return 0; }).empty()) {
    if (context.trained_with) keep_trained_anchors(fitting, *context.trained_with);
    fit_sizes(fitting, context.gpu_bytes == 0, context.trained_with.has_value());
    if (!context.trained_with) fit_anchors(fitting);
    fit_caps(fitting);
    fit_mosaics(fitting);
    fit_batch(fitting, context.gpu_bytes, context.ranks);
    fit_schedule(fitting);
  }
  fit_batch_norm(fitting, context.gpu_bytes, context.ranks);
  return fitting.choices();
}

}  // namespace goshawk
