// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>
#include <glob.h>
#include <stdio.h>

#include "common/config/site.h"
#include "plugins/jobcomp/slurm_calls.h"
#include "plugins/jobcomp/unpacker/unpacker.h"

#define RESPONSE_JOB_INFO 2004
#define BUFFER_BYTES 4000

// Before the jobs, the reply to squeue has their number and two times.
#define REPLY_HEAD_BYTES (sizeof(uint32_t) + 2 * sizeof(uint64_t))

// Room for Slurm's private slurm_msg_t.
union message {
    uint16_t halves[2 * KIB];
    void *words[2 * KIB * sizeof(uint16_t) / sizeof(void *)];
};

static struct {
    long (*api_version)(void);
    void (*init)(const char *conf);
    void (*init_message)(union message *message);
    int (*unpack_msg)(union message *message, void *buffer);
    void (*free_jobs)(job_info_msg_t *message);
    void (*pack_allocation)(job_resources_t *allocation, void *buffer, uint16_t protocol);
    void (*append)(const char *bytes, uint32_t size, void *buffer);
    char *(*state_name)(uint32_t state);
    struct buffer_calls buffers;
} slurm;

static const struct wanted_function functions[] = {
    {"slurm_api_version", &slurm.api_version},
    {"slurm_init", &slurm.init},
    {"slurm_msg_t_init", &slurm.init_message},
    {"unpack_msg", &slurm.unpack_msg},
    {"slurm_free_job_info_msg", &slurm.free_jobs},
    {"pack_job_resources", &slurm.pack_allocation},
    {"packmem_array", &slurm.append},
    {"job_state_string", &slurm.state_name},
    {"create_buf", &slurm.buffers.create_buf},
    {"init_buf", &slurm.buffers.init_buf},
    {"free_buf", &slurm.buffers.free_buf},
};

// EPEL has it above the plugins' folder, with the release in its name.
static void *open_library(struct failure *failure)
{
    char folders[PATH_MAX], pattern[PATH_MAX], *rest = folders;
    glob_t found = {0};

    site_plugin_dirs(slurm_conf_path(), folders);
    while (rest && found.gl_pathc == 0) {
        snprintf(pattern, sizeof pattern, "%s/{,../}libslurmfull*.so", strsep(&rest, ":"));
        glob(pattern, GLOB_BRACE, NULL, &found);
    }
    // Slurm's plugins, which it may load, expect its names to be global.
    void *library = found.gl_pathc > 0 ? dlopen(found.gl_pathv[0], RTLD_LAZY | RTLD_GLOBAL) : NULL;
    if (!library)
        failure_describe(failure, "%s",
                         found.gl_pathc > 0 ? dlerror()
                                            : "libslurmfull.so is not in Slurm's PluginDir");
    globfree(&found);
    return library;
}

int library_load(struct failure *failure)
{
    void *library = open_library(failure);

    if (!library)
        return -1;
    const char *missing = find_functions(library, functions, LENGTH(functions));
    if (missing)
        return FAIL(failure, "Slurm's library has no %s", missing);
    // The API's version starts with the same number as the protocol's.
    if (slurm.api_version() >> 16 != SERIES_PROTOCOL(SERIES_OF(SLURM_VERSION_NUMBER)) >> 8)
        return FAIL(failure,
                    "jobeff was built for Slurm %u.%02u, and the installed one is of another "
                    "series. Build jobeff for that, and install it",
                    SERIES_PARTS(SLURM_VERSION_NUMBER));
    return buffers_are_as_known(&slurm.buffers)
               ? 0
               : FAIL(failure, "the buffers of Slurm's library are not as known");
}

// A new message has "no value" for its type and its protocol, which are neighbours.
static bool address_message(union message *message, uint16_t protocol)
{
    slurm.init_message(message);
    for (uint16_t *half = message->halves; half + 1 < message->halves + LENGTH(message->halves);
         half++) {
        if (half[0] == NO_VAL16 && half[1] == NO_VAL16) {
            half[0] = RESPONSE_JOB_INFO;
            half[1] = protocol;
            return true;
        }
    }
    return false;
}

// Unpacking sets one pointer of the message.
static job_info_msg_t *unpack(union message *message, void *buffer)
{
    const union message before = *message;
    job_info_msg_t *jobs = NULL;
    size_t changes = 0;

    if (slurm.unpack_msg(message, buffer) != SLURM_SUCCESS)
        return NULL;
    for (size_t i = 0; i < LENGTH(message->words); i++) {
        if (message->words[i] != before.words[i]) {
            jobs = message->words[i];
            changes++;
        }
    }
    return changes == 1 ? jobs : NULL;
}

job_info_msg_t *library_unpack(const Snapshot *snapshot, struct failure *failure)
{
    static bool has_plugins;
    uint32_t head[REPLY_HEAD_BYTES / sizeof(uint32_t)] = {htonl(1)};
    union message message = {{0}};
    job_info_msg_t *jobs = NULL;

    // In 22.05 a part of the job is the select plugin's.
    if (snapshot->series < SERIES(23, 2) && !has_plugins) {
        slurm.init(NULL);
        has_plugins = true;
    }
    struct slurm_buffer *buffer =
        slurm.buffers.init_buf((uint32_t)(sizeof head + snapshot->packed.len + 1));
    slurm.append((const char *)head, sizeof head, buffer);
    slurm.append((const char *)snapshot->packed.data, (uint32_t)snapshot->packed.len, buffer);
    buffer->size = buffer->used;
    buffer->used = 0;
    if (address_message(&message, SERIES_PROTOCOL(snapshot->series)))
        jobs = unpack(&message, buffer);
    // Bytes that are left over would mean that the two sides disagree on the fields.
    if (jobs && (jobs->record_count != 1 || buffer->used != buffer->size)) {
        library_free(jobs);
        jobs = NULL;
    }
    slurm.buffers.free_buf(buffer);
    if (!jobs)
        failure_describe(failure, "Slurm's library cannot unpack a job of Slurm %u.%02u",
                         SERIES_PARTS(snapshot->series));
    return jobs;
}

void library_free(job_info_msg_t *message)
{
    slurm.free_jobs(message);
}

int library_pack_allocation(const job_info_t *job, struct buffer *packed)
{
    struct slurm_buffer *buffer = slurm.buffers.init_buf(BUFFER_BYTES);

    slurm.pack_allocation(job->job_resrcs, buffer,
                          SERIES_PROTOCOL(SERIES_OF(SLURM_VERSION_NUMBER)));
    int status = buffer_append(packed, buffer->bytes, buffer->used);
    slurm.buffers.free_buf(buffer);
    return status;
}

char *library_state_name(uint32_t state)
{
    return slurm.state_name(state);
}
