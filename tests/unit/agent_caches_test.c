// SPDX-License-Identifier: GPL-2.0-or-later
// What the agent keeps from one delivery to the next must never outlast what it stands for.
#include "tests/unit/support.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/stat.h>

#include "common/util/clock.h"
#include "common/util/timed_call.h"
#include "common/wire/client.h"
#include "plugins/spank/agent/freezer_watch.h"
#include "plugins/spank/agent/open_ledgers.h"
#include "plugins/spank/agent/protocol.h"
#include "plugins/spank/agent/settings_cache.h"

#define PATIENCE_MS (20 * SECOND_MS)

static int complaints;

static void count_complaint(const char *message)
{
    complaints += message != NULL;
}

static int64_t interval_in(const char *path)
{
    static struct settings settings;

    settings_cache_load(&settings, path, count_complaint);
    return settings.interval_ms;
}

TEST(changed_settings_count_at_once_and_wrong_ones_are_always_complained_of)
{
    struct stat file;

    write_file("good.yaml", "interval: 5\n");
    write_file("bad.yaml", "interval: soon\n");
    assert_int_equal(stat("bad.yaml", &file), 0);
    // Only a file of that age is kept.
    while (wall_ms() < (file.st_ctime + 2) * SECOND_MS)
        pause_before(INT64_MAX, 50);
    for (int round = 1; round <= 2; round++) {
        assert_int_equal(interval_in("good.yaml"), 5 * SECOND_MS);
        interval_in("bad.yaml");
        assert_int_equal(complaints, round);
    }
    for (int seconds = 6; seconds < 8; seconds++) {
        write_file("good.yaml", arena_printf(&scratch, "interval: %d\n", seconds));
        assert_int_equal(interval_in("good.yaml"), seconds * SECOND_MS);
    }
}

static struct ledger_file *make_and_get(struct open_ledgers *ledgers)
{
    const struct ledger_key key = {
        {"run", "n1", JOB_ID}, .shape = {16, 0, 1, .metrics = METRIC_COUNT}, .interval_ms = 1000};
    const struct path path = ledger_path(&key.job, LEDGER_LAYOUT);
    struct ledger_file made;
    struct stat status;

    unlink(path.text);
    assert_int_equal(ledger_join(&made, &key, &(struct failure){""}), 0);
    assert_int_equal(fstat(made.fd, &status), 0);
    struct ledger_file *file = open_ledgers_get(ledgers, path.text, status.st_ino);
    assert_int_equal(file->ledger->id, made.ledger->id);
    assert_ptr_equal(open_ledgers_get(ledgers, path.text, status.st_ino), file);
    ledger_file_close(&made);
    return file;
}

TEST(a_ledger_stays_open_only_while_its_file_is_there)
{
    struct open_ledgers ledgers = {0};
    int first_fd = make_and_get(&ledgers)->fd;

    open_ledgers_sweep(&ledgers);
    int second_fd = make_and_get(&ledgers)->fd;
    open_ledgers_sweep(&ledgers);
    assert_true(fcntl(first_fd, F_GETFD) < 0 && fcntl(second_fd, F_GETFD) >= 0);
    open_ledgers_sweep(&ledgers);
    assert_true(LIST_EMPTY(&ledgers));
}

static void read_a_byte(void *fd)
{
    assert_int_equal(read(*(int *)fd, &(char){0}, 1), 1);
}

static void keep(void *data)
{
    (void)data;
}

TEST(a_call_that_hangs_holds_up_no_later_one)
{
    static int stuck[2], zeros;

    assert_true(pipe(stuck) == 0 && (zeros = open("/dev/zero", O_RDONLY)) >= 0);
    for (int round = 0; round < 100; round++) {
        struct timed_call *hung = timed_call_start(read_a_byte, keep, &stuck[0]);
        struct timed_call *quick = timed_call_start(read_a_byte, keep, &zeros);
        assert_non_null(timed_call_wait(quick, monotonic_ms() + PATIENCE_MS));
        assert_null(timed_call_wait(hung, 0));
        assert_int_equal(write(stuck[1], "", 1), 1);
        assert_non_null(timed_call_wait(hung, monotonic_ms() + PATIENCE_MS));
        timed_call_release(quick);
        timed_call_release(hung);
    }
}

static int listen_on_loopback(struct address *address)
{
    struct sockaddr_in bound = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    assert_true(bind(fd, (struct sockaddr *)&bound, sizeof bound) == 0 && listen(fd, 4) == 0 &&
                getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) == 0);
    *address = (struct address){"127.0.0.1", ntohs(bound.sin_port)};
    return fd;
}

// The question itself fails, as the site has no MUNGE.
static void assert_reaches(const struct address *collector, struct route *route, int listener)
{
    static const struct site site = {.munge_socket = "no-such-socket"};
    const struct client client = {collector, &site, monotonic_ms() + PATIENCE_MS, .route = route};

    assert_null(client_ask(&client, &scratch, &(struct buffer){0}, &(struct failure){""}));
    assert_int_equal(poll(&(struct pollfd){listener, POLLIN, 0}, 1, PATIENCE_MS), 1);
    close(accept(listener, NULL, NULL));
}

TEST(a_route_serves_only_its_collector_and_only_while_it_works)
{
    struct address first, second;
    struct route route = {0};
    int first_fd = listen_on_loopback(&first), second_fd = listen_on_loopback(&second);

    assert_reaches(&first, &route, first_fd);
    assert_reaches(&second, &route, second_fd);
    // As if the first's name had once led there.
    route.collector = first;
    assert_reaches(&first, &route, second_fd);
    close(second_fd);
    assert_reaches(&first, &route, first_fd);
    close(first_fd);
}

TEST(a_write_to_its_freezer_calls_a_step_even_after_it_has_connected_again)
{
    struct callable sessions[2] = {{.fd = -1}, {.fd = -1}};
    struct agent_answer answer = {0};
    int ends[2];

    write_file("freezer.state", "THAWED");
    int freezer = open("freezer.state", O_RDONLY);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    sessions[1].fd = ends[0];
    for (size_t i = 0; i < LENGTH(sessions); i++) {
        callable_add(&sessions[i]);
        assert_true(freezer_watch_begin(&sessions[i], freezer));
    }
    callable_remove(&sessions[0]);
    freezer_watch_end(&sessions[0]);
    write_file("freezer.state", "FROZEN");
    assert_int_equal(poll(&(struct pollfd){ends[1], POLLIN, 0}, 1, PATIENCE_MS), 1);
    assert_true(read(ends[1], &answer, sizeof answer) > 0 && answer.is_call);
    callable_remove(&sessions[1]);
    freezer_watch_end(&sessions[1]);
}

RUN_TESTS(CASE(changed_settings_count_at_once_and_wrong_ones_are_always_complained_of),
          CASE(a_ledger_stays_open_only_while_its_file_is_there),
          CASE(a_call_that_hangs_holds_up_no_later_one),
          CASE(a_route_serves_only_its_collector_and_only_while_it_works),
          CASE(a_write_to_its_freezer_calls_a_step_even_after_it_has_connected_again))
