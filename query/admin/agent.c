// SPDX-License-Identifier: GPL-2.0-or-later
// A node's agent, and the ended jobs that it has yet to send.
#include <glob.h>
#include <sys/stat.h>
#include <time.h>

#include "common/analysis/summary/format.h"
#include "common/config/agent_socket.h"
#include "common/util/clock.h"
#include "query/admin/check.h"

#define ANSWER_MS (5 * SECOND_MS)
#define OVERDUE_SECONDS 60

static size_t count_overdue_jobs(void)
{
    glob_t folders = {0};
    struct stat status;
    size_t count = 0;

    glob(RUN_DIR "/" CLOSED_PREFIX "*", GLOB_NOSORT, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++)
        count += stat(folders.gl_pathv[i], &status) == 0 &&
                 status.st_mtime < time(NULL) - OVERDUE_SECONDS;
    globfree(&folders);
    return count;
}

void check_agent(struct checkup *checkup)
{
    struct failure failure;
    size_t overdue = count_overdue_jobs();

    if (agent_call(AGENT_PING, monotonic_ms() + ANSWER_MS, &failure) < 0) {
        check_failed(checkup, "no job is measured here: %s", failure.text);
        remedy_run("systemctl restart slurmd");
    } else if (overdue > 0) {
        check_failed(checkup,
                     "jobeff-agent has neither sent nor spooled %s that ended over a minute ago",
                     format_count((double)overdue, "job").chars);
        remedy_do("see whether the disk of " LOCALSTATEDIR
                  "/spool/jobeff hangs, and run jobeff-query --flush");
    } else {
        check_passed("jobeff-agent answers");
    }
}
