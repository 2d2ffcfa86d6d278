// SPDX-License-Identifier: GPL-2.0-or-later
// Reads an allocation as pack_job_resources writes it. Unlike the structure, that is fixed for a
// series, since its patch releases talk to each other. Numbers are big-endian; a list or a text
// starts with its length.
#include "plugins/jobcomp/unpacker/unpacker.h"

#define WHOLE_NODE_REQUIRED 1

struct reader {
    const uint8_t *at, *end; // `at` is NULL once it has passed the end
};

static const uint8_t *take(struct reader *reader, uint64_t size)
{
    const uint8_t *start = reader->at;

    reader->at = start && size <= (size_t)(reader->end - start) ? start + size : NULL;
    return reader->at ? start : NULL;
}

static uint64_t take_number(struct reader *reader, size_t size)
{
    const uint8_t *bytes = take(reader, size);
    uint64_t number = 0;

    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static struct reader take_list(struct reader *reader, size_t item_size)
{
    const uint8_t *start = take(reader, take_number(reader, sizeof(uint32_t)) * item_size);

    return (struct reader){start, reader->at};
}

static size_t size_of(struct reader list)
{
    return list.at ? (size_t)(list.end - list.at) : 0;
}

static int read_packed(struct arena *arena, struct reader reader, Record *record,
                       bool *is_exclusive)
{
    size_t count = take_number(&reader, sizeof(uint32_t));

    take(&reader, (SERIES_OF(SLURM_VERSION_NUMBER) >= SERIES(24, 11) ? 3 : 2) * sizeof(uint32_t));
    const struct reader names = take_list(&reader, 1);
    *is_exclusive = take_number(&reader, 1) & WHOLE_NODE_REQUIRED;
    take(&reader, 2 * sizeof(uint16_t));
    take_list(&reader, sizeof(uint32_t)); // this and the next are the CPUs again, in short
    take_list(&reader, sizeof(uint16_t));
    struct reader cpus = take_list(&reader, sizeof(uint16_t));
    take_list(&reader, sizeof(uint16_t)); // those that steps use
    struct reader memory = take_list(&reader, sizeof(uint64_t));

    if (!reader.at || (size_of(cpus) > 0 && size_of(cpus) != count * sizeof(uint16_t)) ||
        (size_of(memory) > 0 && size_of(memory) != count * sizeof(uint64_t)))
        return -1;
    if (size_of(names) > 1 &&
        !(record->node_list = arena_printf(arena, "%.*s", (int)size_of(names), names.at)))
        return -1;
    if (size_of(cpus) == 0)
        return 0;
    record->node_cpus = arena_array(arena, count, sizeof(uint32_t));
    record->node_memory_mib = arena_array(arena, count, sizeof(uint64_t));
    if (!record->node_cpus || !record->node_memory_mib)
        return -1;
    record->n_node_cpus = record->n_node_memory_mib = count;
    for (size_t i = 0; i < count; i++) {
        record->node_cpus[i] = (uint32_t)take_number(&cpus, sizeof(uint16_t));
        record->node_memory_mib[i] = take_number(&memory, sizeof(uint64_t));
    }
    return 0;
}

int allocation_read(struct arena *arena, const job_info_t *job, Record *record, bool *is_exclusive)
{
    struct buffer packed = {0};

    // Of a job that is completing, this has only the nodes that still are.
    record->node_list = job->nodes;
    if (!job->job_resrcs)
        return 0;
    int status = library_pack_allocation(job, &packed);
    if (status == 0)
        status = read_packed(arena, (struct reader){packed.bytes, packed.bytes + packed.size},
                             record, is_exclusive);
    buffer_free(&packed);
    return status;
}
