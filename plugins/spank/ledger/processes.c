// SPDX-License-Identifier: GPL-2.0-or-later
// A ledger's busiest and largest processes.
#include <stdlib.h>
#include <string.h>

#include "common/util/arena.h"
#include "plugins/spank/ledger/ledger.h"

static int busier_first(const void *left, const void *right, void *list)
{
    const struct process *const *processes = list;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = COMPARE(processes[b]->cpu_ms, processes[a]->cpu_ms);
    return order ? order : COMPARE(a, b);
}

static int larger_first(const void *left, const void *right, void *list)
{
    const struct process *const *processes = list;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = COMPARE(processes[b]->resident_bytes, processes[a]->resident_bytes);
    return order ? order : COMPARE(a, b);
}

int processes_rank(const struct process *const *processes, size_t count, size_t ranked, bool *kept)
{
    for (size_t i = 0; i < count; i++)
        kept[i] = count <= 2 * ranked;
    if (count <= 2 * ranked)
        return 0;

    size_t *order = calloc(count, sizeof *order), taken = 0;
    if (!order)
        return -1;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, busier_first, (void *)processes);
    for (; taken < ranked; taken++)
        kept[order[taken]] = true;
    qsort_r(order, count, sizeof *order, larger_first, (void *)processes);
    for (size_t i = 0; taken < 2 * ranked; i++) {
        taken += !kept[order[i]];
        kept[order[i]] = true;
    }
    free(order);
    return 0;
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(((const struct process *)left)->pid, ((const struct process *)right)->pid);
}

static void update(struct ledger *ledger, uint32_t slot, const struct process *reading)
{
    struct process *listed = &ledger_processes(ledger)[slot], before = *listed;
    cell_t gained = cell_of(reading->cpu_ms - MIN(reading->cpu_ms, before.cpu_ms));
    int64_t from_ms = before.pid ? before.seen_ms : MAX(reading->start_ms, ledger->start_ms);

    series_add(
        ledger_series(ledger, SERIES_PROCESSES),
        &(struct series_change){from_ms, reading->seen_ms, slot, 1, &gained, ledger->revision});
    *listed = *reading;
    listed->cpu_ms = MAX(before.cpu_ms, reading->cpu_ms);
    listed->threads = MAX(before.threads, reading->threads);
    listed->resident_bytes = MAX(before.resident_bytes, reading->resident_bytes);
    listed->virtual_bytes = MAX(before.virtual_bytes, reading->virtual_bytes);
    if (!reading->allowed_cpus[0])
        memcpy(listed->allowed_cpus, before.allowed_cpus, sizeof listed->allowed_cpus);
}

// Those already listed come first among the candidates, so they win ties and keep their slots.
static void admit(struct ledger *ledger, const struct process **candidates, size_t listed_count,
                  size_t count, bool *kept)
{
    struct process *slots = ledger_processes(ledger);
    uint32_t free_slot = 0;

    if (processes_rank(candidates, count, ledger->shape.ranked, kept) < 0)
        return;
    for (size_t i = 0; i < count; i++) {
        ledger->processes_cut |= !kept[i];
        if (i < listed_count && !kept[i]) {
            uint32_t slot = (uint32_t)(candidates[i] - slots);
            slots[slot] = (struct process){0};
            series_clear_column(ledger_series(ledger, SERIES_PROCESSES), slot);
        } else if (i >= listed_count && kept[i]) {
            while (slots[free_slot].pid)
                free_slot++;
            update(ledger, free_slot, candidates[i]);
        }
    }
}

bool processes_have_launcher(const struct process *processes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(processes[i].name, "srun") == 0 || strcmp(processes[i].name, "ssh") == 0)
            return true;
    return false;
}

void ledger_count_processes(struct ledger *ledger, const struct process *processes, size_t count)
{
    const struct process *slots = ledger_processes(ledger);
    uint32_t slot_count = 2 * ledger->shape.ranked;
    struct arena scratch = {0};
    const struct process **candidates = arena_array(&scratch, slot_count + count, sizeof(void *));
    bool *kept = arena_array(&scratch, slot_count + count, sizeof *kept);
    bool *is_listed = arena_array(&scratch, count, sizeof *is_listed);
    size_t listed_count = 0;

    ledger->revision++;
    if (processes_have_launcher(processes, count))
        ledger->launcher_ms = processes->seen_ms;
    if (count > 0 && candidates && kept && is_listed) {
        for (uint32_t slot = 0; slot < slot_count; slot++) {
            const struct process *reading =
                bsearch(&slots[slot], processes, count, sizeof *processes, compare_pids);
            if (reading && reading->birth == slots[slot].birth) {
                update(ledger, slot, reading);
                is_listed[reading - processes] = true;
            }
            if (slots[slot].pid)
                candidates[listed_count++] = &slots[slot];
        }
        size_t total = listed_count;
        for (size_t i = 0; i < count; i++)
            if (!is_listed[i])
                candidates[total++] = &processes[i];
        admit(ledger, candidates, listed_count, total, kept);
    }
    arena_free(&scratch);
}
