#!/usr/bin/env bats
# gpu-nhc config check and config show, which need no node.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets stderr; each test is a subshell
load ../lib/report

setup() { cd "$BATS_TEST_TMPDIR" && mkdir conf.d; }

config() { run --separate-stderr "$BUILDDIR/gpu-nhc" config "$@"; }
lines_to() { printf '%s\n' "${@:2}" >"$1"; }
table() { echo "{\"schema\": 1, \"entries\": [$2]}" >"$1"; }
own_counter() { table "$1" '{"name": "my_drops", "check": "ib.errors", "text": "drops", "fail": 5}'; }

# places errors|warnings
places() { report "[.$1[] | [.file, .line // empty] | join(\":\")] | join(\" \")"; }
settings() { report '.settings[] | "\(.key)=\(.value) \(.file):\(.line)"'; }

@test "a valid config passes, as saved on any system, and the files that were read are named" {
	printf '\xef\xbb\xbfgpu.count\t= 8\r\n[nodes gpu[01-64]]\r\ncheck.ib.* = warn\r\ncounter.symbol_error.fail = 9' >gpu-nhc.conf
	lines_to conf.d/a.conf 'state_dir = /nowhere/%n' 'sysroot = /nowhere' 'site.script.a = /nowhere/a'
	lines_to conf.d/a.conf.bak 'rubbish'
	config check gpu-nhc.conf
	same "$status $stderr$output" $'0 gpu-nhc.conf: no errors\nconf.d/a.conf: no errors'
	config check -c gpu-nhc.conf --json
	same "$(report -c '[.status, .files, .errors]')" '["ok",["gpu-nhc.conf","conf.d/a.conf"],[]]'
}

@test "every error is reported in order, in every section and file, also below a bad heading" {
	lines_to gpu-nhc.conf 'check.gpu.xdi = off' 'gpu.cuont = 8' 'gpu.count = 8' '[nodes n[3-1]]' \
		'gpu.count = 4' 'mode = dry' '[nodes far]' 'counter.symbol_eror.fail = 1' \
		'site.script.a = /bin/a %%s' 'gpu.count = 1' 'gpu.count = 2'
	mkdir conf.d/a.conf
	lines_to conf.d/b.conf '# fine' 'no sign'
	config check gpu-nhc.conf --json
	same "$status $(places errors)" "2 $(echo gpu-nhc.conf:{1,2,4,6,8,9,11}) conf.d/a.conf conf.d/b.conf:2"
	config check gpu-nhc.conf
	refused "gpu-nhc.conf:1: no check matches 'gpu.xdi'; did you mean 'gpu.xid'?"
	contains "$stderr" "gpu-nhc.conf:8: no counter is named 'symbol_eror'"
	contains "$stderr" 'gpu-nhc.conf:9: site.script.a: expected at most'
	contains "$stderr" 'the config has 9 errors'
}

@test "a missing file, UTF-16 and bad usage are refused" {
	config check missing.conf
	refused 'missing.conf: No such file'
	printf '\xff\xfem\0\n\0' >wide.conf
	config check wide.conf
	refused 'wide.conf:1: the text is UTF-16'
	config chekc && refused "check or show, not 'chekc'"
	config check wide.conf --node n1 && refused 'takes no --node'
	config check wide.conf -c wide.conf && refused 'either FILE or --config'
	config show wide.conf && refused 'as --config FILE'
}

@test "standard input is checked alone" {
	lines_to conf.d/a.conf 'rubbish'
	config check - <<<'gpu.count = 8'
	same "$status $output" '0 stdin: no errors'
	config check - <<<$'\ngpu.count = x'
	refused 'stdin:2: bad value'
}

@test "each table of another node is loaded, and its error has the line that names it" {
	table catalog.json '{"name": "x", "tier": "some", "forms": []}'
	table platforms.json '{"name": "x"}'
	table rules-b.json '{"name": "x", "pattern": "("}'
	table rules-a.json ''
	table counters.json '{"name": "x", "check": "gpu.lost", "text": "x"}'
	lines_to gpu-nhc.conf '[nodes a,b]' "catalog.file = $PWD/catalog.json" "gpu.platforms = $PWD/platforms.json" \
		"kernel.rules = $PWD/rules-%n.json" "counters.rules = $PWD/counters.json"
	config check gpu-nhc.conf --json
	same "$status $(places errors)" "2 $(echo gpu-nhc.conf:{2,3,4,5})"
	contains "$(report '.errors[2].message')" rules-b.json
}

@test "a counter must be in the table of each node that its line applies to, and the nodes agree" {
	own_counter counters.json
	for hosts in 'n[1-2]:0' 'n[1-3]:2'; do
		lines_to gpu-nhc.conf "state_dir = $PWD/state" '[nodes n[1-2]]' "counters.rules = $PWD/counters.json" \
			"[nodes ${hosts%:*}]" 'counter.my_drops.fail = 1'
		config check gpu-nhc.conf
		same "$status" "${hosts#*:}"
		run "-${hosts#*:}" "$BUILDDIR/gpu-nhc" catalog list -c gpu-nhc.conf --node n3
		run -0 "$BUILDDIR/gpu-nhc" catalog list -c gpu-nhc.conf --node n2
	done
}

