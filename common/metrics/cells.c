// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/metrics/cells.h"

cell_t cell_join(enum metric_kind kind, cell_t a, cell_t b)
{
    return a == CELL_UNKNOWN ? b : b == CELL_UNKNOWN ? a : cell_of(metric_join(kind, a - 1, b - 1));
}
