# Included by the top Makefile.am.

# All but main, for the tests.
noinst_LIBRARIES += libquery.a
libquery_a_SOURCES = \
	query/output/backlog.c query/output/backlog.h \
	query/admin/check.c query/admin/check.h \
	query/admin/admin.h query/admin/link.c \
	query/admin/plugins.c \
	query/admin/slurm.c \
	query/admin/store.c \
	query/source/columns.c query/source/columns.h \
	query/output/csv.c query/output/csv.h \
	query/base/dates.c query/base/dates.h \
	query/base/die.c query/base/die.h \
	query/cli/filters.c query/cli/filters.h \
	query/output/text_chart.c query/output/text_chart.h \
	query/views/run/counters.c \
	query/views/run/csv.c \
	query/views/run/details.c \
	query/views/run/facts.c \
	query/views/run/run.h \
	query/views/run/json.c \
	query/views/run/outliers.c \
	query/views/run/plot.c \
	query/views/run/text.c \
	query/views/run/series.c \
	query/views/run/trace.c query/views/run/trace.h \
	query/cli/job_ids.c query/cli/job_ids.h \
	query/output/json.c query/output/json.h \
	query/cli/parse.c query/source/options.h \
	query/cli/defaults.c \
	query/views/run/charts.c query/views/run/charts.h \
	query/views/run/charts_all.c \
	query/views/run/charts_node.c \
	query/output/html.c query/output/html.h \
	query/views/run/page.c \
	query/output/html_table.c \
	query/source/result.c query/source/result.h \
	query/views/groups/data.c \
	query/views/groups/figures.c \
	query/views/groups/groups.c \
	query/views/groups/rollup.h \
	query/views/groups/text.c \
	query/views/rows.c query/views/rows.h \
	query/source/source.c query/source/source.h \
	query/output/table.c query/output/table.h \
	query/output/terminal.c query/output/terminal.h \
	query/views/compare.c \
	query/admin/flush.c \
	query/views/job.c \
	query/views/list.c \
	query/views/prometheus.c \
	query/views/rollup.c \
	query/views/seff.c \
	query/views/totals.c \
	query/cli/dispatch.c query/views/views.h \
	query/cli/watch.c
nodist_libquery_a_SOURCES = query/output/assets.c

embedded = $(srcdir)/query/output/page.css $(srcdir)/query/output/charts.js $(DYGRAPHS_JS) $(DYGRAPHS_LICENCE)
CLEANFILES += query/output/assets.c

query/output/assets.c: $(srcdir)/query/output/embed $(embedded)
	$(AM_V_GEN)$(MKDIR_P) query/output && $(srcdir)/query/output/embed $(embedded) >$@.new && mv $@.new $@

# So that the tarball builds where dygraphs is not installed.
dist-hook:
	$(MKDIR_P) '$(distdir)/third-party/dygraphs/dist'
	cp '$(DYGRAPHS_JS)' '$(distdir)/third-party/dygraphs/dist/dygraph.min.js'
	cp '$(DYGRAPHS_LICENCE)' '$(distdir)/third-party/dygraphs/LICENSE.txt'

EXTRA_DIST += query/output/embed query/output/page.css query/output/charts.js

up_to_query = libquery.a libstore.a $(up_to_text)

bin_PROGRAMS = jobeff-query
jobeff_query_SOURCES = query/main.c
jobeff_query_LDADD = $(up_to_query) $(system_libs)
