#!/usr/bin/env bats
# The deadlines of a site's scripts, and its probes. NHC= names a checkout of LBNL NHC.
# shellcheck disable=SC2016 # for the scripts' shells
load ../lib/node

HERE=$BATS_TEST_TMPDIR

teardown() { rm -f "$HERE/victim"; }

# program NAME LINE...
program() { printf '%s\n' '#!/bin/bash' "PATH=/usr/bin:/bin; cd $HERE" "${@:2}" | install /dev/stdin "$HERE/$1"; }

probe() { nhc probe site --json; }
runs() { wc -l <"$HERE/runs"; }
is_gone() { [[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *') Z '* ]]; }

# The process whose pid is put in the file "victim" survives SIGKILL until that file is removed, as
# a tracer holds it at its exit. The file "traced" says that this is so.
hold_victim() {
	needs_root
	/usr/bin/python3 - "$HERE" <<-'END' &>/dev/null 3>&- &
		import ctypes, os, sys, time
		os.chdir(sys.argv[1])
		PTRACE_SEIZE, PTRACE_O_TRACEEXIT = 0x4206, 0x40
		end = time.time() + 60
		while not (os.path.exists("victim") and os.path.getsize("victim")) and time.time() < end:
		    time.sleep(0.01)
		if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, int(open("victim").read()), None, PTRACE_O_TRACEEXIT) == 0:
		    open("traced", "w").close()
		while os.path.exists("victim") and time.time() < end:
		    time.sleep(0.05)
	END
}

@test "each script has its own deadline, and its own verdict on a timeout" {
	program hangs 'exec sleep 60'
	program slow 'sleep 1.5'
	cp "$HERE/hangs" "$HERE/nhc"
	configure "site.script.a = $HERE/hangs" "site.script.b = $HERE/hangs" "site.script.c = $HERE/nhc -q" \
		"site.script.d = $HERE/nhc" "site.script.slow = $HERE/slow" site.deadline.{a,b,c,d}' = 1s' \
		'site.timeout.b = fail' 'site.timeout.d = unknown' 'site.deadline.slow = 10s' 'site.timeout.slow = fail'
	SECONDS=0
	check && finds 1 'fail site.script '{b,c} 'unknown site.script '{a,d}
	says 'timed out after 1s' none degraded
	((SECONDS < 10))
}

@test "a script that could not have its whole deadline is unknown, and the run ends in time" {
	program nhc 'exec sleep 60'
	configure "site.script.nhc = $HERE/nhc" 'deadline.health = 3'
	SECONDS=0
	observe && finds 3 'unknown site.script nhc'
	((SECONDS <= 3))
	says 'of its 20s, as the run had no more time; lower site.deadline.nhc or raise deadline.health'
}

@test "a script whose command cannot be killed is not started again, and keeps failing" {
	hold_victim
	program mounts 'echo >>runs; [[ -e traced ]] && exit' 'setsid sleep 60 & echo $! >victim; wait'
	configure "site.script.mounts = $HERE/mounts" 'site.deadline.mounts = 1s' 'site.timeout.mounts = fail'
	observe && finds 1 'fail site.script mounts'
	[[ -e $HERE/traced ]] || skip 'no process can be traced here'
	victim=$(<"$HERE/victim")
	observe_twice && finds 1 'fail site.script mounts'
	says "still stuck from an earlier run (pid $victim)"
	same "$(runs)" 1
	rm "$HERE/victim" && wait_until 10 is_gone "$victim"
	observe && finds 0
}

@test "a snapshot replays a timeout as the failure that it was" {
	program nhc 'exec sleep 60'
	configure "site.script.nhc = $HERE/nhc" 'site.deadline.nhc = 1s'
	nhc collect --json "$HERE/snapshot" && finds 1 'fail site.script nhc'
	rm "$HERE/nhc"
	nhc check --json --sysroot "$HERE/snapshot" && finds 1 'fail site.script nhc'
	says 'timed out after 1s'
}

@test "the real NHC names the check that hangs or fails, whichever deadline comes first" {
	[[ -x ${NHC:-}/nhc ]] || skip 'set NHC to a checkout of LBNL NHC'
	install "$NHC/nhc" "$HERE" && mkdir "$HERE/scripts" && cp "$NHC"/scripts/{common,lbnl_file}.nhc "$HERE/scripts"
	echo '* || sleep 61' >"$HERE/hang.conf"
	printf '* || check_file_test -f /no/%s\n' a b c >"$HERE/fail.conf"
	local run="$HERE/nhc -l - MARK_OFFLINE=0 NHC_RM=slurm INCDIR=$HERE/scripts"
	configure "site.script.ours = ${run/ / -c $HERE/hang.conf }" 'site.deadline.ours = 2s' \
		"site.script.its = ${run/ / -t 1 -c $HERE/hang.conf }" "site.script.all = ${run/ / -a -c $HERE/fail.conf }"
	check && finds 1 'fail site.script '{ours,its,all}
	same "$(report '.findings[0, 1].message' | uniq)" 'Script timed out while executing "sleep 61".'
	contains "^$(report '.findings[2].message')" '^check_file_test: -f /no/a'
	run -1 pgrep -f "$HERE/nhc|^sleep 61"
}

