// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/advice.h"

// A job's full need is known only from a first attempt that succeeded, was not resized, and was
// measured on every node.
static bool may_shrink(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    return summary_succeeded(summary) && evidence->is_all_measured && !summary->resized &&
           !(summary->attempt > 1);
}

struct advice advise(struct arena *arena, const struct summary *summary,
                     const struct rule_limits limits[RULE_COUNT])
{
    struct evidence evidence = evidence_gather(arena, summary);
    struct advice advice = {0};
    bool is_in_array = !isnan(summary->array_task_id);
    // An allocation in which nothing ran says nothing of what its work would need.
    uint32_t explained = evidence.was_never_used ? ~RULE_BIT(RULE_IDLE) : 0;

    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct rule_info *info = &rules[rule];
        bool is_due = !limits[rule].is_off && !(explained & RULE_BIT(rule)) &&
                      summary->elapsed_seconds * 1000 >= (double)limits[rule].min_runtime_ms;
        const char *text = is_due ? info->check(&evidence, limits[rule].threshold) : NULL;
        if (!text)
            continue;
        advice.fired = evidence.fired |= RULE_BIT(rule);
        explained |= info->explains;
        advice.resizes |= info->resizes;
        advice.forbids |= info->forbids;
        if (is_in_array && info->verdict == WASTE) {
            advice.defers_to_array = true;
        } else if (advice.note_count < NOTES_MAX) {
            advice.notes[advice.note_count++] = (struct note){rule, text};
            advice.has_suspect |= info->verdict == SUSPECT;
        }
    }

    unsigned resizes = advice.resizes & ~advice.forbids;
    if (is_in_array || !may_shrink(&evidence))
        resizes &= ~(unsigned)SHRINKING;
    advice.has_suspect &= (resizes & SHRINKING) != 0;
    if (resizes != 0 && !summary_is_live(summary)) {
        const struct size held = size_held(&evidence),
                          wanted = size_fit(&evidence, resizes, limits);
        advice.changes = changes_between(&summary->request, &held, &wanted, false);
    }
    return advice;
}
