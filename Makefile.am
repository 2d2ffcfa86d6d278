ACLOCAL_AMFLAGS = -I m4

# Slurm's daemons export some 1,600 unprefixed names, so all of jobeff's are hidden.
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffunction-sections \
	-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wno-format-truncation \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h \
	-DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	-DLIBEXECDIR='"$(pkglibexecdir)"' -DSLURM_CONFDIR='"$(slurmconfdir)"' \
	-DSLURM_PLUGINDIR='"$(slurmplugindir)"' \
	$(SLURM_CPPFLAGS) $(PROTOBUF_CFLAGS) $(YAML_CFLAGS) $(MUNGE_CFLAGS) $(SQLITE_CFLAGS) \
	$(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS) $(CMOCKA_CFLAGS)
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed

# nodelete: a thread that is stuck in a system call may outlive Slurm's dlclose.
plugin_ldflags = $(AM_LDFLAGS) -module -avoid-version -shared -Wl,-z,nodelete

BUILT_SOURCES = common/model/messages.pb-c.c common/model/messages.pb-c.h
CLEANFILES = $(BUILT_SOURCES)

common/model/messages.pb-c.c: common/model/messages.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/common/model/messages.proto
common/model/messages.pb-c.h: common/model/messages.pb-c.c

noinst_LTLIBRARIES = libcommon.la libstore.la libnode.la libquery.la

libcommon_la_SOURCES = \
	common/accounts.c common/accounts.h \
	common/advice/advice.c common/advice/advice.h \
	common/advice/changes.c common/advice/changes.h \
	common/advice/evidence.c common/advice/evidence.h \
	common/advice/group.c common/advice/group.h \
	common/advice/rules.c common/advice/rules.h \
	common/advice/rules_cpu.c \
	common/advice/rules_gpu.c \
	common/advice/rules_memory.c \
	common/advice/rules_time.c \
	common/advice/size.c common/advice/size.h \
	common/advice/size_cores.c \
	common/advice/size_memory.c \
	common/arena.c common/arena.h \
	common/base.h \
	common/buffer.c common/buffer.h \
	common/clock.c common/clock.h \
	common/cpu_list.c common/cpu_list.h \
	common/disk.c common/disk.h \
	common/errand.c common/errand.h \
	common/failure.c common/failure.h \
	common/link/client.c common/link/client.h \
	common/link/frame.c common/link/frame.h \
	common/link/host.c common/link/host.h \
	common/link/spool.c common/link/spool.h \
	common/link/spool_drain.c \
	common/model/buckets.c common/model/buckets.h \
	common/model/details.c common/model/details.h \
	common/model/details_gpus.c \
	common/model/fields.c common/model/fields.h \
	common/model/ledger.c common/model/ledger.h \
	common/model/ledger_devices.c \
	common/model/ledger_layout.c \
	common/model/ledger_processes.c \
	common/model/ledger_profile.c \
	common/model/ledger_report.c \
	common/model/ledger_steps.c \
	common/model/memory.c common/model/memory.h \
	common/model/metrics.c common/model/metrics.h \
	common/model/node_list.c common/model/node_list.h \
	common/model/numbers.h \
	common/model/runs.c common/model/runs.h \
	common/model/series.c common/model/series.h \
	common/model/sound.c common/model/sound.h \
	common/model/summary.c common/model/summary.h \
	common/model/summary_facts.c \
	common/model/summary_nodes.c \
	common/model/terms.c common/model/terms.h \
	common/model/timeline.c common/model/timeline.h \
	common/model/utf8.c common/model/utf8.h \
	common/parse.c common/parse.h \
	common/random.c common/random.h \
	common/report/block.c common/report/block.h \
	common/report/ending.c common/report/ending.h \
	common/report/format.c common/report/format.h \
	common/report/gauges.c common/report/gauges.h \
	common/report/notes.c common/report/notes.h \
	common/report/text.c common/report/text.h \
	common/settings.c common/settings.h \
	common/settings_file.c \
	common/site.c common/site.h \
	common/slurm_conf.c common/slurm_conf.h
