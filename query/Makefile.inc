# Included by the top Makefile.am.

# All but main, for the tests.
noinst_LIBRARIES += libquery.a
libquery_a_SOURCES = \
	query/backlog.c query/backlog.h \
	query/check/check.c query/check/check.h \
	query/check/link.c \
	query/check/plugins.c \
	query/check/slurm.c \
	query/check/store.c \
	query/columns.c query/columns.h \
	query/csv.c query/csv.h \
	query/dates.c query/dates.h \
	query/die.c query/die.h \
	query/filters.c query/filters.h \
	query/job/chart.c query/job/chart.h \
	query/job/counters.c \
	query/job/csv.c \
	query/job/details.c \
	query/job/facts.c \
	query/job/job.h \
	query/job/json.c \
	query/job/outliers.c \
	query/job/plot.c \
	query/job/report.c \
	query/job/series.c \
	query/job/trace.c query/job/trace.h \
	query/job_ids.c query/job_ids.h \
	query/json.c query/json.h \
	query/options.c query/options.h \
	query/options_settle.c \
	query/page/charts.c query/page/charts.h \
	query/page/charts_all.c \
	query/page/charts_node.c \
	query/page/page.c query/page/page.h \
	query/page/run.c \
	query/page/table.c \
	query/result.c query/result.h \
	query/rollup/data.c \
	query/rollup/figures.c \
	query/rollup/groups.c \
	query/rollup/rollup.h \
	query/rollup/text.c \
	query/rows.c query/rows.h \
	query/source.c query/source.h \
	query/table.c query/table.h \
	query/terminal.c query/terminal.h \
	query/view_compare.c \
	query/view_flush.c \
	query/view_job.c \
	query/view_list.c \
	query/view_prometheus.c \
	query/view_rollup.c \
	query/view_seff.c \
	query/view_totals.c \
	query/views.c query/views.h \
	query/watch.c
nodist_libquery_a_SOURCES = query/page/assets.c

embedded = $(srcdir)/query/page/page.css $(srcdir)/query/page/charts.js $(DYGRAPHS_JS) $(DYGRAPHS_LICENCE)
CLEANFILES += query/page/assets.c

query/page/assets.c: $(srcdir)/query/page/embed $(embedded)
	$(AM_V_GEN)$(MKDIR_P) query/page && $(srcdir)/query/page/embed $(embedded) >$@.new && mv $@.new $@

# So that the tarball builds where dygraphs is not installed.
dist-hook:
	$(MKDIR_P) '$(distdir)/third-party/dygraphs/dist'
	cp '$(DYGRAPHS_JS)' '$(distdir)/third-party/dygraphs/dist/dygraph.min.js'
	cp '$(DYGRAPHS_LICENCE)' '$(distdir)/third-party/dygraphs/LICENSE.txt'

EXTRA_DIST += query/page/embed query/page/page.css query/page/charts.js

up_to_query = libquery.a libstore.a $(up_to_text)

bin_PROGRAMS = jobeff-query
jobeff_query_SOURCES = query/main.c
jobeff_query_LDADD = $(up_to_query) $(system_libs)
