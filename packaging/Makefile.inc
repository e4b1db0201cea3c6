EXTRA_DIST += packaging/build packaging/debian packaging/gpu-nhc.spec.in

.PHONY: deb rpm
deb rpm: dist
	CC='$(CC) $(SLURM_CPPFLAGS)' $(srcdir)/packaging/build $@ $(distdir).tar.gz '$(SLURM_PREFIX)' packages
