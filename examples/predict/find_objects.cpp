// Prints the objects in each image: find_objects WEIGHTS IMAGE...

#include <goshawk/goshawk.h>

#include <exception>
#include <iostream>

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: find_objects WEIGHTS IMAGE...\n";
    return 2;
  }
  try {
    const goshawk::Predictor predictor(argv[1]);
    for (int i = 2; i < argc; ++i) {
      for (const goshawk::Detection& found : predictor.predict(argv[i])) {
        std::cout << argv[i] << ": " << found.class_name << ' ' << found.score << " at "
                  << found.box.x << ", " << found.box.y << ", " << found.box.width << " by "
                  << found.box.height << '\n';
      }
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
