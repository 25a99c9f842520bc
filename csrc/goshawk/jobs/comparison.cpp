#include "goshawk/jobs/comparison.h"

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/output_folder.h"
#include "goshawk/base/url.h"
#include "goshawk/data/preparation/read_datasets.h"
#include "goshawk/jobs/setup/pretrained.h"
#include "goshawk/jobs/setup/run_data.h"
#include "goshawk/jobs/testing.h"
#include "goshawk/report/page.h"

namespace goshawk {
namespace {

constexpr const char* kPage = "comparison.html";

/// The set, read as the last run reads it.
struct CommonSet {
  CommonSet(const SavedCheckpoint& last, std::span<const std::string> overrides)
      : config(config_for_testing(last.content, overrides)) {
    keep_split(config, last.content.split, last.content.config);
    if (config.datasets.validation().empty())
      throw InputError(
          "{} has no validation set.\nGive the set to compare on, as in DATASETS.TEST pets/test.",
          last.file.string());
    const log::Silence silence;
    Config whole = config;
    adopt_settings(whole, last.content.config, last.file);
    const RunData data =
        open_test_data(whole, ClassTable(last.content.classes, last.content.class_choice),
                       labels_of(last.content, whole).value_or(0));
    images = fingerprint_of(std::span(data.validation).first(1)).sample;
  }

  Config config_for(const Checkpoint& weights, std::span<const std::string> overrides) const {
    Config own = config_for_testing(weights, overrides);
    DatasetOptions datasets = config.datasets;
    datasets.classes = own.datasets.classes;
    datasets.class_map = own.datasets.class_map;
    own.datasets = std::move(datasets);
    own.options<SplitRecord>() = earlier_split_of(config);
    return own;
  }

  bool was_trained_on(const Checkpoint& weights) const {
    const std::optional<Fingerprint>& data = weights.trained_on.data;
    return data && std::ranges::find_first_of(images, data->sample) != images.end();
  }

  Config config;
  std::vector<uint64_t> images;  // the hashes of some
};

}  // namespace

Comparison run_comparison(const ComparisonJob& job) {
  if (job.runs.size() < 2) throw InputError("there is nothing to compare.\nGive two runs or more.");
  OutputFolder folder(job.output, "comparison", "Choose another --output.");
  if (!job.output.empty()) folder.require_writable(kPage);
  std::vector<SavedCheckpoint> weights;
  weights.reserve(job.runs.size());
  for (const std::string& run : job.runs) weights.push_back(read_weights(run, "a run to compare"));
  std::vector<std::string> overrides = job.overrides;
  overrides.insert(overrides.end(), {"OUTPUT_DIR", ""});
  const CommonSet common(weights.back(), overrides);

  Comparison comparison;
  for (size_t i = 0; const SavedCheckpoint& own : weights) {
    const std::string& name = job.runs[i++];
    const fs::path metrics = own.file.parent_path() / "metrics.jsonl";
    comparison.runs.push_back(
        {.name = public_url(name),
         .record = score_weights(common.config_for(own.content, overrides), own).front(),
         .settings = values_in(with_public_urls(own.content.config)),
         .metrics = is_file(metrics) ? read_bytes(metrics) : ""});
    if (comparison.runs.back().record.scores.front().type !=
        comparison.runs.front().record.scores.front().type)
      throw InputError("{} and {} are scored by different measures.\nCompare models of one kind.",
                       job.runs.front(), name);
    if (common.was_trained_on(own.content))
      comparison.warnings.push_back(fmt::format(
          "{} was trained on some of these images, so its scores are too high.", public_url(name)));
  }
  if (!job.output.empty()) {
    folder.write(kPage, whole_page(comparison_page(comparison)));
    comparison.page = folder.path() / kPage;
  }
  return comparison;
}

}  // namespace goshawk
