// SPDX-License-Identifier: GPL-2.0-or-later
// Sends the test cluster's collector what jobeff's own programs never would, and prints what came
// of it. It talks to this host alone.
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/wire/client.h"

#define PORT 6847
#define WAIT_MS (20 * SECOND_MS)
#define GIVE_UP_MS (3 * MINUTE_MS)
#define CROWD 700
#define HOGS 8

static struct arena arena;
static struct failure failure;
static struct site site;

static struct sockaddr_in local_port(uint16_t port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static struct link dial(void)
{
    const struct sockaddr_in address = local_port(PORT);
    const int small_buffer = 4096;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &small_buffer, sizeof small_buffer) < 0 ||
        connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        err(1, "connect");

    struct link link = {{fd, monotonic_ms() + WAIT_MS}, .site = &site};
    if (link_open(&link, &failure) < 0)
        errx(1, "%s", failure.text);
    return link;
}

static void send_bytes(struct link *link, uint32_t promised, const char *bytes)
{
    uint32_t header = htonl(promised);

    send(link->channel.fd, &header, sizeof header, MSG_NOSIGNAL);
    send(link->channel.fd, bytes, strlen(bytes), MSG_NOSIGNAL);
}

static void send_message(struct link *link, const ProtobufCMessage *message)
{
    struct buffer body = {0};
    Frame frame = FRAME__INIT;

    if (buffer_append_message(&body, message) < 0)
        err(1, "encode");
    frame.exchange = 1;
    frame.last = true;
    frame.sent_ms = wall_ms();
    frame.body = (ProtobufCBinaryData){body.size, body.bytes};
    frame_send(link, ANY_READER, &frame, &failure);
    buffer_free(&body);
}

static void print_answer(struct link *link, bool counts_runs)
{
    const Frame *frame = frame_receive(link, &arena, &(uid_t){0}, &failure);
    const Reply *reply =
        frame ? arena_unpack(&arena, &reply__descriptor, frame->body.data, frame->body.len) : NULL;

    // Well before the five seconds that a slow request has.
    if (!frame)
        puts(ms_until(link->channel.deadline) > WAIT_MS - 4 * SECOND_MS ? "closed at once"
                                                                        : "closed late");
    else if (frame->exchange == 0 || !reply)
        printf("%.*s\n", (int)frame->body.len, frame->body.data);
    else if (counts_runs && !reply->error)
        printf("%zu runs\n", reply->n_runs);
    else
        puts(reply->error ? reply->error : "accepted");
}

static void send_fact(const char *kind, const char *job_id)
{
    Record record = RECORD__INIT, *records = &record;
    Report report = REPORT__INIT, *reports = &report;
    Request request = REQUEST__INIT;
    struct link link = dial();

    record.job_id = report.job_id = (uint32_t)strtoul(job_id, NULL, 10);
    report.node = (char[]){"n1"};
    report.start_ms = wall_ms();
    request.records = &records;
    request.reports = &reports;
    *(strcmp(kind, "record") == 0 ? &request.n_records : &request.n_reports) = 1;
    send_message(&link, &request.base);
    print_answer(&link, false);
}

// All jobs, or "JOB:REPORT" as only an ending job may ask.
static void send_question(struct link *link, const char *job_id, size_t fields)
{
    char *names[16];
    JobId job = JOB_ID__INIT, *jobs = &job;
    char *rest = NULL;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    Request request = REQUEST__INIT;

    if (job_id) {
        job.id = (uint32_t)strtoul(job_id, &rest, 10);
        SET_FIELD(&job, report_id, (uint64_t)strtoll(rest + (*rest == ':'), NULL, 10));
        filter.jobs = &jobs;
        filter.n_jobs = 1;
    }
    for (query.fields = names; query.n_fields < MIN(fields, LENGTH(names)); query.n_fields++)
        names[query.n_fields] = arena_strdup(&arena, "name");
    query.filter = &filter;
    request.query = &query;
    send_message(link, &request.base);
}

static void ask_as_job(const char *kind, const char *job_id)
{
    struct link link = dial();

    (void)kind;
    send_question(&link, job_id, 0);
    print_answer(&link, true);
}

