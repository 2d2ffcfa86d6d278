// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/ledger_copy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "plugins/spank/agent/layout_3.h"

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

static void end_texts(struct ledger *ledger)
{
    END_TEXT(ledger->node);
    END_TEXT(ledger->oom_victim);
    END_TEXT(ledger->environment.program);
    END_TEXT(ledger->environment.modules);
    for (size_t i = 0; i < KEPT_VARIABLE_COUNT; i++)
        END_TEXT(ledger->environment.values[i]);
    for (size_t i = 0; i < USAGE_ROWS; i++) {
        END_TEXT(ledger->programs.programs.rows[i].name);
        END_TEXT(ledger->programs.libraries.rows[i].name);
    }
    for (size_t i = 0; i < ledger->step_count; i++) {
        END_TEXT(ledger->steps[i].program);
        END_TEXT(ledger->steps[i].given_name);
    }
    for (size_t i = 0; i < LEDGER_GPUS; i++) {
        END_TEXT(ledger->gpus[i].uuid);
        END_TEXT(ledger->gpus[i].model);
        END_TEXT(ledger->gpus[i].problem);
    }
    for (size_t i = 0; i < LEDGER_REASONS; i++)
        END_TEXT(ledger->not_measured[i].text);
    for (size_t i = 0; i < 2 * (size_t)ledger->shape.ranked; i++) {
        END_TEXT(ledger_processes(ledger)[i].name);
        END_TEXT(ledger_processes(ledger)[i].allowed_cpus);
    }
}

static void copy_part(struct ledger *copy, const void *bytes, void *from, void *to)
{
    memcpy(from, (const char *)bytes + ((char *)from - (char *)copy),
           (size_t)((char *)to - (char *)from));
}

// Leaves out the room for further steps and buckets, which is most of a ledger. Each count is taken
// from the copy, where it cannot change.
static bool copy_used(struct ledger *copy, const void *bytes, size_t size)
{
    if (size < sizeof *copy)
        return false;
    copy_part(copy, bytes, copy, copy->steps);
    copy_part(copy, bytes, copy->steps, copy->steps + MIN(copy->step_count, LEDGER_STEPS));
    copy_part(copy, bytes, copy->steps + LEDGER_STEPS, copy + 1);
    if (!ledger_shape_fits(copy, size))
        return false;
    copy_part(copy, bytes, copy + 1, ledger_series(copy, 0));
    for (enum ledger_series which = 0; which < SERIES_COUNT; which++)
        copy_part(copy, bytes, ledger_series(copy, which), ledger_series(copy, which) + 1);
    if (!ledger_is_valid(copy, size))
        return false;
    for (enum ledger_series which = 0; which < SERIES_COUNT; which++) {
        struct series *series = ledger_series(copy, which);
        struct series_shape used = series->shape;
        used.capacity = series->count;
        copy_part(copy, bytes, series + 1, (char *)series + series_size(&used));
    }
    return true;
}

struct ledger *ledger_copy(const void *bytes, size_t size)
{
    bool is_old = size >= sizeof(uint32_t) && *(const uint32_t *)bytes == 3;
    struct ledger *copy = is_old ? ledger_from_layout_3(bytes, &size) : malloc(size);

    if (copy && (is_old ? ledger_is_valid(copy, size) : copy_used(copy, bytes, size))) {
        end_texts(copy);
        return copy;
    }
    free(copy);
    return NULL;
}

struct ledger *ledger_copy_at(const char *path)
{
    struct ledger_file file = {.fd = open(path, O_RDWR | O_CLOEXEC)};
    struct ledger *copy = NULL;

    if (file.fd >= 0) {
        ledger_file_lock(&file, monotonic_ms() + SECOND_MS);
        copy = ledger_file_map(&file) == 0 ? ledger_copy(file.ledger, file.size) : NULL;
    }
    ledger_file_close(&file);
    return copy;
}

static bool is_attended_at(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_attended = fd >= 0 && ledger_file_is_attended(fd);

    if (fd >= 0)
        close(fd);
    return is_attended;
}

void ledger_share_cgroups(struct ledger *ledger, const struct job_files *job)
{
    const struct path path = ledger_path(job, OLDEST_LAYOUT);
    bool was_secondary = ledger->is_secondary;

    ledger->is_secondary = is_attended_at(path.text);
    struct ledger *earlier =
        was_secondary && !ledger->is_secondary ? ledger_copy_at(path.text) : NULL;
    for (enum controller c = 0; earlier && c < CONTROLLER_COUNT; c++)
        if (earlier->cgroups[c].inode == ledger->cgroups[c].inode) {
            ledger->cgroups[c].last = earlier->cgroups[c].last;
            ledger->cgroups[c].read_ms =
                ledger_time(ledger, earlier->cgroups[c].read_ms - ledger_time(earlier, 0));
        }
    free(earlier);
}