@test "a probe fails a node only once that same command has passed there" {
	program burn 'echo "$1 $SITE" >>runs' '[[ ! -e bad ]] || { echo "too hot"; exit 1; }'
	with_burn() { configure "site.probe.burn = $HERE/burn $1" 'probe.environment = SITE=x'; }
	with_burn one
	check && [[ ! -e $HERE/runs ]]
	touch "$HERE/bad"
	probe && finds 3 'unknown site.probe burn'
	says 'has not passed on this node since it was added or changed: too hot'
	rm "$HERE/bad"
	probe && finds 0
	same "$(report -c '.probe.scripts | map(del(.seconds))')" '[{"exit_status":0,"name":"burn","status":"ok"}]'
	touch "$HERE/bad"
	with_burn typo
	probe && finds 3 'unknown site.probe burn'
	same "$(open_faults)" ''
	with_burn one
	probe && finds 1 'fail site.probe burn'
	says 'too hot' none degraded
	same "$(xargs <"$HERE/runs")" 'one x one x typo x one x one x'

	echo '# edited' >>"$HERE/burn"
	probe && finds 3 'unknown site.probe burn'
	observe_twice && finds 1 'fail site.probe burn'
	configure
	observe && finds 0
	probe && finds 3 'unknown site.probe'
	says 'the config has no site.probe.NAME'
}

@test "each probe has its own fault, a failure must recur, and dcgmi's statuses are failures" {
	program dcgmi '[[ -e bad ]] || exit 0' 'printf "%s\n" "It ran." "| Driver  | Pass |" "| Memory  | Fail - GPU: 3 |"' 'exit 226'
	program disk '[[ -s results ]] || exit 0' 'read -r status <results; sed -i 1d results; exit "$status"'
	configure "site.probe.dcgm = $HERE/dcgmi diag" "site.probe.disk = $HERE/disk" 'check.site.probe = broken'
	probe && finds 0
	touch "$HERE/bad" && printf '1\n1\n1\n0\n' >"$HERE/results"
	probe && finds 1 'fail site.probe '{dcgm,disk}
	same "$(report '.findings[0] | "\(.message), \(.severity)"')" 'Memory Fail - GPU: 3, broken'
	probe && finds 1 'fail site.probe dcgm' 'warn site.probe disk'
	same "$(report '.findings[1].message')" 'passed at the second try, after: exit status 1'
	observe && finds 1 'fail site.probe dcgm'
}

@test "a probe gets SIGTERM at its deadline, and leaves nothing behind however it ends" {
	program long '[[ -e hang ]] || exit 0' 'trap "echo >>runs; exit" TERM' 'setsid sleep 60 & echo $PPID $! >pids; wait'
	configure "site.probe.long = $HERE/long" 'deadline.probe = 1'
	probe && finds 0
	touch "$HERE/hang"
	probe && finds 3 'unknown site.probe long'
	says 'timed out after 1s'
	read -r _ orphan <"$HERE/pids" && is_gone "$orphan"
	same "$(runs)" 1

	configure "site.probe.long = $HERE/long" 'site.deadline.long = 1s' 'site.timeout.long = fail'
	probe && finds 1 'fail site.probe long'

	rm "$HERE/pids"
	configure "site.probe.long = $HERE/long"
	"$BUILDDIR/gpu-nhc" probe site -c "$CONFIG" --node n1 &>/dev/null 3>&- &
	wait_until 20 test -s "$HERE/pids"
	read -r worker orphan <"$HERE/pids"
	kill -KILL "$worker"
	wait $! || true
	is_gone "$orphan"
}

@test "as root, a probe that another user can change is not run, nor one beside a process on a GPU" {
	needs_root
	program burn 'echo >>runs'
	chmod g+w "$HERE/burn"
	for command in "$HERE/burn" "/bin/bash $HERE/burn"; do
		configure "site.probe.burn = $command"
		probe && finds 3 'unknown site.probe burn'
		says refusing
	done
	chmod g-w "$HERE/burn"
	sim set 2 process "$$ 1"
	probe && finds 3 'unknown site.probe'
	says 'is on gpu2'
	[[ ! -e $HERE/runs ]]
}
