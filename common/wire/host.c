// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/host.h"

#include <ifaddrs.h>
#include <netdb.h>

static bool is_same_address(const struct sockaddr *a, const struct sockaddr *b)
{
    const struct sockaddr_in *a4 = (const void *)a, *b4 = (const void *)b;
    const struct sockaddr_in6 *a6 = (const void *)a, *b6 = (const void *)b;

    if (!a || a->sa_family != b->sa_family)
        return false;
    if (a->sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&a6->sin6_addr, &b6->sin6_addr);
    // Debian gives a host's own name 127.0.1.1, which no interface has.
    return a4->sin_addr.s_addr == b4->sin_addr.s_addr ||
           ntohl(b4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

// Not by trying to bind: where controllers share an address, that is often allowed for any.
int is_this_host(const char *host, struct failure *failure)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses;
    struct ifaddrs *interfaces;
    bool is_local = false;

    if (getifaddrs(&interfaces) < 0)
        return FAIL(failure, "cannot list this host's addresses: %m");
    int status = getaddrinfo(host, NULL, &hints, &addresses);
    for (const struct addrinfo *address = status == 0 ? addresses : NULL; address;
         address = address->ai_next)
        for (const struct ifaddrs *own = interfaces; own; own = own->ifa_next)
            is_local |= is_same_address(own->ifa_addr, address->ai_addr);
    freeifaddrs(interfaces);
    if (status != 0)
        return FAIL(failure, "collector %s: %s", host, gai_strerror(status));
    freeaddrinfo(addresses);
    return is_local;
}