static void send_broken(const char *kind, const char *none)
{
    struct link link = dial();
    const char *text = "MUNGE:nonsense:";

    (void)none;
    if (strcmp(kind, "oversized") == 0)
        send_bytes(&link, FRAME_PACKET_MAX_BYTES + 1, "");
    else
        send_bytes(&link, (uint32_t)strlen(text) + (strcmp(kind, "truncated") == 0), text);
    if (strcmp(kind, "truncated") == 0)
        shutdown(link.channel.fd, SHUT_WR);
    print_answer(&link, false);
}

static void replay(const char *kind, const char *none)
{
    char wire[4 * KIB];
    int ends[2];

    (void)kind;
    (void)none;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        err(1, "socketpair");

    struct link first = dial(), overheard = first;
    overheard.channel.fd = ends[0];
    send_question(&overheard, "1", 0);
    ssize_t size = read(ends[1], wire, sizeof wire);
    for (int round = 0; round < 2 && size > 0; round++) {
        struct link link = round == 0 ? overheard : dial();
        link.channel.fd = round == 0 ? first.channel.fd : link.channel.fd;
        send(link.channel.fd, wire, (size_t)size, MSG_NOSIGNAL);
        print_answer(&link, false);
    }
}

static void send_slowly(const char *kind, const char *none)
{
    struct link link = dial();

    (void)kind;
    (void)none;
    send_bytes(&link, 100000, "");
    while (send(link.channel.fd, "x", 1, MSG_NOSIGNAL) == 1)
        if (!pause_before(link.channel.deadline, 200))
            errx(1, "it is still listening");
    puts("closed while sending");
}

// Keeps connections open, and renews each as the collector drops it, until the file exists.
static void occupy(const char *kind, const char *stop_file)
{
    bool is_hog = strcmp(kind, "hog") == 0;
    size_t count = is_hog ? HOGS : CROWD;
    struct pollfd held[CROWD];

    for (size_t i = 0; i < count; i++)
        held[i] = (struct pollfd){-1, POLLRDHUP, POLLRDHUP};
    for (int64_t deadline = monotonic_ms() + GIVE_UP_MS;
         access(stop_file, F_OK) < 0 && pause_before(deadline, 500); poll(held, count, 0)) {
        for (size_t i = 0; i < count; i++) {
            if (!held[i].revents)
                continue;
            if (held[i].fd >= 0)
                close(held[i].fd);
            struct link link = dial();
            held[i].fd = link.channel.fd;
            if (is_hog || i % 50 == 0)
                send_question(&link, NULL, 16);
        }
    }
}

static void pose_as_collector(const char *kind, const char *port)
{
    const struct sockaddr_in address = local_port((uint16_t)strtoul(port, NULL, 10));
    const Reply reply = REPLY__INIT;
    struct channel listening = {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                                monotonic_ms() + GIVE_UP_MS};

    (void)kind;
    if (bind(listening.fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listening.fd, 1) < 0 || channel_wait(&listening, POLLIN) < 0)
        err(1, "listen");
    struct link link = {{accept4(listening.fd, NULL, NULL, SOCK_CLOEXEC), listening.deadline},
                        .site = &site};
    if (site.has_auth_slurm && channel_receive(&link.channel, KIB, &(struct buffer){0}) == 0)
        link_greet(&link, &failure);
    frame_receive(&link, &arena, &(uid_t){0}, &failure);
    send_message(&link, &reply.base);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *kind;
        int arguments;
        void (*run)(const char *kind, const char *argument);
    } probes[] = {
        {"record", 1, send_fact},
        {"report", 1, send_fact},
        {"ask-as-job", 1, ask_as_job},
        {"oversized", 0, send_broken},
        {"truncated", 0, send_broken},
        {"garbled", 0, send_broken},
        {"replayed", 0, replay},
        {"slow", 0, send_slowly},
        {"crowd", 1, occupy},
        {"hog", 1, occupy},
        {"impostor", 1, pose_as_collector},
    };

    if (site_load(&site, slurm_conf_path(), &failure) < 0)
        errx(1, "%s", failure.text);
    for (size_t i = 0; i < LENGTH(probes); i++) {
        if (argc == probes[i].arguments + 2 && strcmp(argv[1], probes[i].kind) == 0) {
            probes[i].run(argv[1], argv[2]);
            return 0;
        }
    }
    errx(2, "bad arguments");
}
