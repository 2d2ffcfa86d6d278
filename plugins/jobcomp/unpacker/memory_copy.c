// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers in the copy of Slurm's private structure are found by their neighbours, whose values the
// packed job tells. Those neighbours are the same in every release from 22.05.0 to 26.05.3.
#include <string.h>

#include "plugins/jobcomp/unpacker/unpacker.h"

// How many bytes before start_time some fields are, on 64-bit hosts. No patch release has moved
// these.
static const struct {
    uint32_t series;
    size_t priority, restart_cnt, requid;
} distances[] = {
    {SERIES(22, 5), 160, 110, 64},  {SERIES(23, 2), 160, 110, 64},  {SERIES(23, 11), 176, 110, 64},
    {SERIES(24, 5), 184, 126, 60},  {SERIES(24, 11), 192, 126, 60}, {SERIES(25, 5), 184, 118, 52},
    {SERIES(25, 11), 184, 118, 52}, {SERIES(26, 5), 200, 134, 68},
};

// It follows start_protocol_ver, at the next aligned place. Returns 0 unless just one place fits.
static size_t place_of_start(const job_info_t *job, const Snapshot *snapshot)
{
    const ProtobufCBinaryData *memory = &snapshot->memory;
    size_t found = 0;
    uint16_t protocol;
    time_t start;

    for (size_t at = 0; at + sizeof protocol <= memory->len; at += sizeof protocol) {
        size_t next = roundup(at + sizeof protocol, _Alignof(time_t));
        if (next + sizeof start > memory->len)
            break;
        memcpy(&protocol, memory->data + at, sizeof protocol);
        memcpy(&start, memory->data + next, sizeof start);
        if (protocol != job->start_protocol_ver || start < job->submit_time ||
            start > snapshot->time)
            continue;
        if (found && found != next)
            return 0;
        found = next;
    }
    return found;
}

time_t memory_start_time(const job_info_t *job, const Snapshot *snapshot)
{
    size_t place = place_of_start(job, snapshot);
    time_t start = 0;

    if (place > 0)
        memcpy(&start, snapshot->memory.data + place, sizeof start);
    return start;
}

void memory_add_canceller(const job_info_t *job, const Snapshot *snapshot, Record *record)
{
    size_t place = place_of_start(job, snapshot);
    const uint8_t *start = snapshot->memory.data + place;
    uint32_t uid;

    for (size_t i = 0; sizeof(void *) == sizeof(uint64_t) && i < LENGTH(distances); i++) {
        if (distances[i].series != snapshot->series || place < distances[i].priority ||
            memcmp(start - distances[i].priority, &job->priority, sizeof job->priority) != 0 ||
            memcmp(start - distances[i].restart_cnt, &job->restart_cnt, sizeof job->restart_cnt) !=
                0)
            continue;
        memcpy(&uid, start - distances[i].requid, sizeof uid);
        if (uid != (uint32_t)-1)
            SET_FIELD(record, canceller_uid, uid);
    }
}

// suspend_time is also when a job was resumed. Only if it still is suspended does Slurm make that
// its end_time too.
bool memory_ended_suspended(const job_info_t *job, const Snapshot *snapshot)
{
    size_t count = 0;

    for (size_t at = 0; at + sizeof(time_t) <= snapshot->memory.len; at += _Alignof(time_t))
        count += memcmp(snapshot->memory.data + at, &job->suspend_time, sizeof(time_t)) == 0;
    return job->suspend_time > memory_start_time(job, snapshot) && count >= 2;
}

void memory_add_warning(const job_info_t *job, const Snapshot *snapshot, JobRequest *request)
{
    struct {
        uint32_t user_id;
        uintptr_t user_name;
        uint16_t wait_all_nodes, warn_flags, warn_signal, warn_time;
        uintptr_t wckey;
        uint32_t req_switch, wait4switch;
        bool best_switch;
        time_t wait4switch_start;
    } end;

    if (snapshot->memory.len < sizeof end)
        return;
    memcpy(&end, snapshot->memory.data + snapshot->memory.len - sizeof end, sizeof end);
    if (end.user_id != job->user_id || end.req_switch != job->req_switch ||
        end.wait4switch != job->wait4switch || !end.wckey != !job->wckey)
        return;
    SET_FIELD(request, wants_warning, end.warn_signal != 0);
    SET_FIELD(request, warning_signal, end.warn_signal);
    SET_FIELD(request, warning_seconds, end.warn_time);
}
