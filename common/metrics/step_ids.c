// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/metrics/step_ids.h"

const char *step_label(uint32_t step_id)
{
    switch (step_id) {
    case STEP_BATCH:
        return "batch";
    case STEP_EXTERN:
        return "extern";
    case STEP_INTERACTIVE:
        return "interactive";
    default:
        return NULL;
    }
}
