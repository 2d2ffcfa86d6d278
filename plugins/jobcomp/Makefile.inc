# Included by the top Makefile.am.

if HAVE_SLURM_SOURCE
slurmplugin_PROGRAMS += jobcomp_jobeff.so
pkglibexec_PROGRAMS += jobeff-collector
endif

jobcomp_jobeff_so_SOURCES = \
	plugins/jobcomp/chain.c plugins/jobcomp/chain.h \
	plugins/jobcomp/hooks.c \
	plugins/jobcomp/record.c plugins/jobcomp/record.h \
	plugins/jobcomp/release.c plugins/jobcomp/release.h
# Slurm's private headers want a config.h; ours will do.
jobcomp_jobeff_so_CPPFLAGS = $(AM_CPPFLAGS) -idirafter $(SLURM_SOURCE)
jobcomp_jobeff_so_LDADD = $(up_to_wire) $(system_libs)
jobcomp_jobeff_so_LDFLAGS = $(plugin_ldflags)

jobeff_collector_SOURCES = \
	plugins/jobcomp/collector/collector.h \
	plugins/jobcomp/collector/inbox.c \
	plugins/jobcomp/collector/listener.c \
	plugins/jobcomp/collector/main.c \
	plugins/jobcomp/collector/query_slots.c \
	plugins/jobcomp/collector/request.c \
	plugins/jobcomp/collector/service.c \
	plugins/jobcomp/collector/writer.c
jobeff_collector_LDADD = libstore.a $(up_to_summary) $(system_libs)
