// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/oom_log.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/parse.h"

// The report of a kill has a line for each process.
#define RECORDS_AT_ONCE 8192

// Records of other facilities have a higher number, and come from programs.
#define KERNEL_LEVELS 8

struct oom_log oom_log_open(void)
{
    struct oom_log log = {.fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC)};

    if (log.fd >= 0 && lseek(log.fd, 0, SEEK_END) < 0)
        oom_log_close(&log);
    return log;
}

void oom_log_close(struct oom_log *log)
{
    if (log->fd >= 0)
        close(log->fd);
    log->fd = -1;
}

static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);

    return found ? found + strlen(mark) : NULL;
}

// "oom-kill:constraint=...,task_memcg=PATH,task=NAME,pid=12,uid=1000". A name may look like any of
// that, so the pid is found from the end.
static pid_t victim_in_job(const char *line, const struct cgroup_tree *tree)
{
    const char *cgroup = after(line, ",task_memcg="), *number = NULL;
    char path[PATH_MAX];
    uint32_t pid;

    for (const char *next = line; (next = after(next, ",pid="));)
        number = next;
    if (!cgroup || !number || scan_uint32(&number, &pid) < 0)
        return 0;
    snprintf(path, sizeof path, "%.*s", (int)strcspn(cgroup, ","), cgroup);
    return cgroup_is_of_job(tree->job_dirs[CONTROLLER_MEMORY], path) ? (pid_t)pid : 0;
}

// The kernel reports only ten kills in five seconds in full, but names every victim.
static bool is_listed(const struct ledger *ledger, pid_t pid, const char *name)
{
    const struct process *processes = ledger_processes(ledger);

    for (size_t i = 0; i < 2 * (size_t)ledger->shape.ranked; i++)
        if (processes[i].pid == pid && strncmp(processes[i].name, name, PROCESS_NAME_BYTES) == 0)
            return true;
    return false;
}

// The log spells what is not ASCII as \xE9.
static void copy_name(char name[PROCESS_NAME_BYTES], const char *text, const char *end)
{
    size_t length = 0;

    for (; text < end && length < PROCESS_NAME_BYTES - 1; text++) {
        bool is_spelled = end - text >= 4 && text[0] == '\\' && text[1] == 'x' &&
                          isxdigit((unsigned char)text[2]) && isxdigit((unsigned char)text[3]);
        name[length++] =
            (char)(is_spelled ? strtol((char[]){text[2], text[3], '\0'}, NULL, 16) : *text);
        text += is_spelled ? 3 : 0;
    }
    name[length] = '\0';
}

// "LEVEL,NUMBER,TIME,-;...Killed process 12 (NAME) total-vm:..."
bool oom_log_take(struct oom_log *log, const char *record, const struct cgroup_tree *tree,
                  const struct ledger *ledger, char name[PROCESS_NAME_BYTES])
{
    const char *line = after(record, ";"), *killed = line ? after(line, "Killed process ") : NULL;
    uint32_t level, pid;

    if (!line || scan_uint32(&record, &level) < 0 || level >= KERNEL_LEVELS)
        return false;
    if (strstr(line, "oom-kill:") == line)
        log->in_job = victim_in_job(line, tree);
    const char *end = killed ? strstr(killed, " total-vm:") : NULL;
    if (!end || scan_uint32(&killed, &pid) < 0 || pid == 0 || strncmp(killed, " (", 2) != 0 ||
        !(end = memrchr(killed, ')', (size_t)(end - killed))))
        return false;
    copy_name(name, killed + 2, end);
    return (pid_t)pid == log->in_job || is_listed(ledger, (pid_t)pid, name);
}

bool oom_log_read(struct oom_log *log, const struct cgroup_tree *tree, const struct ledger *ledger,
                  char name[PROCESS_NAME_BYTES])
{
    char record[8 * KIB + 1];

    for (int i = 0; log->fd >= 0 && i < RECORDS_AT_ONCE; i++) {
        ssize_t size = read(log->fd, record, sizeof record - 1);
        // EPIPE says that some were overwritten.
        if (size <= 0 && errno != EPIPE)
            break;
        record[MAX(size, 0)] = '\0';
        if (oom_log_take(log, record, tree, ledger, name))
            return true;
    }
    return false;
}
