# The slow ones first, so that a parallel run ends sooner; but those that compute much, apart.
SLURM_BEHAVIOUR_TESTS = \
	tests/slurm/races.bats \
	tests/slurm/prolog.bats \
	tests/slurm/refusal.bats \
	tests/slurm/response.bats \
	tests/slurm/hit.bats \
	tests/slurm/boot.bats \
	tests/slurm/schedule.bats \
	tests/slurm/devices.bats \
	tests/slurm/reboot.bats \
	tests/slurm/leftovers.bats \
	tests/slurm/fleet.bats \
	tests/slurm/blame.bats \
	tests/slurm/site.bats \
	tests/slurm/offences.bats \
	tests/slurm/health.bats \
	tests/slurm/notices.bats \
	tests/slurm/limit.bats \
	tests/slurm/fleet_status.bats \
	tests/slurm/job.bats \
	tests/slurm/history.bats \
	tests/slurm/probe.bats \
	tests/slurm/doctor.bats \
	tests/slurm/trouble.bats \
	tests/slurm/status.bats \
	tests/slurm/gres_order.bats \
	tests/slurm/moves.bats \
	tests/slurm/option.bats \
	tests/slurm/acceptance.bats \
	tests/slurm/planned.bats \
	tests/slurm/lost_state.bats \
	tests/slurm/wedge.bats \
	tests/slurm/registration.bats \
	tests/slurm/mig.bats \
	tests/slurm/kinds.bats \
	tests/slurm/federation.bats \
	tests/slurm/lbnl_nhc.bats \
	tests/slurm/expedite.bats
# Between them these reach the code that only a Slurm does, and so CI runs them under sanitizers.
SLURM_SANITIZED_TESTS = tests/slurm/schedule.bats tests/slurm/fleet.bats tests/slurm/refusal.bats \
	tests/slurm/reboot.bats tests/slurm/blame.bats tests/slurm/job.bats tests/slurm/health.bats \
	tests/slurm/doctor.bats tests/slurm/gres_order.bats tests/slurm/moves.bats \
	tests/slurm/status.bats tests/slurm/wedge.bats tests/slurm/hit.bats tests/slurm/response.bats
# These ask nothing of Slurm that the others do not, so CI leaves them out on its second release.
SLURM_ONCE_TESTS = tests/slurm/offences.bats tests/slurm/lost_state.bats tests/slurm/trouble.bats \
	tests/slurm/leftovers.bats tests/slurm/kinds.bats tests/slurm/lbnl_nhc.bats
# These wait for the others to end.
SLURM_LAST_TESTS = tests/slurm/eviction.bats tests/slurm/load.bats
# The demo would show nothing more on a second Slurm.
SLURM_TESTS = $(SLURM_BEHAVIOUR_TESTS) tests/slurm/demo.bats

# The same tests on the Slurm of a Debian suite: trixie has 24.11. SLURM_ROOTS holds a folder for
# each suite, and may be shared between builds.
SLURM_SUITE = trixie
SLURM_ROOTS = $(abs_top_builddir)/slurm-suites/roots
SLURM_FILES = $(SLURM_BEHAVIOUR_TESTS) $(SLURM_LAST_TESTS)
SLURM_AT_ONCE = 8
suite_root = $(SLURM_ROOTS)/$(SLURM_SUITE)
suite_build = $(abs_top_builddir)/slurm-suites/$(SLURM_SUITE)
suite_environment = $(AM_TESTS_ENVIRONMENT) \
	export SUITE_ROOT='$(suite_root)' PLUGIN='$(suite_build)/spank_gpu_nhc.so';

EXTRA_DIST += build-aux/debian-archive.sh tests/slurm/fetch-root tests/slurm/with-root

# Only the plugin depends on Slurm's release. It gets the suite's Slurm headers, and no others.
.PHONY: suite-plugin check-slurm
suite-plugin: all tests/sim/nvml.so tests/sim/hold
	$(AM_V_at)$(srcdir)/tests/slurm/fetch-root '$(SLURM_SUITE)' '$(suite_root)'
	$(AM_V_at)$(MKDIR_P) '$(suite_build)' && ln -sfn '$(suite_root)/usr/include/slurm' '$(suite_build)/slurm'
	$(AM_V_GEN)sources=; for file in $(plugin_sources); do \
		case $$file in *.c) sources="$$sources $(srcdir)/$$file" ;; esac; done; \
	$(CC) $(DEFS) -isystem '$(suite_build)' $(AM_CPPFLAGS) $(CPPFLAGS) $(plugin_cflags) $(CFLAGS) \
		$(plugin_ldflags) $(LDFLAGS) -o '$(suite_build)/new.so' $$sources && \
	mv '$(suite_build)/new.so' '$(suite_build)/spank_gpu_nhc.so'

check-slurm: suite-plugin
	@$(suite_environment) cd $(srcdir) && tests/slurm/with-root "$$SUITE_ROOT" \
		sh -c 'echo "# $$(slurmd -V)" && exec "$$@"' sh tests/lib/run-tests $(SLURM_AT_ONCE) $(SLURM_FILES)

.PHONY: clean-suites
distclean-local: clean-suites
clean-suites:
	rm -rf slurm-suites
