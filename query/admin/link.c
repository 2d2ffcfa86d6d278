// SPDX-License-Identifier: GPL-2.0-or-later
// The settings, MUNGE and the collector.
#include <munge.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/util/clock.h"
#include "common/wire/client.h"
#include "query/admin/check.h"
#include "query/base/die.h"

#define PATIENCE_MS (5 * SECOND_MS)

static struct checkup *complaining;

static void complain(const char *message)
{
    check_failed(complaining, "%s", message);
}

static void check_settings(struct checkup *checkup, const char *path, struct settings *settings)
{
    const char *host = checkup->conf[CONTROLLER_HOST];
    size_t failures = checkup->failures;
    struct stat status;
    bool exists = stat(path, &status) == 0;

    complaining = checkup;
    settings_default(settings);
    if (exists)
        settings_load(settings, path, complain);
    if (exists && !(status.st_mode & S_IROTH)) {
        check_failed(checkup, "%s cannot be read by SlurmUser and by users", path);
        remedy_run("chmod a+r %s", path);
    } else if (checkup->failures > failures) {
        remedy_do("correct %s; 'man jobeff.yaml' lists its keys", path);
    } else if (!*settings->collector.host) {
        check_failed(checkup, "%s names no collector, so no history is kept", path);
        if (host)
            remedy_run("printf '\\ncollector: %.*s\\n' >>%s", (int)strcspn(host, "("), host, path);
        else
            remedy_do("add 'collector: HOST' to it, with the host of slurmctld");
    } else if (settings->sampling_is_off) {
        check_failed(checkup, "%s turns sampling off", path);
        remedy_run("sed -i '/^ *sampling:/d' %s", path);
    } else {
        check_passed("%s has no errors%s%s", path,
                     *settings->partitions ? "; it samples only in " : "", settings->partitions);
    }
}

static bool check_munge(struct checkup *checkup)
{
    munge_ctx_t context = must(munge_ctx_create());
    char *credential = NULL;

    if (*checkup->site.munge_socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, checkup->site.munge_socket);
    bool answers = munge_encode(&credential, context, NULL, 0) == EMUNGE_SUCCESS;
    if (answers) {
        check_passed("munged answers");
    } else {
        check_failed(checkup, "MUNGE: %s", munge_ctx_strerror(context));
        remedy_run("systemctl restart munge");
    }
    free(credential);
    munge_ctx_destroy(context);
    return answers;
}

static void suggest_remedy(const struct checkup *checkup, const struct address *collector,
                           const char *failure)
{

    if (strstr(failure, "MUNGE"))
        remedy_do("give this host the munge.key of %s, and set both clocks", collector->host);
    else if (!checkup->holds_store)
        remedy_do("run jobeff-query --check on %s, which must be the host of slurmctld. If that "
                  "passes, open its TCP port %u to this host",
                  collector->host, collector->port);
    else if (!checkup->slurmctld)
        remedy_run("systemctl start slurmctld");
    else
        remedy_do("mend any other failure here, and restart slurmctld. Its log has the collector's "
                  "messages, which start with 'jobeff'");
}

static void check_collector(struct checkup *checkup, const struct address *collector)
{
    JobId no_job = JOB_ID__INIT, *jobs = &no_job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    Request request = REQUEST__INIT;
    struct buffer encoded = {0};
    struct failure failure;

    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    request.query = &query;
    must_succeed(buffer_append_message(&encoded, &request.base));
    if (client_deliver(
            &(struct client){collector, &checkup->site, .deadline = monotonic_ms() + PATIENCE_MS},
            &encoded, &failure) == 0) {
        check_passed("the collector on %s answers", collector->host);
    } else {
        check_failed(checkup, "%s", failure.text);
        suggest_remedy(checkup, collector, failure.text);
    }
    buffer_free(&encoded);
}

void check_link(struct checkup *checkup, const char *settings_path)
{
    static struct settings settings;

    check_settings(checkup, settings_path, &settings);
    if (check_munge(checkup) && *settings.collector.host)
        check_collector(checkup, &settings.collector);
}
