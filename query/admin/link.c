// SPDX-License-Identifier: GPL-2.0-or-later
// The settings, the daemon that signs messages, and the collectors.
#include <string.h>
#include <sys/stat.h>

#include "common/util/clock.h"
#include "common/wire/client.h"
#include "query/admin/check.h"
#include "query/base/die.h"
#include "query/source/configless.h"

#define PATIENCE_MS (5 * SECOND_MS)

static struct checkup *complaining;

static void complain(const char *message)
{
    check_failed(complaining, "%s", message);
}

static void check_settings(struct checkup *checkup, const char *path, struct settings *settings)
{
    const char *host = checkup->site.primary;
    size_t failures = checkup->failures;
    struct stat status;
    bool exists = stat(path, &status) == 0;

    complaining = checkup;
    settings_default(settings);
    if (exists)
        settings_load(settings, path, complain);
    if (!checkup->has_own_settings)
        plugstack_add_collector(settings, complain);
    if (configless_has_asked())
        settings->collector = checkup->settings->collector;
    if (exists && !(status.st_mode & S_IROTH)) {
        check_failed(checkup, "%s cannot be read by SlurmUser and by users", path);
        remedy_run("chmod a+r %s", path);
    } else if (checkup->failures > failures) {
        remedy_do("correct %s; 'man jobeff.yaml' lists its keys", path);
    } else if (!*settings->collector.host) {
        check_failed(checkup, "%s names no collector, so no history is kept", path);
        if (conf_is_fetched(checkup))
            remedy_do("add collector=%s to jobeff's line in the controller's plugstack.conf, and "
                      "run scontrol reconfigure",
                      host);
        else if (settings->collector_count > 0)
            remedy_do("add '%s: %s' below 'collectors:' in it", checkup->site.cluster, host);
        else if (*host)
            remedy_run("printf '\\ncollector: %s\\n' >>%s", host, path);
        else
            remedy_do("add 'collector: HOST' to it, with the host of slurmctld");
    } else if (settings->sampling_is_off) {
        check_failed(checkup, "%s turns sampling off", path);
        remedy_run("sed -i '/^ *sampling:/d' %s", path);
    } else if (!exists) {
        check_passed("the settings are the defaults, as there is no %s", path);
    } else {
        check_passed("%s has no errors%s%s", path,
                     *settings->partitions ? "; it samples only in " : "", settings->partitions);
    }
}

static bool check_signer(struct checkup *checkup)
{
    struct failure failure;
    bool has_auth_slurm = checkup->site.has_auth_slurm;
    bool answers = link_check_signer(&checkup->site, monotonic_ms() + PATIENCE_MS, &failure) == 0;

    if (answers) {
        check_passed(has_auth_slurm ? "auth/slurm gives tokens" : "munged answers");
        return true;
    }
    check_failed(checkup, "%s", failure.text);
    if (strstr(failure.text, "built without"))
        remedy_do("build jobeff with MUNGE, and install it");
    else
        remedy_run("systemctl restart %s", !has_auth_slurm        ? "munge"
                                           : checkup->slurmd      ? "slurmd"
                                           : checkup->holds_store ? "slurmctld"
                                                                  : "sackd");
    return false;
}

static void suggest_remedy(const struct checkup *checkup, const struct address *collector,
                           bool is_own, const char *failure)
{
    if (strstr(failure, "is the collector of cluster"))
        remedy_do("name the host of that cluster's own slurmctld in the settings");
    else if (strstr(failure, "MUNGE") || strstr(failure, "auth/slurm"))
        remedy_do("give this host the %s of %s, and set both clocks",
                  checkup->site.has_auth_slurm ? "slurm.key and the AuthType" : "munge.key",
                  collector->host);
    else if (!checkup->holds_store || !is_own)
        remedy_do("run jobeff-query --check on %s, which must be the host of slurmctld. If that "
                  "passes, open its TCP port %u to this host",
                  collector->host, collector->port);
    else if (!checkup->slurmctld)
        remedy_run("systemctl start slurmctld");
    else
        remedy_do("mend any other failure here, and restart slurmctld. Its log has the collector's "
                  "messages, which start with 'jobeff'");
}

static void check_collector(struct checkup *checkup, const struct address *collector,
                            const char *cluster)
{
    bool is_own = strcmp(cluster, checkup->site.cluster) == 0;
    struct site site = checkup->site;
    JobId no_job = JOB_ID__INIT, *jobs = &no_job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    Request request = REQUEST__INIT;
    struct buffer encoded = {0};
    struct failure failure;

    snprintf(site.cluster, sizeof site.cluster, "%s", cluster);
    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    request.query = &query;
    must_succeed(buffer_append_message(&encoded, &request.base));
    if (client_deliver(&(struct client){collector, &site, .deadline = monotonic_ms() + PATIENCE_MS},
                       &encoded, &failure) == 0) {
        checkup->collector_answers |= is_own;
        check_passed("the collector%s%s on %s answers", is_own ? "" : " of ", is_own ? "" : cluster,
                     collector->host);
    } else {
        check_failed(checkup, "%s", failure.text);
        suggest_remedy(checkup, collector, is_own, failure.text);
    }
    buffer_free(&encoded);
}

void check_link(struct checkup *checkup, const char *settings_path)
{
    static struct settings settings;

    check_settings(checkup, settings_path, &settings);
    check_named(checkup, settings_path, &settings);
    if (!check_signer(checkup))
        return;
    if (*settings.collector.host)
        check_collector(checkup, &settings.collector, checkup->site.cluster);
    // Only where people ask: a node or a controller need not reach another cluster.
    for (size_t i = 0; !checkup->slurmd && !checkup->slurmctld && i < settings.collector_count; i++)
        if (strcmp(settings.collectors[i].cluster, checkup->site.cluster) != 0)
            check_collector(checkup, &settings.collectors[i].address,
                            settings.collectors[i].cluster);
}
