// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/gpu_check/worker.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/util/clock.h"

// A cold GPU takes seconds to start.
#define ANSWER_SECONDS 120

static const struct load *const loads[] = {&cuda_load, &hip_load};

struct answer {
    const struct load *load;
    struct loaded_gpu gpu;
    int64_t worked_ms;
    struct failure failure; // empty on success
};

int load_symbols(const char *const *libraries, const struct symbol *symbols,
                 struct failure *failure)
{
    void *library = NULL;

    for (const char *const *name = libraries; *name && !library; name++)
        library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(failure, "%s cannot be loaded", *libraries);
    for (; symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function)
            return FAIL(failure, "%s lacks %s", *libraries, symbols->name);
        memcpy(symbols->pointer, &function, sizeof function);
    }
    return 0;
}

static struct answer open_first(void)
{
    struct answer answer = {0};
    struct failure all = {""};

    for (size_t i = 0; i < LENGTH(loads); i++) {
        struct failure failure, before = all;
        answer = (struct answer){.load = loads[i]};
        if (loads[i]->open(&answer.gpu, &failure) == 0)
            return answer;
        failure_describe(&all, "%s%s%s", before.text, i > 0 ? "; " : "", failure.text);
    }
    answer.failure = all;
    return answer;
}

static struct answer follow(const struct load *load, const struct pattern *pattern)
{
    struct answer answer = {0};

    for (int64_t start_ms = monotonic_ms(), now_ms;
         (now_ms = monotonic_ms()) < start_ms + pattern->length_ms;) {
        if ((now_ms - start_ms) % pattern->period_ms >= pattern->busy_ms)
            pause_before(INT64_MAX, 10);
        else if (load->work(pattern->on_one_sm, &answer.failure) == 0)
            answer.worked_ms += monotonic_ms() - now_ms;
        else
            break;
    }
    return answer;
}

static int receive(const struct worker *worker, struct answer *answer, struct failure *failure)
{
    if (recv(worker->socket, answer, sizeof *answer, 0) != sizeof *answer)
        return FAIL(failure, "the process with the load has died, or hangs");
    return *answer->failure.text ? FAIL(failure, "%s", answer->failure.text) : 0;
}

int worker_start(struct worker *worker, struct failure *failure)
{
    struct answer answer;
    struct pattern pattern;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
        (worker->pid = fork()) < 0)
        return FAIL(failure, "cannot start a process: %m");
    close(ends[worker->pid == 0 ? 0 : 1]);
    if (worker->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        answer = open_first();
        const struct load *load = answer.load;
        while (send(ends[1], &answer, sizeof answer, MSG_NOSIGNAL) > 0 &&
               recv(ends[1], &pattern, sizeof pattern, 0) > 0)
            answer = follow(load, &pattern);
        _exit(0);
    }
    worker->socket = ends[0];
    setsockopt(worker->socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ANSWER_SECONDS, 0},
               sizeof(struct timeval));
    if (receive(worker, &answer, failure) < 0)
        return -1;
    worker->load = answer.load;
    worker->gpu = answer.gpu;
    return 0;
}

void worker_begin(const struct worker *worker, const struct pattern *pattern)
{
    send(worker->socket, pattern, sizeof *pattern, MSG_NOSIGNAL);
}

int worker_finish(const struct worker *worker, int64_t *worked_ms, struct failure *failure)
{
    struct answer answer = {0};
    int status = receive(worker, &answer, failure);

    *worked_ms = answer.worked_ms;
    return status;
}
