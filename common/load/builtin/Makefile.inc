KERNEL_CODE = common/load/builtin/kernels.c common/load/builtin/kernels.h
KERNEL_PTX = common/load/builtin/kernels-sm_52.ptx common/load/builtin/kernels-sm_80.ptx

nodist_libcommon_a_SOURCES += common/load/builtin/embedded.c
EXTRA_DIST += common/load/builtin/kernels.c common/load/builtin/compile-ptx $(KERNEL_PTX)
CLEANFILES += common/load/builtin/embedded.c

common/load/builtin/embedded.c: conf/embed $(KERNEL_CODE) $(KERNEL_PTX)
	$(AM_V_GEN)$(MKDIR_P) common/load/builtin && \
	(cd $(srcdir) && $(SHELL) conf/embed $(KERNEL_CODE) $(KERNEL_PTX)) >$@.new && mv $@.new $@

# The PTX is committed, so that only whoever changes the kernels needs clang.
.PHONY: ptx
ptx:
	$(srcdir)/common/load/builtin/compile-ptx $(srcdir)/common/load/builtin
