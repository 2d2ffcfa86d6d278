ACLOCAL_AMFLAGS = -I m4

# Slurm's daemons export some 1,600 unprefixed names, so all of jobeff's are hidden.
AM_CFLAGS = -std=c11 -pthread -fPIC -fvisibility=hidden -ffunction-sections \
	-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wno-format-truncation \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h \
	-DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	-DBINDIR='"$(bindir)"' -DLIBEXECDIR='"$(pkglibexecdir)"' -DSLURM_CONFDIR='"$(slurmconfdir)"' \
	-DSLURM_PLUGINDIR='"$(slurmplugindir)"' \
	$(SLURM_CPPFLAGS) $(PROTOBUF_CFLAGS) $(YAML_CFLAGS) $(MUNGE_CFLAGS) $(SODIUM_CFLAGS) $(SQLITE_CFLAGS) \
	$(ZSTD_CFLAGS) $(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS) $(CMOCKA_CFLAGS)
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed

# nodelete: a thread that is stuck in a system call may outlive Slurm's dlclose.
plugin_ldflags = $(AM_LDFLAGS) -shared -Wl,-z,nodelete

# Each folder is a library that may call only those after it in its list. A program takes from
# them, and from the system's, only what it uses.
noinst_LIBRARIES = libutil.a libconfig.a libmetrics.a libwire.a libsummary.a libadvice.a libtext.a \
	libstore.a libledger.a libsources.a libprograms.a libgpus.a libagent.a
up_to_wire = libwire.a libmetrics.a libconfig.a libutil.a
up_to_summary = libsummary.a $(up_to_wire)
up_to_text = libtext.a libadvice.a $(up_to_summary)
up_to_store = libstore.a libadvice.a $(up_to_summary)
up_to_agent = libagent.a libgpus.a libprograms.a libsources.a libledger.a $(up_to_wire)
system_libs = $(JANSSON_LIBS) $(SMARTCOLS_LIBS) $(SQLITE_LIBS) $(ZSTD_LIBS) $(MUNGE_LIBS) $(SODIUM_LIBS) $(PROTOBUF_LIBS) \
	$(YAML_LIBS) -ldl -lm

# Links the whole of each library against those below it alone.
check-layers: $(noinst_LIBRARIES)
	for list in '$(up_to_query)' '$(up_to_store)' '$(up_to_agent)'; do \
	  set -- $$list; \
	  while test $$# != 0; do \
	    library=$$1 && shift && \
	    $(CC) $(CFLAGS) -pthread -shared -o layer.so -Wl,--no-undefined,--whole-archive $$library \
	      -Wl,--no-whole-archive "$$@" $(system_libs) || exit; \
	  done; \
	done
.PHONY: check-layers

bin_PROGRAMS =
slurmplugin_PROGRAMS =
pkglibexec_PROGRAMS =
CLEANFILES = layer.so
EXTRA_DIST = autogen.sh debian jobeff.spec

include common/Makefile.inc
include common/store/Makefile.inc
include plugins/spank/Makefile.inc
include plugins/jobcomp/Makefile.inc
include query/Makefile.inc
include notify/Makefile.inc

dist_bin_SCRIPTS = etc/jobeff-mail
dist_pkglibexec_SCRIPTS = etc/package-hook
dist_man_MANS = man/jobeff-gpu-check.1 man/jobeff-notify.1 man/jobeff-query.1 man/jobeff.yaml.5 man/jobcomp_jobeff.8 man/spank_jobeff.8

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/jobeff-query

ondemanddir = $(pkgdatadir)/ondemand
dist_ondemand_DATA = etc/ondemand/manifest.yml etc/ondemand/passenger_wsgi.py \
	etc/ondemand/jobeff_frame.py etc/ondemand/jobeff_query.py etc/ondemand/jobeff_views.py \
	etc/ondemand/app.css etc/ondemand/app.js etc/ondemand/page.css
ondemandbindir = $(ondemanddir)/bin
dist_ondemandbin_SCRIPTS = etc/ondemand/bin/python
dist_pkgdata_DATA = etc/grafana.json

store_dir = $(DESTDIR)$(localstatedir)/lib/jobeff

install-exec-hook:
	ln -sf jobeff-query '$(DESTDIR)$(bindir)/jobeff'

uninstall-hook:
	rm -f '$(DESTDIR)$(bindir)/jobeff' '$(DESTDIR)$(completiondir)/jobeff' '$(DESTDIR)$(mandir)/man1/jobeff.1'

install-data-hook:
	ln -sf jobeff-query '$(DESTDIR)$(completiondir)/jobeff'
	ln -sf jobeff-query.1 '$(DESTDIR)$(mandir)/man1/jobeff.1'
	test -d '$(store_dir)' || { $(MKDIR_P) '$(store_dir)' && chmod 700 '$(store_dir)' && \
	  { chown '$(SLURM_USER)' '$(store_dir)' || echo 'Give $(store_dir) to SlurmUser.'; }; }

nobase_dist_doc_DATA = README.md CHANGELOG.md docs/advice.md docs/architecture.md docs/data.md \
	docs/faults.md docs/figures.md docs/gpus.md docs/install.md docs/next-job.md docs/page.png \
	docs/performance.md docs/portals.md docs/programs.md docs/staff.md docs/testing.md docs/usage.md \
	etc/jobeff.yaml etc/plugstack.conf

AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm-plugindir='$${libdir}/slurm' --enable-werror

include tests/Makefile.inc
