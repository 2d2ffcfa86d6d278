# Included by the top Makefile.am.

if HAVE_CMOCKA
check_PROGRAMS = \
	tests/unit/advice_test \
	tests/unit/cgroup_test \
	tests/unit/details_test \
	tests/unit/formats_test \
	tests/unit/ledger_file_test \
	tests/unit/ledger_test \
	tests/unit/memory_test \
	tests/unit/node_list_test \
	tests/unit/offer_test \
	tests/unit/output_test \
	tests/unit/proc_test \
	tests/unit/property_test \
	tests/unit/runs_test \
	tests/unit/settings_test \
	tests/unit/sound_test \
	tests/unit/spool_test \
	tests/unit/store_test \
	tests/unit/summary_test \
	tests/unit/text_test \
	tests/unit/views_test \
	tests/unit/words_test

check_LTLIBRARIES = tests/unit/libsupport.la
TESTS = $(check_PROGRAMS)
else
check-local:
	@echo 'The unit tests need cmocka: install it, and run configure again.' >&2; false
endif

tests_unit_libsupport_la_SOURCES = tests/unit/support.c tests/unit/support.h \
	tests/unit/random_job.c tests/unit/random_job.h tests/unit/scene.c tests/unit/scene.h
tests_unit_formats_test_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_DIR='"$(abs_srcdir)"'
LDADD = tests/unit/libsupport.la libquery.la libnode.la libstore.la libcommon.la $(CMOCKA_LIBS)

EXTRA_DIST += demo tests/run tests/cluster/cluster tests/cluster/compile tests/cluster/guest \
	tests/cluster/common.sh tests/cluster/image.sh $(srcdir)/tests/cluster/*.bash \
	tests/cluster/memory-trials tests/cluster/sanitizer_options.c tests/fuzz/run tests/formats tests/nvml_check.c \
	$(srcdir)/tests/cluster/*.bats

# What the test cluster needs beside jobeff itself.
test-tools: $(EXTRA_PROGRAMS) $(EXTRA_LTLIBRARIES)
.PHONY: test-tools
CLEANFILES += $(EXTRA_PROGRAMS) $(EXTRA_LTLIBRARIES)

EXTRA_PROGRAMS = tests/cluster/work tests/cluster/adopt tests/cluster/probe
tests_cluster_probe_LDADD = libcommon.la
tests_cluster_adopt_LDADD = -lslurm
tests_cluster_work_LDADD =

# The jobcomp plugin as it would be if it had been built for the next patch release.
EXTRA_LTLIBRARIES = tests/cluster/jobcomp_other_patch.la
tests_cluster_jobcomp_other_patch_la_SOURCES = $(jobcomp_jobeff_la_SOURCES)
tests_cluster_jobcomp_other_patch_la_CPPFLAGS = $(jobcomp_jobeff_la_CPPFLAGS) -DPATCH_OFFSET=1
tests_cluster_jobcomp_other_patch_la_LIBADD = $(jobcomp_jobeff_la_LIBADD)
tests_cluster_jobcomp_other_patch_la_LDFLAGS = $(plugin_ldflags) -rpath $(slurmplugindir)

# Stands in for NVIDIA's library, and so for the GPUs that the test cluster lacks.
EXTRA_LTLIBRARIES += tests/cluster/fake_nvml.la
tests_cluster_fake_nvml_la_LDFLAGS = $(plugin_ldflags) -rpath $(libdir)

EXTRA_LTLIBRARIES += tests/cluster/skew_clock.la
tests_cluster_skew_clock_la_LDFLAGS = $(plugin_ldflags) -rpath $(libdir)

# Only tests/fuzz/run makes a fuzzer of this. The flags give it objects of its own, so that it can
# take a few files from the plugin and from jobeff-query.
if HAVE_CMOCKA
EXTRA_PROGRAMS += tests/fuzz/fuzz
endif
tests_fuzz_fuzz_SOURCES = tests/fuzz/files.c tests/fuzz/fuzz.h tests/fuzz/main.c \
	tests/fuzz/messages.c tests/fuzz/texts.c \
	plugins/spank/claim.c query/dates.c query/job_ids.c query/leave.c
tests_fuzz_fuzz_CPPFLAGS = $(AM_CPPFLAGS)
tests_fuzz_fuzz_LDFLAGS = $(AM_LDFLAGS) $(FUZZER_LDFLAGS)
tests_fuzz_fuzz_LDADD = tests/unit/libsupport.la libnode.la libstore.la libcommon.la $(CMOCKA_LIBS)

# The benchmarks' programs. The test of the page takes its large job from "fill".
EXTRA_PROGRAMS += tests/bench/fill
simulation = tests/bench/simulation.c tests/bench/simulation.h
tests_bench_fill_SOURCES = tests/bench/fill.c $(simulation)
tests_bench_fill_LDADD = libquery.la libstore.la libcommon.la
EXTRA_PROGRAMS += tests/bench/load tests/bench/age tests/bench/reads
tests_bench_load_SOURCES = tests/bench/load.c $(simulation)
tests_bench_load_LDADD = libquery.la libstore.la libcommon.la
tests_bench_age_SOURCES = tests/bench/age.c $(simulation)
tests_bench_age_LDADD = libquery.la libnode.la libcommon.la
tests_bench_reads_LDADD = libnode.la libcommon.la

EXTRA_LTLIBRARIES += tests/bench/spank_stopwatch.la tests/bench/jobcomp_stopwatch.la
tests_bench_spank_stopwatch_la_SOURCES = tests/bench/spank_stopwatch.c tests/bench/stopwatch.h
tests_bench_spank_stopwatch_la_LDFLAGS = $(plugin_ldflags) -rpath $(slurmplugindir)
tests_bench_jobcomp_stopwatch_la_LDFLAGS = $(plugin_ldflags) -rpath $(slurmplugindir)

EXTRA_DIST += tests/bench/run $(srcdir)/tests/bench/*.py tests/cluster/browse tests/cluster/package

bench:
	$(srcdir)/tests/bench/run
.PHONY: bench