@test "a table that this machine lacks is a warning, as is a counter that only it could define" {
	lines_to gpu-nhc.conf 'counters.rules = /nowhere/counters.json' 'counter.my_drops.fail = 1' \
		'counter.symbol_error.fail = 1' 'kernel.rules = /nowhere/%n.json'
	config check gpu-nhc.conf --json
	same "$status $(report .status) $(places warnings)" "0 warn $(echo gpu-nhc.conf:{1,2,4})"
	config check gpu-nhc.conf
	contains "$stderr" 'gpu-nhc.conf:1: warning: not checked, as this machine cannot read /nowhere/counters.json'
	same "${lines[-1]}" '3 warnings'
}

@test "a table's copy beside the config stands in for the installed one" {
	installed=$(sed -n 's/.*SYSCONF_DIR "\(.*\)"/\1/p' "$(find "$BUILDDIR" -name install_paths.h -print -quit)")/gpu-nhc
	own_counter site-counters.json
	lines_to gpu-nhc.conf "counters.rules = $installed/site-counters.json" 'counter.my_drops.fail = 1' 'counter.my_drosp.fail = 1'
	config check gpu-nhc.conf --json
	same "$(places errors),$(places warnings)" 'gpu-nhc.conf:3,'
}

@test "a file of conf.d is checked with what the others define, and without their errors" {
	own_counter counters.json
	lines_to gpu-nhc.conf "counters.rules = $PWD/counters.json" 'rubbish'
	lines_to conf.d/a.conf 'counter.my_drops.fail = 1'
	lines_to conf.d/b.conf 'counter.other.fail = 1'
	config check conf.d/a.conf
	same "$status $output" '0 conf.d/a.conf: no errors'
	cd conf.d
	config check b.conf
	refused "conf.d/b.conf:1: no counter is named 'other'"
	cp a.conf a.cfg
	config check a.cfg
	same "$status" 0
	contains "$stderr" 'a.cfg, as its name does not match *.conf'
}

@test "an empty file, and a deadline without its script, are warnings" {
	lines_to gpu-nhc.conf 'site.script.disk = /bin/true' 'site.deadline.disk = 5s' 'site.deadline.dsik = 5s'
	touch conf.d/empty.conf
	config check gpu-nhc.conf --json
	same "$status $(places warnings)" '0 gpu-nhc.conf:3 conf.d/empty.conf'
}

@test "root may validate a config that others can write, but not use it" {
	needs_root
	own_counter counters.json
	lines_to gpu-nhc.conf "counters.rules = $PWD/counters.json"
	chmod 666 counters.json
	run -2 "$BUILDDIR/gpu-nhc" catalog list -c gpu-nhc.conf --node n1
	contains "$output" 'counters.json as root'
	chmod 666 gpu-nhc.conf
	config check gpu-nhc.conf
	same "$status $stderr" '0 '
	config show -c gpu-nhc.conf
	refused 'refusing gpu-nhc.conf as root'
}

@test "show gives each node the lines that win there, and its output is a config" {
	lines_to gpu-nhc.conf 'gpu.count = 8' 'host.mounts.home = /home rw' 'host.mounts.scratch = /scratch' \
		'ib.rate.mlx5_0:1 = 200' 'check.ib.flaps = warn' 'check.gpu.* = warn' '[nodes other]' 'mode = observe'
	lines_to conf.d/rack.conf '[nodes n[1-2]]' 'GPU.Count = 4 # half' 'host.mounts.scratch = off' \
		'ib.rate.mlx5_0 = 400' 'check.ib.* = off' 'check.gpu.xid = on'
	config show -c gpu-nhc.conf --node n2.site.example --json
	same "$(settings)" 'host.mounts.home=/home rw gpu-nhc.conf:2
check.gpu.*=warn gpu-nhc.conf:6
gpu.count=4 conf.d/rack.conf:2
host.mounts.scratch=off conf.d/rack.conf:3
ib.rate.mlx5_0=400 conf.d/rack.conf:4
check.ib.*=off conf.d/rack.conf:5
check.gpu.xid=on conf.d/rack.conf:6'
	SLURMD_NODENAME=n3 config show -c gpu-nhc.conf --json
	same "$(report -c '[.node, .settings[].line]')" '["n3",1,2,3,4,5,6]'
	config show -c gpu-nhc.conf --node n1
	same "${lines[3]}" 'gpu.count = 4                # conf.d/rack.conf:2'
	config check - <<<"$output"
	same "$status" 0
}

@test "show prints the errors of a config that no node would use" {
	lines_to gpu-nhc.conf 'gpu.count = 8' '[nodes other]' 'check.gpu.xdi = off'
	config show -c gpu-nhc.conf --node n1
	refused 'gpu-nhc.conf:3: no check matches'
}
