// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/sound.h"

// Some 35,000 years.
#define TIME_MAX_MS (INT64_C(1) << 50)

static bool is_time(int64_t ms)
{
    return ms > -TIME_MAX_MS && ms < TIME_MAX_MS;
}

static bool is_seconds(int64_t seconds)
{
    return seconds > -TIME_MAX_MS / SECOND_MS && seconds < TIME_MAX_MS / SECOND_MS;
}

bool record_is_sound(const Record *record)
{
    return is_seconds(record->submit_time) && is_seconds(record->start_time) &&
           is_seconds(record->end_time) && is_seconds(record->suspended_seconds) &&
           is_seconds(record->time_limit_seconds);
}

bool report_is_sound(const Report *report)
{
    return is_time(report->start_ms) && is_time(report->end_ms) && is_time(report->clock_step_ms) &&
           is_time(report->watching_ms) && (!report->claim || record_is_sound(report->claim));
}

bool request_is_sound(const Request *request)
{
    bool is_sound = is_time(request->boot_time_ms);

    for (size_t i = 0; i < request->n_records; i++)
        is_sound &= record_is_sound(request->records[i]);
    for (size_t i = 0; i < request->n_reports; i++)
        is_sound &= report_is_sound(request->reports[i]);
    return is_sound;
}
