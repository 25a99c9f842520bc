#pragma once

#include <string>
#include <vector>

namespace goshawk {

/// In percent, as the authors report it on their validation set; 0 where that is not known.
struct PublishedAp {
  double boxes = 0;
  double masks = 0;
  double keypoints = 0;
};

/// A trained detector that its authors publish.
struct ZooModel {
  enum class Zoo { kTorchvision, kDetectron2, kRfDetr, kHub };

  Zoo zoo;
  std::string name;  // with its scheme
  std::string path;  // on the zoo's server
  std::string file;  // in a cache
  std::string hash;  // the start of its SHA-256 in torchvision's zoo, and of its MD5 in the others
  int megabytes;
  PublishedAp ap;
  std::vector<std::string> classes;  // empty for COCO's and LVIS's
};

/// All those that Goshawk can run.
const std::vector<ZooModel>& zoo_models();

}  // namespace goshawk
