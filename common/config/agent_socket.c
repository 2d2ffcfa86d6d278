// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/agent_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/util/clock.h"

#define RETRY_MS 20

bool agent_is_present(int lock_fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = BYTE_PRESENT, .l_len = 1};
    return fcntl(lock_fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool agent_is_running(void)
{
    int fd = open(AGENT_LOCK, O_RDONLY | O_CLOEXEC);
    bool is_running = fd >= 0 && agent_is_present(fd);

    if (fd >= 0)
        close(fd);
    return is_running;
}

int agent_connect(int64_t deadline)
{
    const struct sockaddr_un address = {AF_UNIX, AGENT_SOCKET};
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    while (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) < 0) {
        int cause = errno;
        if (agent_is_running() && pause_before(deadline, RETRY_MS))
            continue;
        close(fd);
        errno = cause;
        return -1;
    }
    return fd;
}

int agent_call(enum agent_request request, int64_t deadline, struct failure *failure)
{
    const uint32_t word = request;
    struct pollfd agent = {agent_connect(deadline), POLLIN, 0};

    if (agent.fd < 0)
        return FAIL(failure, "jobeff-agent does not run on this node (%m)");
    if (send(agent.fd, &word, sizeof word, MSG_NOSIGNAL) < 0 ||
        poll(&agent, 1, ms_until(deadline)) <= 0 ||
        recv(agent.fd, failure, sizeof *failure, 0) != sizeof *failure)
        failure_describe(failure, "jobeff-agent does not answer");
    close(agent.fd);
    return *failure->text ? -1 : 0;
}
