// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/user_socket.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/supervisor.h"
#include "common/util/thread.h"
#include "common/wire/frame.h"
#include "plugins/spank/agent/fresh_job.h"

#define PLACES 128
#define PLACES_OF_A_USER 4

// For the question, for a reading that another caller has begun, and for sending the answer.
#define QUESTION_MS SECOND_MS
#define SHARED_READING_MS (6 * SECOND_MS)
#define ANSWER_MS (2 * SECOND_MS)

// A job is read and delivered once in this time at most. Its callers share that answer.
#define READING_GAP_MS SECOND_MS

#define ACCEPT_AGAIN_MS 20

struct caller {
    bool is_taken;
    int fd;
    uint32_t uid;
};

struct asked_job {
    uint32_t job_id, uid, callers;
    bool is_being_read;
    int64_t read_ms; // when the answer's reading began
    struct buffer answer;
};

static struct {
    int listener;
    pthread_mutex_t mutex; // guards the rest
    pthread_cond_t answered;
    struct caller callers[PLACES];
    struct asked_job jobs[2 * PLACES];
} desk = {.mutex = PTHREAD_MUTEX_INITIALIZER};

// With the mutex held. NULL if there is no room.
static struct asked_job *find_job(uint32_t job_id, uint32_t uid)
{
    struct asked_job *found = NULL, *spare = NULL;

    for (struct asked_job *job = desk.jobs; job < desk.jobs + LENGTH(desk.jobs); job++) {
        if (job->job_id == job_id && job->uid == uid) {
            found = job;
        } else if (job->callers == 0 && ms_until(job->read_ms + READING_GAP_MS) == 0) {
            buffer_free(&job->answer);
            *job = (struct asked_job){0};
            spare = job;
        }
    }
    if (!found && spare)
        *spare = (struct asked_job){.job_id = job_id, .uid = uid};
    return found ? found : spare;
}

// With the mutex held, which it lets go meanwhile.
static void read_job(struct asked_job *job)
{
    int64_t earliest_ms = job->read_ms + READING_GAP_MS;
    struct buffer answer = {0};

    job->is_being_read = true;
    pthread_mutex_unlock(&desk.mutex);
    pause_before(INT64_MAX, ms_until(earliest_ms));
    int64_t read_ms = monotonic_ms();
    if (fresh_job_answer(job->job_id, job->uid, &answer) < 0)
        buffer_free(&answer);
    pthread_mutex_lock(&desk.mutex);
    buffer_free(&job->answer);
    job->answer = answer;
    job->read_ms = read_ms;
    job->is_being_read = false;
    pthread_cond_broadcast(&desk.answered);
}

// Leaves `answer` empty if there is none to be had now.
static void answer_about_job(const struct user_question *question, uint32_t uid,
                             struct buffer *answer)
{
    int64_t now_ms = monotonic_ms(), asked_ms = MIN(MAX(question->asked_ms, 1), now_ms);

    pthread_mutex_lock(&desk.mutex);
    struct asked_job *job = find_job(question->job_id, uid);
    if (job) {
        job->callers++;
        while (job->read_ms < asked_ms && job->is_being_read &&
               cond_wait_until(&desk.answered, &desk.mutex, now_ms + SHARED_READING_MS))
            continue;
        if (job->read_ms < asked_ms && !job->is_being_read)
            read_job(job);
        if (job->read_ms >= asked_ms && job->answer.size > 0)
            buffer_append(answer, job->answer.bytes, job->answer.size);
        job->callers--;
    }
    pthread_mutex_unlock(&desk.mutex);
}

static void send_answer(int fd, const struct buffer *answer)
{
    const struct channel channel = {fd, .deadline = monotonic_ms() + ANSWER_MS};

    for (size_t sent = 0; sent < answer->size && ms_until(channel.deadline) > 0 &&
                          channel_wait(&channel, POLLOUT) == 0;) {
        ssize_t size = send(fd, answer->bytes + sent, answer->size - sent, MSG_NOSIGNAL);
        if (size < 0 && errno != EAGAIN)
            return;
        sent += (size_t)MAX(size, 0);
    }
}

static void hang_up(struct caller *caller)
{
    close(caller->fd);
    pthread_mutex_lock(&desk.mutex);
    caller->is_taken = false;
    pthread_mutex_unlock(&desk.mutex);
}

static void *serve(void *data)
{
    struct caller *caller = data;
    const struct channel channel = {caller->fd, .deadline = monotonic_ms() + QUESTION_MS};
    struct user_question question;
    struct buffer answer = {0};

    if (channel_wait(&channel, POLLIN) == 0 &&
        recv(caller->fd, &question, sizeof question, 0) == sizeof question) {
        if (fresh_job_exists(question.job_id, caller->uid))
            answer_about_job(&question, caller->uid, &answer);
        else
            buffer_append(&answer, &(struct user_answer){0}, sizeof(struct user_answer));
    }
    send_answer(caller->fd, &answer);
    buffer_free(&answer);
    hang_up(caller);
    return NULL;
}

// NULL if there is none for that user.
static struct caller *take_place(int fd, uint32_t uid)
{
    struct caller *place = NULL;
    size_t own = 0;

    pthread_mutex_lock(&desk.mutex);
    for (struct caller *caller = desk.callers; caller < desk.callers + PLACES; caller++) {
        own += caller->is_taken && caller->uid == uid;
        place = caller->is_taken ? place : caller;
    }
    place = own < PLACES_OF_A_USER ? place : NULL;
    if (place)
        *place = (struct caller){true, fd, uid};
    pthread_mutex_unlock(&desk.mutex);
    return place;
}

static void *accept_callers(void *unused)
{
    struct pollfd events[] = {{desk.listener, POLLIN, 0}, {LIFELINE, POLLIN, 0}};

    pthread_setname_np(pthread_self(), "users");
    while (poll(events, LENGTH(events), -1) < 0 || !events[1].revents) {
        int fd = accept4(desk.listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        struct ucred peer;
        if (fd < 0) {
            lifeline_closed(ACCEPT_AGAIN_MS); // the socket may stay readable; do not spin on it
            continue;
        }
        struct caller *caller =
            getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0
                ? take_place(fd, peer.uid)
                : NULL;
        if (!caller)
            close(fd);
        else if (thread_start(serve, caller) < 0)
            hang_up(caller);
    }
    close(desk.listener);
    return unused;
}

int user_socket_start(struct failure *failure)
{
    const struct sockaddr_un address = {AF_UNIX, USER_SOCKET};

    monotonic_cond_init(&desk.answered);
    desk.listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    unlink(USER_SOCKET);
    if (desk.listener >= 0 &&
        bind(desk.listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
        listen(desk.listener, SOMAXCONN) == 0 && chmod(USER_SOCKET, 0666) == 0 &&
        chmod(RUN_DIR, 0711) == 0 && thread_start(accept_callers, NULL) == 0)
        return 0;
    failure_describe(failure, "cannot listen on " USER_SOCKET ": %m");
    if (desk.listener >= 0)
        close(desk.listener);
    return -1;
}
