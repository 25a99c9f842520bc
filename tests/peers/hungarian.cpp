// hungarian IN OUT: matches each matrix of a safetensors file, whose rows are objects.

#include "goshawk/ops/boxes/hungarian.h"
#include "goshawk/weights/formats/safetensors.h"

int main(int /*count*/, char** words) try {
  goshawk::WeightFile file = goshawk::read_weight_file(words[1]);
  for (auto& [name, costs] : file.tensors)
    costs = goshawk::ops::hungarian_match({costs.unsqueeze(0)}, at::tensor({costs.size(0)}))[0][0];
  goshawk::write_safetensors(words[2], file);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
