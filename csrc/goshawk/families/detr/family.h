#pragma once

#include "goshawk/families/family.h"

namespace goshawk {

const Family& detr_family();
const Family& rf_detr_family();

}  // namespace goshawk
