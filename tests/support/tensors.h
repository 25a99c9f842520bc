#pragma once

#include "goshawk/structures/boxes.h"
#include "tests/support/scratch.h"

namespace goshawk::test {

/// Whether the shapes are equal, and each element is within `tolerance` times (1 + its size).
inline ::testing::AssertionResult close(const Tensor& found, const Tensor& expected,
                                        double tolerance = 0) {
  if (found.sizes() != expected.sizes()) {
    return ::testing::AssertionFailure()
           << "shape " << found.sizes() << ", expected " << expected.sizes();
  }
  const Tensor a = found.detach().cpu().to(at::kDouble);
  const Tensor b = expected.detach().cpu().to(at::kDouble);
  if (at::allclose(a, b, tolerance, tolerance)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "differs by up to " << (a - b).abs().max().item<double>();
}

inline Tensor floats(const std::vector<float>& values, at::IntArrayRef shape = -1) {
  return at::tensor(values).view(shape);
}

inline Tensor longs(const std::vector<int64_t>& values, at::IntArrayRef shape = -1) {
  return at::tensor(values).view(shape);
}

/// [..., 4]: boxes that start in a square of this side and may reach past it.
inline Tensor random_boxes(std::vector<int64_t> shape, double side) {
  shape.push_back(2);
  const Tensor corner = at::rand(shape) * side;
  return at::cat({corner, corner + at::rand(shape).square() * side}, -1);
}

/// A test that runs on the CPU, and again on a GPU if there is one. Its random numbers are seeded.
class OnEachDevice : public ::testing::TestWithParam<at::DeviceType> {
 protected:
  void SetUp() override {
    if (device() == at::kCUDA && !at::hasCUDA()) GTEST_SKIP() << "no GPU is visible";
    at::manual_seed(0);
  }

  static at::DeviceType device() { return GetParam(); }
};

/// The devices of this LibTorch.
inline auto devices() {
  std::vector<at::DeviceType> built = {at::kCPU};
  if (at::detail::getCUDAHooks().isBuilt()) built.push_back(at::kCUDA);
  return ::testing::ValuesIn(built);
}

}  // namespace goshawk::test
