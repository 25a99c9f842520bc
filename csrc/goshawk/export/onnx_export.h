#pragma once

#include "goshawk/engine/network.h"
#include "goshawk/export/onnx_options.h"

namespace goshawk {

/// The bytes of a .onnx file that goes from pixels to results; docs/onnx.md has its interface. The
/// network is on the CPU, in float32. Throws InputError if a part of it has no ONNX form.
std::string export_onnx(const Network& network, const OnnxOptions& options);

}  // namespace goshawk
