# Included by the top Makefile.am.

notifydir = $(pkgdatadir)/notify
dist_notify_DATA = \
	notify/commands.py \
	notify/digests.py \
	notify/job_notices.py \
	notify/letters.py \
	notify/main.py \
	notify/memory.py \
	notify/post.py \
	notify/problems.py \
	notify/reader.py \
	notify/rules.yaml \
	notify/run.py \
	notify/settings.py \
	notify/words.py

bin_SCRIPTS = jobeff-notify
EXTRA_DIST += notify/launcher.in
CLEANFILES += jobeff-notify

jobeff-notify: $(srcdir)/notify/launcher.in Makefile
	$(AM_V_GEN)sed 's|@notifydir[@]|$(notifydir)|; s|@bindir[@]|$(bindir)|; s|@sysconfdir[@]|$(sysconfdir)|' \
	  $(srcdir)/notify/launcher.in >$@ && chmod +x $@
