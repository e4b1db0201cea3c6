noinst_PROGRAMS = kit/gpu-kit
kit_gpu_kit_SOURCES = \
	kit/burn.c \
	kit/collectives.c \
	kit/compare.c \
	kit/gpu_test.c \
	kit/kill.c \
	kit/kit.h \
	kit/loads.c \
	kit/loads.h \
	kit/main.c \
	kit/options.c \
	kit/options.h \
	kit/pairs.c \
	kit/pairs.h \
	kit/program.c \
	kit/smi.c \
	kit/smi.h \
	kit/timing.c \
	kit/torch.c
kit_gpu_kit_LDADD = libcommon.a $(CORE_LIBS) $(CLI_LIBS)

EXTRA_DIST += kit/pack kit/run kit/torch_rates.py tests/kit/nvidia-smi
CLEANFILES += gpu-kit.tar.gz

.PHONY: gpu-kit
gpu-kit: all
	$(AM_V_GEN)$(srcdir)/kit/pack gpu-kit.tar.gz gpu-nhc gpu-nhc-job kit/gpu-kit
	@echo 'Copy $(abs_top_builddir)/gpu-kit.tar.gz; there: tar -xzf gpu-kit.tar.gz && gpu-kit/run'
