#!/usr/bin/env bats
# Beside LBNL NHC. NHC= names a checkout of it.
load ../lib/slurm

# with_nhc NODE CHECK: bin/nhc runs that one check for that node.
with_nhc() {
	[[ -x ${NHC:-}/nhc ]] || skip 'set NHC to a checkout of LBNL NHC'
	install -m 755 "$NHC/nhc" . && mkdir scripts && cp "$NHC"/scripts/*.nhc scripts
	install -D -m 755 -t helpers "$NHC"/helpers/*
	sed "s|@bindir@|$CLUSTER/bin|" "$SRCDIR/conf/gpu-nhc.nhc.in" >scripts/gpu-nhc.nhc
	echo "* || $2" >nhc.conf
	script nhc "export SLURM_SINFO=$(command -v sinfo) SLURM_SCONTROL=$(command -v scontrol)" \
		"exec $PWD/nhc -c $PWD/nhc.conf \"\$@\" INCDIR=$PWD/scripts HELPERDIR=$PWD/helpers HOSTNAME=$1 NHC_RM=slurm"
}

@test "NHC as a site check: we drain for its verdict, and return the node" {
	with_nhc n1 "check_file_test -f $PWD/mounted"
	write_config "$(with_system_tools)" "site.script.nhc = $CLUSTER/bin/nhc -l - MARK_OFFLINE=0"
	health_twice n1
	drained n1 'gpu-nhc: nhc check_file_test'
	touch mounted && health_twice n1
	in_service n1
}

@test "gpu-nhc check as a line of nhc.conf: NHC drains for a fault, and not for an unknown" {
	with_nhc n1 "check_gpu_nhc check -c $CLUSTER/gpu-nhc.conf --node n1"
	simnode inject n1 gpu-crash 3
	run -0 "$CLUSTER/bin/nhc" -l -
	simnode inject n1 ecc 2
	run -1 "$CLUSTER/bin/nhc" -l -
	drained n1 'NHC: gpu-nhc gpu.ecc'
	simnode repair n1 ecc 2
	run -0 "$CLUSTER/bin/nhc" -l -
	in_service n1
}

@test "as enforce --observe, it still gives NHC a verdict when the config has gone bad" {
	eval "$(sed "s|@bindir@|$CLUSTER/bin|" "$SRCDIR/conf/gpu-nhc.nhc.in")"
	# shellcheck disable=SC2317 # called by the check
	die() { echo "$2"; }
	run -0 check_gpu_nhc enforce --observe -c "$CLUSTER/gpu-nhc.conf" --node n1
	write_config 'gpu.cuont = 8'
	simnode inject n1 ecc 2
	run -1 check_gpu_nhc enforce --observe -c "$CLUSTER/gpu-nhc.conf" --node n1
	contains "$output" 'gpu-nhc gpu.ecc'
	in_service n1
}

@test "a site moves from NHC: its drain is adopted, and the imported line drains and resumes the node" {
	with_nhc n1 'check_hw_cpuinfo "" "" 60000'
	run -1 "$CLUSTER/bin/nhc" -l -
	drained n1 'NHC: check_hw_cpuinfo'
	write_config 'drain.adopt_nhc = yes' "$("$BUILDDIR/gpu-nhc" import-nhc nhc.conf)"
	health_twice n1
	drained n1 'gpu-nhc: cpu count is 4, expected 60000'
	write_config "$("$BUILDDIR/gpu-nhc" import-nhc - <<<'n* || check_hw_cpuinfo 1 2 4')"
	health_twice n1
	in_service n1
}

@test "a quote in a finding does not reach NHC's eval" {
	script gpu-nhc-quoting "printf 'n1: fail\n  fail  site.script  it'\\''s gone\n\n'; exit 1"
	eval "$(sed "s|@bindir@/gpu-nhc|$CLUSTER/bin/gpu-nhc-quoting|" "$SRCDIR/conf/gpu-nhc.nhc.in")"
	# shellcheck disable=SC2317 # called by the check
	die() { echo "$2"; }
	run -1 check_gpu_nhc check
	same "$output" 'gpu-nhc site.script  its gone'
}

@test "NHC's drains are left alone, unless they are adopted: then they are reworded or lifted" {
	scontrol update nodename='n[1-2]' state=drain reason='NHC: check_nvsmi_healthmon: failed'
	scontrol update nodename=n3 state=drain reason='NHC says so, and so do I'
	simnode inject n2 ecc 0
	for node in n1 n2; do health_twice "$node" && drained "$node" NHC:; done
	write_config 'drain.adopt_nhc = yes'
	for node in n1 n2 n3; do health_twice "$node"; done
	in_service n1
	drained n2 'gpu-nhc: gpu0 ECC error'
	drained n3 'NHC says so'
}
