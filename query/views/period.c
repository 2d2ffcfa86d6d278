// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/period.h"

#include <time.h>

#include "query/base/dates.h"

void show_period(struct output *out, const Filter *filter)
{
    const struct text until =
        format_local_time((double)(filter->has_until ? filter->until : time(NULL)));

    if (filter_is_of_running(filter))
        output_write(out, TEXT_PARAGRAPH, "Running at %s.", until.chars);
    else if (filter->has_since)
        output_write(out, TEXT_PARAGRAPH, "From %s to %s.",
                     format_local_time((double)filter->since).chars, until.chars);
}
