// usage: predict_turns WEIGHTS THRESHOLD TILE [RGB_FILE WIDTH HEIGHT]
//
// For each line of input, predicts on the image file that it names, or on the pixels of RGB_FILE,
// which are kept in memory. Prints the seconds, the number of detections and their best score.

#include <fmt/format.h>

#include <iostream>

#include "goshawk/base/files.h"
#include "goshawk/base/program.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/goshawk.h"

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    if (argc != 4 && argc != 7) return 2;
    const Predictor predictor(argv[1],
                              {.threshold = std::stof(argv[2]), .tile = std::stoi(argv[3])});
    std::vector<uint8_t> pixels;
    ImageView image;
    if (argc == 7) {
      const std::string bytes = read_bytes(argv[4]);
      pixels.assign(bytes.begin(), bytes.end());
      image = {.pixels = pixels.data(), .width = std::stoi(argv[5]), .height = std::stoi(argv[6])};
    }
    for (std::string line; std::getline(std::cin, line);) {
      const Stopwatch watch;
      const std::vector<Detection> found =
          pixels.empty() ? predictor.predict(line) : predictor.predict(image);
      print_result(fmt::format("{} {} {}\n", watch.seconds(), found.size(),
                               found.empty() ? 0 : found.front().score));
    }
    return 0;
  });
}
