// SPDX-License-Identifier: GPL-2.0-or-later
// Requests are read here without blocking, so a slow or silent caller holds no thread.
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/buffer.h"
#include "common/util/clock.h"
#include "common/util/timed_call.h"
#include "common/wire/frame.h"
#include "plugins/jobcomp/collector/collector.h"

// With the threads' connections and their store files, this stays under the usual 1024 fds.
#define READING_MAX 512
#define SERVING_MAX 128
#define READING_MAX_BYTES (64 * MIB)
#define READ_MS (5 * SECOND_MS)
#define READ_STEP_BYTES (16 * KIB)

struct connection {
    const struct collector *collector;
    struct link link;
    struct buffer received;
};

struct listener {
    struct connection reading[READING_MAX]; // oldest first
    size_t count;
};

static atomic_int serving;

static int listen_on(const struct sockaddr *address, socklen_t size)
{
    const int yes = 1, no = 0;
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
    if (bind(fd, address, size) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int saved = errno;
    close(fd);
    errno = saved;
    return -1;
}

// On every address: a host often knows itself by another one than its nodes know it by.
int listener_open(uint16_t port, struct failure *failure)
{
    const struct sockaddr_in6 any6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    const struct sockaddr_in any4 = {.sin_family = AF_INET, .sin_port = htons(port)};

    int fd = listen_on((const struct sockaddr *)&any6, sizeof any6);
    if (fd < 0 && errno == EAFNOSUPPORT)
        fd = listen_on((const struct sockaddr *)&any4, sizeof any4);
    return fd < 0 ? FAIL(failure, "cannot listen on port %u: %m", port) : fd;
}

static void hang_up(struct connection *connection)
{
    if (connection->link.channel.fd >= 0)
        close(connection->link.channel.fd);
    buffer_free(&connection->received);
    connection->link.channel.fd = -1;
}

// Of a connection that has all of its packet.
static struct buffer packet_of(const struct connection *connection)
{
    return (struct buffer){.bytes = connection->received.bytes + PACKET_HEADER_BYTES,
                           .size = connection->received.size - PACKET_HEADER_BYTES};
}

static void *serve(void *argument)
{
    struct connection *connection = argument;
    const struct buffer packet = packet_of(connection);

    request_serve(connection->collector, &connection->link, &packet);
    hang_up(connection);
    free(connection);
    serving--;
    return NULL;
}

static void hand_to_thread(struct connection *connection)
{
    struct connection *handed = malloc(sizeof *handed);

    serving++;
    if (handed) {
        *handed = *connection;
        if (thread_start(serve, handed) == 0) {
            *connection = (struct connection){.link.channel.fd = -1};
            return;
        }
    }
    serving--;
    free(handed);
    hang_up(connection);
}

// A header that promises too much counts as one that promises nothing.
static size_t bytes_missing(const struct buffer *received)
{
    uint32_t header;

    if (received->size < PACKET_HEADER_BYTES)
        return PACKET_HEADER_BYTES - received->size;
    memcpy(&header, received->bytes, sizeof header);
    return PACKET_HEADER_BYTES + (ntohl(header) <= FRAME_PACKET_MAX_BYTES ? ntohl(header) : 0) -
           received->size;
}

// The request follows on the same connection, under the same deadline.
static void greet_if_asked(struct connection *connection)
{
    const struct buffer packet = packet_of(connection);
    struct failure failure;

    if (!link_is_hello(&connection->link, &packet))
        return;
    connection->received.size = 0;
    if (link_greet(&connection->link, &failure) < 0) {
        log_message("cannot take a call: %s", failure.text);
        hang_up(connection);
    }
}

// The buffer grows with what has arrived, not with what the header promises.
static void read_some(struct connection *connection)
{
    struct buffer *received = &connection->received;
    uint8_t bytes[READ_STEP_BYTES];

    while (bytes_missing(received) > 0) {
        ssize_t size =
            read(connection->link.channel.fd, bytes, MIN(bytes_missing(received), sizeof bytes));
        if (size < 0 && errno == EAGAIN)
            return;
        if (size <= 0 || buffer_append(received, bytes, (size_t)size) < 0)
            break;
    }
    if (bytes_missing(received) > 0 || received->size == PACKET_HEADER_BYTES)
        hang_up(connection);
    else
        greet_if_asked(connection);
}

// Gives each complete request a thread, and drops connections that are past their deadline. Over
// the limit on memory, the oldest are dropped first.
static void dispatch(struct listener *listener)
{
    size_t kept = 0, bytes = 0;

    for (size_t i = listener->count; i-- > 0;) {
        struct connection *connection = &listener->reading[i];
        bytes += connection->received.capacity;
        if (bytes > READING_MAX_BYTES || ms_until(connection->link.channel.deadline) == 0)
            hang_up(connection);
    }
    for (size_t i = 0; i < listener->count; i++) {
        struct connection *connection = &listener->reading[i];
        if (connection->link.channel.fd >= 0 && bytes_missing(&connection->received) == 0 &&
            serving < SERVING_MAX)
            hand_to_thread(connection);
        if (connection->link.channel.fd >= 0)
            listener->reading[kept++] = *connection;
    }
    listener->count = kept;
}

static void accept_some(struct listener *listener, const struct collector *collector, int socket)
{
    if (listener->count == READING_MAX) {
        hang_up(&listener->reading[0]);
        dispatch(listener);
    }
    while (listener->count < READING_MAX) {
        int fd = accept4(socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            if (errno == EMFILE || errno == ENFILE)
                lifeline_closed(10); // the socket stays readable; do not spin on it
            return;
        }
        struct connection *connection = &listener->reading[listener->count++];
        *connection = (struct connection){
            collector, .link = {{fd, monotonic_ms() + READ_MS}, .site = &collector->site}};
        read_some(connection);
    }
}

void listener_run(const struct collector *collector, int socket)
{
    static struct listener listener;
    struct pollfd watched[2 + READING_MAX] = {{LIFELINE, POLLIN, 0}, {socket, POLLIN, 0}};

    while (!watched[0].revents) {
        int wait_ms = listener.count > 0 ? ms_until(listener.reading[0].link.channel.deadline) : -1;
        for (size_t i = 0; i < listener.count; i++) {
            const struct connection *connection = &listener.reading[i];
            bool awaits_thread = bytes_missing(&connection->received) == 0;
            watched[2 + i] =
                (struct pollfd){awaits_thread ? -1 : connection->link.channel.fd, POLLIN, 0};
            wait_ms = awaits_thread ? 1 : wait_ms;
        }
        if (poll(watched, 2 + listener.count, wait_ms) < 0)
            continue;
        for (size_t i = 0; i < listener.count; i++)
            if (watched[2 + i].revents)
                read_some(&listener.reading[i]);
        dispatch(&listener);
        if (watched[1].revents) {
            accept_some(&listener, collector, socket);
            dispatch(&listener);
        }
    }
    close(socket);
}
