# Included by the top Makefile.am.

libstore_a_SOURCES = \
	common/store/add.c common/store/add.h \
	common/store/answer.c \
	common/store/attempts.c common/store/attempts.h \
	common/store/columns.c common/store/columns.h \
	common/store/comparisons.c common/store/comparisons.h \
	common/store/conditions.c common/store/conditions.h \
	common/store/current.c common/store/current.h \
	common/store/deliver.c common/store/deliver.h \
	common/store/filing.c common/store/filing.h \
	common/store/filter.c common/store/filter.h \
	common/store/formulas.c common/store/formulas.h \
	common/store/fresh.c common/store/fresh.h \
	common/store/functions.c common/store/functions.h \
	common/store/health.c \
	common/store/journal.c common/store/journal.h \
	common/store/journal_files.c common/store/journal_files.h \
	common/store/long_runs.c common/store/long_runs.h \
	common/store/messages.c common/store/messages.h \
	common/store/migrations.c common/store/migrations.h \
	common/store/namesakes.c common/store/namesakes.h \
	common/store/notes.c common/store/notes.h \
	common/store/open.c common/store/open.h \
	common/store/outcomes.c common/store/outcomes.h \
	common/store/periods.c common/store/periods.h \
	common/store/question.h \
	common/store/rebuild.c common/store/rebuild.h \
	common/store/rows.c common/store/rows.h \
	common/store/running.c common/store/running.h \
	common/store/samples.c common/store/samples.h \
	common/store/schema.c common/store/schema.h \
	common/store/select.c common/store/select.h \
	common/store/spare.c common/store/spare.h \
	common/store/sql.c common/store/sql.h \
	common/store/starts.c common/store/starts.h \
	common/store/statements.c common/store/statements.h \
	common/store/store.h \
	common/store/tables.c common/store/tables.h \
	common/store/tidy.c \
	common/store/total_formulas.c common/store/total_formulas.h \
	common/store/totals.c common/store/totals.h \
	common/store/upgrade.c common/store/upgrade.h
nodist_libstore_a_SOURCES = common/store/derivation.c
CLEANFILES += common/store/derivation.c

# The code that decides what is in the derived rows. When its checksum changes, a store's rows are
# checked against it. Comments, layout and includes do not count.
deriving_sources = $(libsummary_a_SOURCES) $(libmetrics_a_SOURCES) \
	common/config/slurm_options.c common/config/typed_options.c \
	common/store/long_runs.c common/store/outcomes.c common/store/rebuild.c common/store/rows.c \
	common/store/starts.c common/store/tables.c common/store/tables.h \
	common/util/node_list.c common/util/utf8.c common/wire/buckets.c common/wire/values.c

common/store/derivation.c: $(deriving_sources) common/store/Makefile.inc
	$(AM_V_GEN)$(MKDIR_P) common/store && \
	code=$$(cd $(srcdir) && sed -e '/^ *\/\//d; /^#include/d; s| // [^"]*$$||' $(deriving_sources)) && \
	set -- $$(printf %s "$$code" | tr -d ' \n' | cksum) && \
	printf '#include "common/store/migrations.h"\nconst int64_t derivation = %s;\n' "$$1" >$@
