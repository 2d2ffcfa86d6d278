// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/programs/tracker.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/spank/programs/code_map.h"
#include "plugins/spank/programs/interpreters.h"
#include "plugins/spank/sources/members.h"

// For each step: 16 MiB, which is 500 ranks of 300 libraries each.
#define MAPPINGS_MAX (256 * KIB)

#define BRIEF_MS (10 * SECOND_MS)

#define IN_KERNEL "(kernel)"
#define IN_NO_FILE "(generated code)"

struct tracked_process {
    pid_t pid; // first, as the tree's key
    LIST_ENTRY(tracked_process) link;
    struct tracked_step *step;
    uint64_t serial; // changes at an exec
    uint64_t round;  // the last in which it was known to be the step's
    int64_t start_ms;

    char program[PROGRAM_NAME_BYTES]; // empty if unknown
    uint32_t rank;
    struct code_map *code;
    bool awaits_file;  // its exec has yet to map the program
    bool lacks_code;   // the map may have gaps
    bool runs_scripts; // as an interpreter
    bool has_mpi;
    bool is_asked; // /proc has told all that it can, or is being asked

    // Not yet in the step's counts, as its script and rank may be unknown.
    uint64_t ms, waiting_ms;
};

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

static struct tracked_process *find(struct tracker *tracker, pid_t pid)
{
    struct tracked_process *const *found = tfind(&pid, &tracker->by_pid, compare_pids);

    return found ? *found : NULL;
}

static void count(struct tracked_process *process)
{
    struct program_counts *counts = &process->step->counts;

    if (process->ms > 0 && *process->program)
        usage_add(&counts->programs, process->program, process->ms, process->waiting_ms);
    if (process->ms > 0 && process->has_mpi && process->rank != NO_RANK)
        ranks_add(counts, &(struct rank_usage){process->rank, process->ms, process->waiting_ms});
    process->ms = process->waiting_ms = 0;
}

// At an exit or an exec. `time_ms` is 0 if that was not seen.
static void end_program(struct tracked_process *process, int64_t time_ms)
{
    if (process->ms > 0 && (process->runs_scripts || process->has_mpi) && time_ms > 0 &&
        time_ms - process->start_ms < BRIEF_MS)
        process->step->brief_process_ms = time_ms;
    count(process);
    code_map_release(process->code, &process->step->room_for_mappings);
    process->code = NULL;
}

static void forget(struct tracker *tracker, struct tracked_process *process, int64_t time_ms)
{
    end_program(process, time_ms);
    process->step->process_count--;
    LIST_REMOVE(process, link);
    tdelete(process, &tracker->by_pid, compare_pids);
    free(process);
}

static void follow(struct tracker *tracker, const struct tracked_process *model)
{
    struct tracked_step *step = model->step;
    struct tracked_process *process =
        step->process_count < MEMBERS_MAX ? malloc(sizeof *process) : NULL;

    if (process)
        *process = *model;
    if (!process || !tsearch(process, &tracker->by_pid, compare_pids)) {
        free(process);
        return;
    }
    process->serial = ++tracker->serial;
    process->round = step->round;
    process->code = code_map_share(model->code);
    step->process_count++;
    LIST_INSERT_HEAD(&step->processes, process, link);
}

void tracker_add_step(struct tracker *tracker, struct tracked_step *step)
{
    step->room_for_mappings = MAPPINGS_MAX;
    LIST_INSERT_HEAD(&tracker->steps, step, link);
}

void tracker_remove_step(struct tracker *tracker, struct tracked_step *step)
{
    for (struct tracked_process *each = LIST_FIRST(&step->processes), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        forget(tracker, each, 0);
    }
    LIST_REMOVE(step, link);
}

static void take_fork(struct tracker *tracker, const struct event *event)
{
    const struct tracked_process *parent = find(tracker, event->parent);

    if (!parent)
        return;
    struct tracked_process child = *parent;
    child.pid = event->pid;
    child.start_ms = event->time_ms;
    child.ms = child.waiting_ms = 0;
    child.is_asked = false;
    follow(tracker, &child);
}

static void take_exec(struct tracker *tracker, struct tracked_process *process,
                      const struct event *event)
{
    end_program(process, event->time_ms);
    snprintf(process->program, sizeof process->program, "%s", event->name);
    process->serial = ++tracker->serial;
    process->start_ms = event->time_ms;
    process->rank = NO_RANK;
    process->awaits_file = true;
    process->lacks_code = process->runs_scripts = process->has_mpi = process->is_asked = false;
}

static void add_code(struct tracked_process *process, uint64_t start, uint64_t end,
                     const struct library *library)
{
    if (!code_map_set(&process->code, start, end, library, &process->step->room_for_mappings))
        process->lacks_code = process->is_asked = true;
    process->has_mpi |= library->kind == CODE_MPI;
}

// The first file that an exec maps is the program's.
static void take_mapping(struct tracked_process *process, const struct event *event)
{
    const struct library library = library_at(event->name, event->end - event->start);

    if (process->awaits_file && *library.name) {
        char name[PROGRAM_NAME_BYTES];
        memcpy(name, process->program, sizeof name);
        program_name(process->program, name, library.name, NULL);
        process->runs_scripts = is_interpreter(library.name);
        process->awaits_file = false;
    }
    process->is_asked &= process->has_mpi || library.kind != CODE_MPI;
    add_code(process, event->start, event->end, &library);
}

