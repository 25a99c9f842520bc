#pragma once

#include "goshawk/config/schema.h"
#include "goshawk/families/detr/options.h"

namespace goshawk {

void declare_detr_keys(const config::Section& detr, DetrOptions& options);
void declare_rf_detr_keys(const config::Section& rf_detr, RfDetrOptions& options);

}  // namespace goshawk
