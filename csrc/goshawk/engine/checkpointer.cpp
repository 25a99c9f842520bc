#include "goshawk/engine/checkpointer.h"

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/assign.h"

namespace goshawk {
namespace {

constexpr const char* kPointer = "last_checkpoint";
constexpr const char* kFinal = "model_final.safetensors";
constexpr const char* kBest = "model_best.safetensors";

}  // namespace

std::optional<fs::path> last_checkpoint_in(const fs::path& folder) {
  if (folder.empty() || !is_present(folder / kPointer)) return std::nullopt;
  const fs::path named = trimmed(read_text(folder / kPointer));
  // Only the name counts, so that a copy of a run never reaches back to the original.
  if (named.has_filename() && is_present(folder / named.filename()))
    return folder / named.filename();
  throw InputError(
      "{} names \"{}\", which is not in that folder.\nWrite the name of one of its checkpoints there, or choose another OUTPUT_DIR.",
      (folder / kPointer).string(), excerpt(named.filename().string()));
}

Checkpointer::Checkpointer(const Config& config, const Detector& detector,
                           const Optimizer& optimizer)
    : config_(&config), detector_(&detector), optimizer_(&optimizer), folder_(config.output_dir) {}

int64_t Checkpointer::resume() {
  const auto file = last_checkpoint_in(folder_);
  if (!file && !folder_.empty() && is_present(folder_ / kFinal)) {
    throw InputError(
        "{} has a {} that a new run would replace, but no {}.\nChoose another OUTPUT_DIR, or delete the file.",
        folder_.string(), kFinal, kPointer);
  }
  if (!file) return 0;
  const Checkpoint checkpoint = load_checkpoint(*file);
  require_same_run(checkpoint, *file);
  assign_weights(detector_->parameters, checkpoint.model, WeightUse::kWholeModel, *file);
  for (const auto& [name, average] : optimizer_->state())
    average.copy_(checkpoint.optimizer.at(name));
  if (is_present(folder_ / kBest)) best_score_ = load_checkpoint(folder_ / kBest).score;
  return checkpoint.iteration;
}

void Checkpointer::require_same_run(const Checkpoint& checkpoint, const fs::path& file) const {
  const auto refuse = [&](const std::string& reason) {
    return InputError(
        "cannot resume from {}: {}.\nTo start a new run from its weights, give it as MODEL.WEIGHT and choose another OUTPUT_DIR.",
        file.string(), reason);
  };
  if (checkpoint.iteration <= 0 || checkpoint.score)
    throw refuse("it holds no training state that Goshawk reads");
  const std::vector<std::string> names = LabelMap(checkpoint.classes).names();
  if (names != detector_->labels.names()) {
    throw refuse(fmt::format("its classes are {}, but the data's are {}", listed(names),
                             listed(detector_->labels.names())));
  }
  if (checkpoint.batch_size != config_->solver.batch_size) {
    throw refuse(fmt::format("it counts updates of {} images, but SOLVER.IMS_PER_BATCH is {}",
                             checkpoint.batch_size, config_->solver.batch_size));
  }
  const NamedTensors model = snapshot(0).model;
  for (const auto& [name, tensor] : checkpoint.model) {
    if (!model.contains(name))
      throw refuse(fmt::format("it holds {}, which this model lacks", excerpt(name)));
  }
  for (const auto& [name, average] : optimizer_->state()) {
    const auto saved = checkpoint.optimizer.find(name);
    if (saved != checkpoint.optimizer.end() && saved->second.sizes() == average.sizes()) continue;
    throw refuse(fmt::format(
        "its optimiser has no {} of shape {}, so the model or SOLVER.OPTIMIZER has changed", name,
        c10::str(average.sizes())));
  }
}

void Checkpointer::save_periodic(int64_t iteration) const {
  save_resumable(fmt::format("model_{:07}.safetensors", iteration), iteration);
}

void Checkpointer::save_final(int64_t iteration) const {
  save_resumable(kFinal, iteration);
}

void Checkpointer::ensure_final(int64_t iteration) const {
  if (last_checkpoint_in(folder_) != folder_ / kFinal) save_final(iteration);
}

void Checkpointer::save_if_best(int64_t iteration, double score) {
  if (folder_.empty() || (best_score_ && score <= *best_score_)) return;
  Checkpoint checkpoint = snapshot(iteration);
  checkpoint.score = best_score_ = score;
  log::info("Saving the best weights so far to {}", (folder_ / kBest).string());
  save_checkpoint(folder_ / kBest, checkpoint);
}

Checkpoint Checkpointer::snapshot(int64_t iteration) const {
  Checkpoint checkpoint{.classes = detector_->labels.classes(),
                        .class_choice = detector_->labels.choice(),
                        .config = to_yaml(*config_),
                        .iteration = iteration,
                        .batch_size = config_->solver.batch_size};
  for (const Parameter& parameter : detector_->parameters.all())
    checkpoint.model[parameter.name] = parameter.value;
  return checkpoint;
}

void Checkpointer::save_resumable(const std::string& name, int64_t iteration) const {
  if (folder_.empty()) return;
  Checkpoint checkpoint = snapshot(iteration);
  checkpoint.optimizer = optimizer_->state();
  log::info("Saving checkpoint to {}", (folder_ / name).string());
  save_checkpoint(folder_ / name, checkpoint);
  write_atomically(folder_ / kPointer, fs::absolute(folder_ / name).lexically_normal().string());
}

}  // namespace goshawk