nodist_libcommon_la_SOURCES = $(BUILT_SOURCES)
libcommon_la_LIBADD = $(PROTOBUF_LIBS) $(YAML_LIBS) $(MUNGE_LIBS) -lm

libstore_la_SOURCES = \
	common/store/add.c \
	common/store/answer.c \
	common/store/deliver.c \
	common/store/facts.c \
	common/store/figures.c \
	common/store/filter.c \
	common/store/health.c \
	common/store/open.c \
	common/store/schema.c \
	common/store/select.c \
	common/store/settle.c \
	common/store/sql.c common/store/sql.h \
	common/store/store.h \
	common/store/tables.c \
	common/store/tidy.c
libstore_la_LIBADD = $(SQLITE_LIBS)

# The part of the SPANK plugin that calls nothing of Slurm's, and so can be tested without it.
libnode_la_SOURCES = \
	plugins/spank/cgroup.c plugins/spank/cgroup.h \
	plugins/spank/cgroup_find.c plugins/spank/cgroup_find.h \
	plugins/spank/kept_files.c plugins/spank/kept_files.h \
	plugins/spank/kernel_file.c plugins/spank/kernel_file.h \
	plugins/spank/launch.c plugins/spank/launch.h \
	plugins/spank/ledger_file.c plugins/spank/ledger_file.h \
	plugins/spank/members.c plugins/spank/members.h \
	plugins/spank/node_stats.c plugins/spank/node_stats.h \
	plugins/spank/offer.c plugins/spank/offer.h \
	plugins/spank/output.c plugins/spank/output.h \
	plugins/spank/processes.c plugins/spank/processes.h \
	plugins/spank/step_io.c plugins/spank/step_io.h

slurmplugin_LTLIBRARIES = spank_jobeff.la
spank_jobeff_la_SOURCES = \
	plugins/spank/admission.c plugins/spank/admission.h \
	plugins/spank/claim.c plugins/spank/claim.h \
	plugins/spank/courier.c plugins/spank/courier.h \
	plugins/spank/epilog.c plugins/spank/epilog.h \
	plugins/spank/gpu_driver.h \
	plugins/spank/gpu_meter.c plugins/spank/gpu_meter.h \
	plugins/spank/gpu_nvml.c plugins/spank/gpu_nvml.h \
	plugins/spank/hooks.c \
	plugins/spank/log.c plugins/spank/log.h \
	plugins/spank/meter.c plugins/spank/meter.h \
	plugins/spank/meter_open.c \
	plugins/spank/options.c plugins/spank/options.h \
	plugins/spank/reporter.c plugins/spank/reporter.h \
	plugins/spank/sampler.c plugins/spank/sampler.h \
	plugins/spank/step.c plugins/spank/step.h
spank_jobeff_la_LIBADD = libnode.la libcommon.la -ldl
spank_jobeff_la_LDFLAGS = $(plugin_ldflags)

if HAVE_SLURM_SOURCE
slurmplugin_LTLIBRARIES += jobcomp_jobeff.la
pkglibexec_PROGRAMS = jobeff-collector
endif

jobcomp_jobeff_la_SOURCES = \
	plugins/jobcomp/chain.c plugins/jobcomp/chain.h \
	plugins/jobcomp/hooks.c \
	plugins/jobcomp/launcher.c plugins/jobcomp/launcher.h \
	plugins/jobcomp/record.c plugins/jobcomp/record.h \
	plugins/jobcomp/release.c plugins/jobcomp/release.h
# Slurm's private headers want a config.h; ours will do.
jobcomp_jobeff_la_CPPFLAGS = $(AM_CPPFLAGS) -idirafter $(SLURM_SOURCE)
jobcomp_jobeff_la_LIBADD = libcommon.la -ldl
jobcomp_jobeff_la_LDFLAGS = $(plugin_ldflags)

jobeff_collector_SOURCES = \
	plugins/jobcomp/collector/askers.c \
	plugins/jobcomp/collector/collector.h \
	plugins/jobcomp/collector/inbox.c \
	plugins/jobcomp/collector/listener.c \
	plugins/jobcomp/collector/log.c \
	plugins/jobcomp/collector/main.c \
	plugins/jobcomp/collector/request.c \
	plugins/jobcomp/collector/service.c \
	plugins/jobcomp/collector/writer.c
