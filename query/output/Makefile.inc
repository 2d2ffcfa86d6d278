# Included by query/Makefile.inc.

libquery_output_a_SOURCES = \
	query/output/backlog.c query/output/backlog.h \
	query/output/csv.c query/output/csv.h \
	query/output/html.c query/output/html.h \
	query/output/html_charts.c \
	query/output/html_list.c \
	query/output/html_table.c \
	query/output/html_trend.c \
	query/output/json.c query/output/json.h \
	query/output/ops.h \
	query/output/output.c query/output/output.h \
	query/output/page_list.h \
	query/output/table.c query/output/table.h \
	query/output/terminal.c query/output/terminal.h \
	query/output/text.c \
	query/output/text_plot.c
nodist_libquery_output_a_SOURCES = query/output/assets.c

own_assets = query/output/page.css query/output/page.js query/output/charts.js query/output/list.js
EXTRA_DIST += query/output/embed $(own_assets)
CLEANFILES += query/output/assets.c

query/output/assets.c: query/output/embed $(own_assets) $(DYGRAPHS_JS) $(JQUERY_JS) $(DATATABLES_JS)
	$(AM_V_GEN)$(MKDIR_P) query/output && $(srcdir)/query/output/embed \
	  page_css=$(srcdir)/query/output/page.css page_js=$(srcdir)/query/output/page.js \
	  charts_js=$(srcdir)/query/output/charts.js list_js=$(srcdir)/query/output/list.js \
	  dygraphs_js='$(DYGRAPHS_JS)' dygraphs_licence='$(DYGRAPHS_LICENCE)' \
	  jquery_js='$(JQUERY_JS)' jquery_licence='$(JQUERY_LICENCE)' \
	  datatables_js='$(DATATABLES_JS)' datatables_licence='$(DATATABLES_LICENCE)' >$@.new && mv $@.new $@

# So that the tarball builds where these are not installed. They are laid out as in npm's packages.
dist-hook:
	$(MKDIR_P) '$(distdir)/third-party' && cd '$(distdir)/third-party' && $(MKDIR_P) dygraphs/dist jquery/dist datatables/js
	cp '$(DYGRAPHS_JS)' '$(distdir)/third-party/dygraphs/dist/dygraph.min.js'
	cp '$(DYGRAPHS_LICENCE)' '$(distdir)/third-party/dygraphs/LICENSE.txt'
	cp '$(JQUERY_JS)' '$(distdir)/third-party/jquery/dist/jquery.min.js'
	cp '$(JQUERY_LICENCE)' '$(distdir)/third-party/jquery/LICENSE.txt'
	cp '$(DATATABLES_JS)' '$(distdir)/third-party/datatables/js/jquery.dataTables.min.js'
	cp '$(DATATABLES_LICENCE)' '$(distdir)/third-party/datatables/License.txt'
