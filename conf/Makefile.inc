TABLES = conf/catalog.json conf/counters.json conf/kernel-rules.json conf/platforms.json

# For reference only: the tables are compiled in, and installing never touches a site's config.
dist_pkgdata_DATA = $(TABLES) conf/gpu-nhc.conf.example
pkgdata_DATA = conf/slurm.conf.example conf/plugstack.conf.example
EXTRA_DIST += conf/embed conf/slurm.conf.in conf/plugstack.conf.in
CLEANFILES += conf/builtin.c $(pkgdata_DATA)

conf/builtin.c: conf/embed $(TABLES)
	$(AM_V_GEN)$(MKDIR_P) conf && \
	(cd $(srcdir) && $(SHELL) conf/embed $(TABLES)) >$@.new && mv $@.new $@

FILL_IN_PATHS = $(MKDIR_P) conf && sed -e 's|[@]bindir@|$(bindir)|' -e 's|[@]spankdir@|$(spankdir)|'

conf/slurm.conf.example: conf/slurm.conf.in Makefile
	$(AM_V_GEN)$(FILL_IN_PATHS) $(srcdir)/conf/slurm.conf.in >$@

conf/plugstack.conf.example: conf/plugstack.conf.in Makefile
	$(AM_V_GEN)$(FILL_IN_PATHS) $(srcdir)/conf/plugstack.conf.in >$@

install-data-local:
	$(MKDIR_P) $(DESTDIR)$(sysconfdir)/gpu-nhc
