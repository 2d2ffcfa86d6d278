// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-agent PID [PLUGSTACK_ARGUMENT...]: does a node's work outside the jobs' cgroups. slurmd
// starts it, with 0 for PID. An epilog that finds none starts it too, with that of slurmd.
//
// It outlives a slurmd that is stopped for as long as jobs run, and gives way to that of the next.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/util/clock.h"
#include "common/util/log.h"
#include "common/util/parse.h"
#include "common/util/supervisor.h"
#include "common/util/thread.h"
#include "plugins/spank/agent/node_settings.h"
#include "plugins/spank/agent/outbox.h"
#include "plugins/spank/agent/session.h"
#include "plugins/spank/agent/user_socket.h"

#define LOCK_POLL_MS 20

static int presence_fd;
static uint32_t slurmd;
static atomic_int sessions;

static bool take_lock(int fd, enum agent_lock_byte byte, short type)
{
    struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

static int open_lock(void)
{
    mkdir(RUN_DIR, 0700);
    return open(AGENT_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

// Of two that have both lost their slurmd, the first to look leaves.
static bool is_needed(void)
{
    if (!agent_is_present(presence_fd) &&
        ((slurmd > 0 && kill((pid_t)slurmd, 0) == 0) || outbox_has_jobs()))
        return true;
    take_lock(presence_fd, BYTE_PRESENT, F_UNLCK);
    return false;
}

static int open_listener(void)
{
    const struct sockaddr_un address = {AF_UNIX, AGENT_SOCKET};
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    unlink(AGENT_SOCKET);
    return fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
                   listen(fd, SOMAXCONN) < 0
               ? -1
               : fd;
}

static void *serve(void *fd)
{
    session_serve((int)(intptr_t)fd);
    sessions--;
    return NULL;
}

static void accept_until_stopped(int listener)
{
    struct pollfd events[] = {{listener, POLLIN, 0}, {LIFELINE, POLLIN, 0}};

    while (poll(events, LENGTH(events), -1) < 0 || !events[1].revents) {
        int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0) {
            lifeline_closed(LOCK_POLL_MS); // the socket may stay readable; do not spin on it
            continue;
        }
        sessions++;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only carried
        if (thread_start(serve, (void *)(intptr_t)fd) < 0) {
            sessions--;
            close(fd);
        }
    }
}

static int run_service(void)
{
    struct failure failure;
    int lock = open_lock();

    // With several slurmds on one host, one agent serves them all and the others wait here.
    while (lock >= 0 && !take_lock(lock, BYTE_SERVING, F_WRLCK))
        if (lifeline_closed(LOCK_POLL_MS))
            return 0;
    gpu_watch_prepare();
    int listener = lock < 0 ? -1 : open_listener();
    if (listener < 0 ? FAIL(&failure, "cannot listen on " AGENT_SOCKET ": %m")
                     : outbox_start(&failure)) {
        log_message("cannot start, and will try again: %s", failure.text);
        return -1;
    }
    if (user_socket_start(&failure) < 0)
        log_message("jobs cannot ask about themselves: %s", failure.text);
    accept_until_stopped(listener);
    close(listener);
    close(lock);
    // Requests that are under way get their answers, for as long as the supervisor allows.
    while (sessions > 0)
        pause_before(INT64_MAX, LOCK_POLL_MS);
    return 0;
}

int main(int argc, char **argv)
{
    struct rlimit files;

    supervisor_begin("slurmd starts this: add 'optional spank_jobeff.so' to plugstack.conf");
    if (argc < 2 || parse_uint32(argv[1], &slurmd) < 0)
        return 2;
    node_settings_begin(argc - 2, argv + 2);
    // Before slurmd goes on, so that its first step waits for this agent.
    presence_fd = open_lock();
    if (presence_fd < 0 || !take_lock(presence_fd, BYTE_PRESENT, F_RDLCK)) {
        log_message("no job is measured: cannot use " AGENT_LOCK ": %m");
        return 1;
    }
    ledger_dir_begin_watching(RUN_DIR);
    // Each step takes some dozens.
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    supervisor_run(run_service, is_needed);
    return 0;
}
