// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/gist.h"

#include "common/analysis/advice/group.h"

static struct settings settings;

static const char *changes_text(const struct changes *changes)
{
    const char *text = "";

    for (size_t i = 0; i < changes->count; i++)
        text = arena_printf(&scratch, "%s %s>%s", text, changes->list[i].old.chars,
                            changes->list[i].new.chars);
    return text;
}

struct advice advice_of(const Run *run)
{
    settings_default(&settings);
    return advise(&scratch, summarize(&scratch, run, at_ms(1e6)), settings.advice);
}

const char *gist(const Run *run)
{
    const struct advice advice = advice_of(run);
    const char *text = "";

    for (size_t i = 0; i < advice.note_count; i++)
        text = arena_printf(&scratch, "%s%s ", text, rule_defaults[advice.notes[i].rule].name);
    return arena_printf(&scratch, "%s|%s", text, changes_text(&advice.changes));
}

Run *with(Run *run, enum metric metric, double value)
{
    set_total(run->reports[0], metric, value);
    return run;
}

Run *killed(Run *run)
{
    run->records[0]->state = arena_strdup(&scratch, "OUT_OF_MEMORY");
    run->reports[0]->batch_wait_status = 137 << 8;
    return with(run, METRIC_OOM_KILLS, 1);
}

Run *with_gpus(Run *run, double first, double second, double second_mib)
{
    add_gpu(run->reports[0], first, first > 0 ? 1000 : 0);
    add_gpu(run->reports[0], second, second_mib);
    return run;
}

Run *with_threads(Run *run, uint32_t threads, uint32_t allowed)
{
    Profile *profile = run->reports[0]->profile;

    SET_FIELD(profile, busy_threads, threads);
    SET_FIELD(profile, busy_cpus_allowed, allowed);
    SET_FIELD(profile, busy_cpu_ms, values_decode(run->reports[0]->totals).of[METRIC_CPU] / 1000);
    return run;
}

const char *request_for(Run *const *runs)
{
    struct group_need need = {0};

    for (; *runs; runs++) {
        const struct advice advice = advice_of(*runs);
        group_need_add(&need, &scratch, summarize(&scratch, *runs, at_ms(1e6)), &advice,
                       settings.advice);
    }
    const struct changes request = group_need_request(&need, settings.advice);
    return changes_text(&request);
}
