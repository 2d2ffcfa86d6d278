// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/munge.h"

#if HAVE_MUNGE
#include <munge.h>
#include <stdlib.h>
#include <string.h>

static munge_ctx_t make_context(const struct site *site)
{
    munge_ctx_t context = munge_ctx_create();
    if (context && *site->munge_socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, site->munge_socket);
    return context;
}

static int finish(munge_ctx_t context, munge_err_t status, struct failure *failure)
{
    const char *detail = context ? munge_ctx_strerror(context) : NULL;

    if (status != EMUNGE_SUCCESS)
        failure_describe(failure, "MUNGE: %s", detail ? detail : munge_strerror(status));
    munge_ctx_destroy(context);
    return status == EMUNGE_SUCCESS ? 0 : -1;
}

int munge_seal(const struct site *site, uid_t reader, const struct buffer *plain,
               struct buffer *packet, struct failure *failure)
{
    munge_ctx_t context = make_context(site);
    munge_err_t status =
        context ? munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader) : EMUNGE_NO_MEMORY;
    char *credential = NULL;

    if (status == EMUNGE_SUCCESS)
        status = munge_encode(&credential, context, plain->bytes, (int)plain->size);
    if (status == EMUNGE_SUCCESS && buffer_append(packet, credential, strlen(credential)) < 0)
        status = EMUNGE_NO_MEMORY;
    free(credential);
    return finish(context, status, failure);
}

int munge_open(const struct site *site, const struct buffer *packet, uid_t *sender,
               struct buffer *plain, struct failure *failure)
{
    munge_ctx_t context = make_context(site);
    char *credential = strndup(packet->size > 0 ? (const char *)packet->bytes : "", packet->size);
    void *payload = NULL;
    int size = 0;
    munge_err_t status = context && credential
                             ? munge_decode(credential, context, &payload, &size, sender, NULL)
                             : EMUNGE_NO_MEMORY;

    if (status == EMUNGE_SUCCESS && size > 0 && buffer_append(plain, payload, (size_t)size) < 0)
        status = EMUNGE_NO_MEMORY;
    free(payload);
    free(credential);
    return finish(context, status, failure);
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define LACKING "jobeff was built without MUNGE, and slurm.conf does not have AuthType=auth/slurm"

int munge_seal(const struct site *site, uid_t reader, const struct buffer *plain,
               struct buffer *packet, struct failure *failure)
{
    return FAIL(failure, LACKING);
}

int munge_open(const struct site *site, const struct buffer *packet, uid_t *sender,
               struct buffer *plain, struct failure *failure)
{
    return FAIL(failure, LACKING);
}
#endif
