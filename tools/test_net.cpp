#include "config_arguments.h"
#include "goshawk/base/log.h"
#include "goshawk/distributed/supervision/rank_process.h"
#include "goshawk/engine/prediction/tiles.h"
#include "goshawk/jobs/process.h"
#include "goshawk/jobs/testing.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    CLI::App app("Scores a trained detector on DATASETS.TEST.", "test_net");
    ConfigArguments config(app, ConfigArguments::File::kOptional);
    app.usage("Usage: test_net [--config-file FILE] [--ckpt PATH] [OPTIONS] [KEY VALUE ...]");
    std::string checkpoint;
    app.add_option(
           "--ckpt", checkpoint,
           "The weights, or a run. With a config, by default OUTPUT_DIR's last checkpoint, or else MODEL.WEIGHT")
        ->type_name("PATH");
    std::string tile;
    app.add_option("--tile", tile, "Also look at a large image in tiles of this side")
        ->check(CLI::Range(TileOptions::kLeastSide, 1 << 15).description(""))
        ->type_name("PIXELS");
    if (!parse_arguments(app, argc, argv,
                         {"--ckpt outputs/pets DATASETS.TEST pets/test",
                          "--ckpt outputs/cars --tile 1024 DATASETS.TEST aerial"}))
      return 0;

    if (config.file().empty() && checkpoint.empty())
      throw InputError("--config-file or --ckpt is required.\nSee test_net --help.");
    log::use_standard_output();
    set_up_process();
    run_as_rank([&](Ranks& ranks) {
      std::vector<std::string> words = config.overrides();
      if (!tile.empty()) words.insert(words.begin(), {"INPUT.TILE_SIZE", tile});
      const Config loaded = config.file().empty() ? config_for_testing(checkpoint, words)
                                                  : load_config(config.file(), words);
      set_up_determinism(loaded);
      run_testing(loaded, checkpoint, ranks);
    });
    return 0;
  });
}
