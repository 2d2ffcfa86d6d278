# Included by the top Makefile.am.

# Each folder is a library that may call only those after it. `make check-layers` tests that.
query_libs = libquery_cli.a libquery_admin.a libquery_views.a libquery_run.a \
	libquery_groups.a libquery_script.a libquery_source.a libquery_output.a libquery_base.a
noinst_LIBRARIES += $(query_libs)

libquery_cli_a_SOURCES = \
	query/cli/condition_values.c query/cli/condition_values.h \
	query/cli/conditions.c query/cli/conditions.h \
	query/cli/conflicts.c query/cli/conflicts.h \
	query/cli/defaults.c query/cli/defaults.h \
	query/cli/dispatch.c query/cli/dispatch.h \
	query/cli/filters.c query/cli/filters.h \
	query/cli/job_ids.c query/cli/job_ids.h \
	query/cli/keys.c query/cli/keys.h \
	query/cli/parse.c query/cli/parse.h \
	query/cli/watch.c query/cli/watch.h

libquery_admin_a_SOURCES = \
	query/admin/admin.h \
	query/admin/agent.c \
	query/admin/check.c query/admin/check.h \
	query/admin/flush.c \
	query/admin/link.c \
	query/admin/named.c \
	query/admin/plugins.c \
	query/admin/slurm.c \
	query/admin/ssh.c \
	query/admin/store.c

libquery_views_a_SOURCES = \
	query/views/access.c \
	query/views/compare.c \
	query/views/fix.c \
	query/views/hint.c \
	query/views/history.c query/views/history.h \
	query/views/job.c \
	query/views/list.c \
	query/views/list_arrays.c \
	query/views/list_page.c query/views/list_page.h \
	query/views/list_runs.c \
	query/views/period.c query/views/period.h \
	query/views/prometheus.c \
	query/views/rollup.c \
	query/views/rows.c query/views/rows.h \
	query/views/seff.c \
	query/views/titles.c query/views/titles.h \
	query/views/totals.c \
	query/views/usage_report.c query/views/usage_report.h \
	query/views/views.h

libquery_run_a_SOURCES = \
	query/views/run/charts.c query/views/run/charts.h \
	query/views/run/charts_all.c \
	query/views/run/charts_node.c \
	query/views/run/counters.c \
	query/views/run/csv.c \
	query/views/run/details.c \
	query/views/run/facts.c \
	query/views/run/failure.c query/views/run/failure.h \
	query/views/run/json.c \
	query/views/run/layout.c \
	query/views/run/outliers.c \
	query/views/run/parts.h \
	query/views/run/plot.c \
	query/views/run/programs.c \
	query/views/run/remarks.c \
	query/views/run/run.h \
	query/views/run/selection.c query/views/run/selection.h \
	query/views/run/series.c \
	query/views/run/trace.c query/views/run/trace.h

libquery_groups_a_SOURCES = \
	query/views/groups/data.c \
	query/views/groups/failed_tasks.c \
	query/views/groups/figures.c \
	query/views/groups/groups.c \
	query/views/groups/proposal.c \
	query/views/groups/rollup.h \
	query/views/groups/show.c \
	query/views/groups/workflows.c

libquery_script_a_SOURCES = \
	query/script/batch_script.c query/script/batch_script.h \
	query/script/past_requests.c query/script/past_requests.h \
	query/script/repeats.c query/script/repeats.h \
	query/script/spelling.c query/script/spelling.h

libquery_source_a_SOURCES = \
	query/source/clusters.c query/source/clusters.h \
	query/source/configless.c query/source/configless.h \
	query/source/merge.c query/source/merge.h \
	query/source/columns.c query/source/columns.h \
	query/source/no_match.c \
	query/source/options.h \
	query/source/own_job.c query/source/own_job.h \
	query/source/queue.c query/source/queue.h \
	query/source/result.c query/source/result.h \
	query/source/run_series.c query/source/run_series.h \
	query/source/source.c query/source/source.h \
	query/source/stash.c query/source/stash.h

include query/output/Makefile.inc

libquery_base_a_SOURCES = \
	query/base/calendar.c query/base/calendar.h \
	query/base/comma_list.c query/base/comma_list.h \
	query/base/dates.c query/base/dates.h \
	query/base/die.c query/base/die.h \
	query/base/temporary.c query/base/temporary.h

up_to_query = $(query_libs) libstore.a $(up_to_text)

bin_PROGRAMS += jobeff-query
jobeff_query_SOURCES = query/main.c
jobeff_query_LDADD = $(up_to_query) $(system_libs)
