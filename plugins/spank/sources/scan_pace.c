// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/scan_pace.h"

#include "common/wire/pace.h"

// A step is scanned at every tick while it is this young. One whose processes come and go, or read
// and write, stays so until a gap is under a hundredth of its age: what a process has done since
// the last scan is lost if it is killed with its parent.
#define YOUNG_MS MINUTE_MS
#define CHANGING_YOUNG_MS (100 * SCAN_GAP_MAX_MS)

// Then the gap is half of the longest until this age.
#define OLD_MS (5 * MINUTE_MS)
#define GAP_INTERVALS 6

#define SCAN_ALL_MS (5 * MINUTE_MS)

// Changes of this size are worth a scan.
#define NOTABLE_BYTES (8 * MIB)
#define NOTABLE_MEMORY_DIVISOR 50
#define NOTABLE_CORES 0.25
#define NOTABLE_CPU_SHARE 0.1

static bool has_moved(uint64_t before, uint64_t now)
{
    return MAX(before, now) - MIN(before, now) > NOTABLE_BYTES + before / NOTABLE_MEMORY_DIVISOR;
}

static bool memory_has_moved(const struct step_state *before, const struct step_state *now)
{
    return has_moved(before->need, now->need) || has_moved(before->cache, now->cache) ||
           now->mark > before->mark + NOTABLE_BYTES || now->troubles != before->troubles;
}

// A reading of a step that has not run has no memory, which is then as it was.
static struct step_state state_after(struct step_state state, const struct cgroup_reading *reading,
                                     int64_t now_ms)
{
    const struct memory_reading *memory = &reading->memory;

    state.ms = now_ms;
    state.cpu_us = reading->values[CONTROLLER_CPU].of[METRIC_CPU];
    if (!reading->has_memory)
        return state;
    state.has_memory = true;
    state.need = memory->need;
    state.cache = memory->cache;
    state.mark = memory->mark;
    state.faults = reading->faults;
    state.troubles = memory->limit_hits + reading->values[CONTROLLER_MEMORY].of[METRIC_OOM_KILLS];
    return state;
}

// Scans fall on multiples of their gap, so that those of all steps go together.
static bool is_gap_over(const struct scan_pace *pace)
{
    int64_t age_ms = pace->latest.ms - pace->start_ms;
    int64_t gap_ms = MIN(GAP_INTERVALS * pace->interval_ms, SCAN_GAP_MAX_MS);

    if (age_ms < (pace->is_changing  ? CHANGING_YOUNG_MS
                  : pace->has_bursts ? FULL_DETAIL_MS
                                     : YOUNG_MS))
        return true;
    if (age_ms < OLD_MS && pace->latest.cpu_us != pace->scanned.cpu_us)
        gap_ms /= 2;
    return pace->latest.ms / gap_ms != pace->scanned.ms / gap_ms;
}

static enum scan_depth choose(const struct scan_pace *pace, const struct step_state *before,
                              double cores)
{
    const struct step_state *now = &pace->latest;
    // No program starts without page faults.
    bool has_faults = now->faults != pace->scanned.faults;

    if (now->ms - pace->start_ms < YOUNG_MS || memory_has_moved(&pace->scanned_all, now) ||
        fabs(cores - pace->cores) > NOTABLE_CORES + NOTABLE_CPU_SHARE * pace->cores)
        return SCAN_ALL;
    if (!is_gap_over(pace) && (!has_faults || pace->had_faults))
        return now->faults != before->faults ? SCAN_IF_NEW : SCAN_NONE;
    if (now->ms - pace->scanned_all.ms >= SCAN_ALL_MS)
        return SCAN_ALL;
    return has_faults ? SCAN_MEMBERS : SCAN_KNOWN;
}

enum scan_depth scan_pace_next(struct scan_pace *pace, const struct cgroup_reading *reading,
                               int64_t now_ms, bool is_required)
{
    const struct step_state before = pace->latest;

    pace->latest = state_after(before, reading, now_ms);
    double cores = (double)less_or_0(pace->latest.cpu_us, before.cpu_us) / 1000 /
                   (double)MAX(now_ms - before.ms, 1);
    // Without these there is nothing to go by.
    bool can_tell =
        values_has(&reading->values[CONTROLLER_CPU], METRIC_CPU) && pace->latest.has_memory;
    enum scan_depth depth = is_required || !can_tell ? SCAN_ALL : choose(pace, &before, cores);

    if (depth == SCAN_NONE || depth == SCAN_IF_NEW)
        return depth;
    pace->had_faults = pace->latest.faults != pace->scanned.faults;
    pace->cores = cores;
    pace->scanned = pace->latest;
    if (depth == SCAN_ALL)
        pace->scanned_all = pace->latest;
    return depth;
}

void scan_pace_note(struct scan_pace *pace, bool is_changing)
{
    pace->has_bursts |=
        is_changing && !pace->is_changing && pace->latest.ms - pace->start_ms >= YOUNG_MS;
    pace->is_changing = is_changing;
}
