#pragma once

#include "command_line.h"
#include "goshawk/families/load_config.h"

namespace goshawk {

/// The arguments of a program that reads a config: --config-file F [KEY VALUE ...].
class ConfigArguments {
 public:
  enum class File { kRequired, kOptional };

  explicit ConfigArguments(CLI::App& app, File file = File::kRequired)
      : app_(&app), optional_(file == File::kOptional) {
    app.add_option("--config-file,--config", file_, "The YAML config")
        ->required(!optional_)
        ->type_name("FILE");
    app.add_option("--local_rank,--local-rank", "Accepted, as PyTorch's launchers pass it")
        ->type_name("N");
    // Left over, and not a positional option, so that CLI11 does not split values such as [1, 2].
    app.allow_extras();
    app.usage("Usage: " + app.get_name() + " --config-file FILE [OPTIONS] [KEY VALUE ...]");
    app.footer(
        "KEY VALUE pairs override the file: SOLVER.IMS_PER_BATCH 2 DATASETS.TRAIN data/train.json");
  }

  const std::string& file() const { return file_; }

  /// The KEY VALUE pairs.
  std::vector<std::string> overrides() const {
    std::vector<std::string> words = app_->remaining();
    std::erase(words, "--");
    for (const std::string& word : words) {
      if (word.starts_with("--"))
        throw InputError("there is no option {}.\nSee {} --help.", word, app_->get_name());
    }
    return words;
  }

  Config load() const {
    return optional_ && file_.empty() ? default_config(overrides())
                                      : load_config(file_, overrides());
  }

 private:
  CLI::App* app_;
  bool optional_;
  std::string file_;
};

}  // namespace goshawk
