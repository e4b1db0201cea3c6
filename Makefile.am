AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/common -I$(top_builddir) $(CORE_CFLAGS) $(CLI_CFLAGS)
COMMON_CFLAGS = -std=c11 $(WARNING_FLAGS) $(HARDENING_FLAGS)
AM_CFLAGS = $(COMMON_CFLAGS) -fPIE $(SANITIZER_FLAGS)
AM_LDFLAGS = $(LINKER_FLAGS) -pie -Wl,-z,now
ARFLAGS = cr
AM_DISTCHECK_CONFIGURE_FLAGS = --enable-werror

BUILT_SOURCES = install_paths.h
CLEANFILES = install_paths.h
EXTRA_DIST = LICENSE quickstart build-aux/dependencies.sh .clang-format .clang-tidy

# Made here and not by configure, so that `make prefix=...` reaches it. It is replaced only when
# it changes, to spare a rebuild.
install_paths.h: FORCE
	@printf '#define %s "%s"\n' \
		SYSCONF_DIR '$(sysconfdir)' \
		LOCALSTATE_DIR '$(localstatedir)' \
		BIN_DIR '$(bindir)' \
		SPANK_DIR '$(spankdir)' \
		LIBEXEC_DIR '$(pkglibexecdir)' \
		SLURM_BIN_DIR '$(SLURM_BIN_DIR)' \
		SLURM_CONF_DIR '$(SLURM_CONF_DIR)' >$@.$$$$ && \
	if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

.PHONY: FORCE
FORCE:

include common/Makefile.inc
include common/load/builtin/Makefile.inc
include conf/Makefile.inc
include docs/Makefile.inc
include kit/Makefile.inc
include nhc/Makefile.inc
include packaging/Makefile.inc
include spank/Makefile.inc
include tests/Makefile.inc
