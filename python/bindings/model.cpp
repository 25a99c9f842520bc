#include <nanobind/stl/unique_ptr.h>

#include "bindings.h"
#include "goshawk/jobs/trained_model.h"
#include "goshawk/report/metrics_json.h"

namespace goshawk::python {
namespace {

using std::filesystem::path;

std::unique_ptr<TrainedModel> load(const StopRequest& stop, const nb::bytes& weights,
                                   const std::optional<path>& config,
                                   const std::vector<nb::bytes>& settings,
                                   const std::string& device, int tile, double tile_overlap) {
  const ModelSource source{.weights = string_of(weights),
                           .config_file = config.value_or(path()),
                           .overrides = words_of(settings),
                           .device = device,
                           .tiles = {.side = tile, .overlap = tile_overlap}};
  return released(stop, [&] {
    require_usual_defaults();
    return std::make_unique<TrainedModel>(source);
  });
}

/// Each with its name, its keypoints' names, and its skeleton.
nb::list classes_of(const TrainedModel& model) {
  nb::list classes;
  for (const Category& category : model.predictor().classes()) {
    nb::list keypoints;
    for (const std::string& name : category.skeleton.keypoints) keypoints.append(text_of(name));
    classes.append(nb::make_tuple(text_of(category.name), keypoints, category.skeleton.edges));
  }
  return classes;
}

/// Boxes, scores, labels, the runs of each mask, and keypoints, which are padded to
/// `most_keypoints`.
using Arrays = std::tuple<Array, Array, Array, std::vector<Array>, Array>;

Arrays arrays_of(std::vector<Result> results, size_t most_keypoints) {
  const size_t count = results.size();
  std::vector<float> boxes;
  std::vector<float> scores;
  std::vector<int64_t> labels;
  std::vector<Array> masks;
  std::vector<float> keypoints;
  for (Result& result : results) {
    const Rect box = result.bounds();
    for (const double value : {box.x, box.y, box.x + box.width, box.y + box.height})
      boxes.push_back(static_cast<float>(value));
    scores.push_back(static_cast<float>(result.score));
    labels.push_back(result.category);
    if (std::optional<Rle>& mask = result.mask; mask) {
      const size_t runs = mask->runs.size();
      masks.push_back(array_of(std::move(mask->runs), {runs}));
    }
    result.keypoints.resize(most_keypoints, {.confidence = 0});
    for (const auto& [x, y, confidence] : result.keypoints) {
      for (const double value : {x, y, confidence}) keypoints.push_back(static_cast<float>(value));
    }
  }
  return {array_of(std::move(boxes), {count, 4}), array_of(std::move(scores), {count}),
          array_of(std::move(labels), {count}), std::move(masks),
          array_of(std::move(keypoints), {count, most_keypoints, 3})};
}

std::vector<Arrays> predict(const TrainedModel& model, const std::vector<BgrArray>& images,
                            std::optional<double> threshold, size_t most_keypoints) {
  std::vector<Predictions> found = released([&] {
    require_usual_defaults();
    std::vector<cv::Mat> pixels(images.size());
    std::ranges::transform(images, pixels.begin(), mat_of);
    return model.predict(pixels);
  });
  std::vector<Arrays> arrays;
  arrays.reserve(found.size());
  for (Predictions& one : found)
    arrays.push_back(arrays_of(
        std::move(one).from_thresholds(model.predictor().classes(), threshold).as_results(),
        most_keypoints));
  return arrays;
}

void predict_files(const TrainedModel& model, const StopRequest& stop,
                   const std::vector<path>& inputs, const path& output,
                   const std::vector<std::string>& formats, std::optional<double> threshold,
                   bool has_overlays) {
  released([&] {
    require_usual_defaults();
    model.predict_files({.inputs = inputs,
                         .output = output,
                         .threshold = threshold,
                         .skip_overlays = !has_overlays,
                         .formats = formats},
                        stop);
  });
}

void export_as(const TrainedModel& model, const path& file, const std::string& format,
               std::pair<int, int> size, bool half, bool paste_masks) {
  released([&] {
    require_usual_defaults();
    model.export_as({.format = format,
                     .output = file,
                     .onnx = {.height = size.first,
                              .width = size.second,
                              .half_weights = half,
                              .pastes_masks = paste_masks}});
  });
}

std::vector<double> thresholds_of(const TrainedModel& model) {
  std::vector<double> thresholds;
  for (const Category& category : model.predictor().classes())
    thresholds.push_back(category.threshold.value_or(kUsualThreshold));
  return thresholds;
}

std::string evaluate(const TrainedModel& model, const StopRequest& stop,
                     const std::vector<nb::bytes>& settings) {
  const std::vector<std::string> overrides = words_of(settings);
  return released(stop, [&] {
    require_usual_defaults();
    return scores_json(model.evaluate(overrides).front());
  });
}

std::vector<std::string> eval_types_of(const TrainedModel& model) {
  std::vector<std::string> names;
  for (const EvalType type : model.predictor().task().eval_types())
    names.emplace_back(name_of(type));
  return names;
}

}  // namespace

void bind_model(nb::module_& module) {
  module.attr("EXPORT_FORMATS") =
      std::vector<std::string>(kExportFormats.begin(), kExportFormats.end());
  module.def("load", &load);
  nb::class_<TrainedModel>(module, "TrainedModel")
      .def_prop_ro("file", &TrainedModel::file)
      .def_prop_ro("device",
                   [](const TrainedModel& model) { return model.predictor().device().str(); })
      .def_prop_ro("classes", &classes_of)
      .def_prop_ro("thresholds", &thresholds_of)
      .def_prop_ro("eval_types", &eval_types_of)
      .def_prop_ro("pixel_range",
                   [](const TrainedModel& model) { return model.config().input.pixel_range; })
      .def_prop_ro("batch_size",
                   [](const TrainedModel& model) {
                     return model.predictor().uses_batches() ? model.config().test.batch_of_rank(1)
                                                             : 1;
                   })
      .def("predict", &predict)
      .def("evaluate", &evaluate)
      .def("predict_files", &predict_files)
      .def("export", &export_as);
}

}  // namespace goshawk::python