jobeff_collector_LDADD = libstore.la libcommon.la

# All but main, for the tests.
libquery_la_SOURCES = \
	query/backlog.c query/backlog.h \
	query/check/check.c query/check/check.h \
	query/check/link.c \
	query/check/plugins.c \
	query/check/slurm.c \
	query/check/store.c \
	query/columns.c query/columns.h \
	query/csv.c query/csv.h \
	query/dates.c query/dates.h \
	query/filters.c query/filters.h \
	query/found.c query/found.h \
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
	query/leave.c query/leave.h \
	query/options.c query/options.h \
	query/options_settle.c \
	query/page/charts.c query/page/charts.h \
	query/page/charts_all.c \
	query/page/charts_node.c \
	query/page/page.c query/page/page.h \
	query/page/run.c \
	query/page/table.c \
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
nodist_libquery_la_SOURCES = query/page/assets.c
libquery_la_LIBADD = $(JANSSON_LIBS) $(SMARTCOLS_LIBS)

embedded = $(srcdir)/query/page/page.css $(srcdir)/query/page/charts.js $(DYGRAPHS_JS) $(DYGRAPHS_LICENCE)
CLEANFILES += query/page/assets.c

query/page/assets.c: $(srcdir)/query/page/embed $(embedded)
	$(AM_V_GEN)$(MKDIR_P) query/page && $(srcdir)/query/page/embed $(embedded) >$@.new && mv $@.new $@

# So that the tarball builds where dygraphs is not installed.
dist-hook:
	$(MKDIR_P) '$(distdir)/third-party/dygraphs/dist'
	cp '$(DYGRAPHS_JS)' '$(distdir)/third-party/dygraphs/dist/dygraph.min.js'
	cp '$(DYGRAPHS_LICENCE)' '$(distdir)/third-party/dygraphs/LICENSE.txt'

bin_PROGRAMS = jobeff-query
jobeff_query_SOURCES = query/main.c
jobeff_query_LDADD = libquery.la libstore.la libcommon.la

dist_bin_SCRIPTS = etc/jobeff-mail
dist_pkglibexec_SCRIPTS = etc/package-hook
dist_man_MANS = man/jobeff-query.1 man/jobeff.yaml.5 man/jobcomp_jobeff.8 man/spank_jobeff.8

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/jobeff-query

ondemanddir = $(pkgdatadir)/ondemand
dist_ondemand_DATA = etc/ondemand/manifest.yml etc/ondemand/passenger_wsgi.py
dist_pkgdata_DATA = etc/grafana.json

store_dir = $(DESTDIR)$(localstatedir)/lib/jobeff

install-data-hook:
	cd '$(DESTDIR)$(slurmplugindir)' && rm -f $(slurmplugin_LTLIBRARIES)
if HAVE_SLURM_SOURCE
	test -d '$(store_dir)' || { $(MKDIR_P) '$(store_dir)' && chmod 700 '$(store_dir)' && \
	  { chown '$(SLURM_USER)' '$(store_dir)' || echo 'Give $(store_dir) to SlurmUser.'; }; }
endif

uninstall-hook:
	cd '$(DESTDIR)$(slurmplugindir)' && rm -f $(slurmplugin_LTLIBRARIES:.la=.so)

nobase_dist_doc_DATA = README.md CHANGELOG.md docs/advice.md docs/architecture.md docs/data.md \
	docs/faults.md docs/figures.md docs/install.md docs/page.png docs/performance.md \
	docs/portals.md docs/testing.md docs/usage.md etc/jobeff.yaml etc/plugstack.conf

EXTRA_DIST = autogen.sh common/model/messages.proto query/page/embed query/page/page.css \
	query/page/charts.js debian jobeff.spec

AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm-plugindir='$${libdir}/slurm' --enable-werror
if HAVE_SLURM_SOURCE
AM_DISTCHECK_CONFIGURE_FLAGS += --with-slurm-source='$(SLURM_SOURCE)'
endif

include tests/Makefile.inc
