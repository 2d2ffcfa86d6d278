// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/job_settings.h"

#include <string.h>

#include "common/util/parse.h"

bool parse_interval(const char *text, void *field, size_t size)
{
    int64_t ms;
    if (parse_duration(text, SECOND_MS, &ms) < 0 || ms == 0 || ms > 10 * MINUTE_MS ||
        ms % SECOND_MS != 0)
        return false;
    memcpy(field, &ms, size);
    return true;
}

bool parse_place(const char *text, void *field, size_t size)
{
    static const char *const words[] = {
        [SUMMARY_AUTO] = "auto on yes true 1",
        [SUMMARY_STDOUT] = "stdout",
        [SUMMARY_STDERR] = "stderr",
        [SUMMARY_OFF] = "off no false none 0",
    };
    for (enum summary_place place = 0; place < LENGTH(words); place++) {
        if (is_one_of(text, words[place])) {
            memcpy(field, &place, size);
            return true;
        }
    }
    return false;
}