static enum code_kind kind_in(const struct tracked_process *process, const struct library *library)
{
    return library->role == ROLE_MPI_HELPER && process->has_mpi ? CODE_MPI : library->kind;
}

// A runtime that waits spends much of that time in the C library and the kernel, as in poll and
// sched_yield. So their time is of the kind of their nearest caller.
static enum code_kind kind_of(const struct tracked_process *process, const struct event *sample)
{
    for (size_t i = 0; i < sample->address_count; i++) {
        const struct library *library = code_map_find(process->code, sample->addresses[i]);
        if (library && library->role != ROLE_SYSTEM)
            return code_is_waiting(kind_in(process, library)) || (i == 0 && !sample->is_in_kernel)
                       ? kind_in(process, library)
                       : CODE_OTHER;
        if (!library && i == 0)
            break;
    }
    return CODE_OTHER;
}

static void take_sample(struct tracked_process *process, const struct event *sample)
{
    struct program_counts *counts = &process->step->counts;
    const struct library *library =
        sample->address_count > 0 ? code_map_find(process->code, sample->addresses[0]) : NULL;

    // It could be waiting, for all that is known.
    if (!library && process->lacks_code)
        return;
    enum code_kind kind = kind_of(process, sample);
    uint64_t waiting_ms = code_is_waiting(kind) ? sample->ms : 0;
    counts->samples++;
    counts->kind_ms[kind] += sample->ms;
    usage_add(&counts->libraries,
              sample->is_in_kernel ? IN_KERNEL
              : library            ? library->name
                                   : IN_NO_FILE,
              sample->ms, waiting_ms);
    process->ms += sample->ms;
    process->waiting_ms += waiting_ms;
}

static void take_loss(struct tracker *tracker)
{
    struct tracked_step *step;
    struct tracked_process *process;

    LIST_FOREACH (step, &tracker->steps, link) {
        LIST_FOREACH (process, &step->processes, link) {
            process->lacks_code = true;
            process->is_asked = false;
        }
    }
}

void tracker_take(void *tracker, const struct event *event)
{
    struct tracked_process *process = find(tracker, event->pid);

    // A fork may reuse the pid of a process whose exit was lost.
    if (process && (event->kind == EVENT_EXIT || event->kind == EVENT_FORK))
        forget(tracker, process, event->kind == EVENT_EXIT ? event->time_ms : 0);
    else if (process && event->kind == EVENT_EXEC)
        take_exec(tracker, process, event);
    else if (process && event->kind == EVENT_MAP)
        take_mapping(process, event);
    else if (process && event->kind == EVENT_SAMPLE)
        take_sample(process, event);
    if (event->kind == EVENT_FORK)
        take_fork(tracker, event);
    else if (event->kind == EVENT_LOSS)
        take_loss(tracker);
}

void tracker_set_members(struct tracker *tracker, struct tracked_step *step, const pid_t *pids,
                         size_t count)
{
    step->round++;
    for (size_t i = 0; i < count; i++) {
        struct tracked_process *process = find(tracker, pids[i]);
        if (process && process->step == step) {
            process->round = step->round;
            continue;
        }
        if (process)
            forget(tracker, process, 0);
        follow(tracker, &(struct tracked_process){pids[i], .step = step, .rank = NO_RANK,
                                                  .lacks_code = true});
    }
    // One that is missing from one list may have been forked after that was read.
    for (struct tracked_process *each = LIST_FIRST(&step->processes), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (each->round + 1 < step->round)
            forget(tracker, each, 0);
    }
}

size_t tracker_ask(struct tracked_step *step, struct lookup *lookups, size_t most)
{
    struct tracked_process *process;
    size_t count = 0;

    LIST_FOREACH (process, &step->processes, link) {
        if (count == most || process->is_asked ||
            !(process->lacks_code || process->runs_scripts || process->has_mpi))
            continue;
        process->is_asked = true;
        lookups[count++] = (struct lookup){process->pid, process->serial, process->lacks_code,
                                           .wants_rank = process->has_mpi};
    }
    return count;
}

void tracker_answer(struct tracker *tracker, const struct lookup *lookup)
{
    struct tracked_process *process = find(tracker, lookup->pid);
    const struct found_mapping *code = (const struct found_mapping *)lookup->code.bytes;

    if (!process || process->serial != lookup->serial)
        return;
    // It has ended, or is in the middle of an exec.
    if (!lookup->is_found) {
        process->is_asked = false;
        return;
    }
    // A name from its exec is better than the one that it may have given itself.
    if (process->runs_scripts || lookup->wants_code)
        memcpy(process->program, lookup->program, sizeof process->program);
    process->rank = lookup->rank;
    process->lacks_code &= !lookup->wants_code;
    for (size_t i = 0; i < lookup->code.size / sizeof *code; i++)
        add_code(process, code[i].start, code[i].end, &code[i].library);
}

void tracker_count_living(struct tracked_step *step)
{
    struct tracked_process *process;

    LIST_FOREACH (process, &step->processes, link)
        count(process);
}
