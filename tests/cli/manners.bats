#!/usr/bin/env bats
# Help, suggestions, completion, colour, the width of tables, the man pages and the timer.
# shellcheck disable=SC2030,SC2031 # each test is a subshell
load ../lib/node

commands() { "$BUILDDIR/gpu-nhc" --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p'; }

@test "each command's help fits 80 columns and has an example, and the manual has each option" {
	same "$(commands | wc -l)" 18
	for command in $(commands); do
		run -0 --separate-stderr "$BUILDDIR/gpu-nhc" "$command" --help
		contains "${lines[0]}" "Usage: gpu-nhc $command"
		contains "${output#*Examples:}" "gpu-nhc $command"
		(($(wc -L <<<"$output") <= 80))
		while read -r option; do
			contains "$(<"$SRCDIR/docs/commands.md")" "$option"
		done < <(grep -Eo '^ +(-., )?--[a-z-]+' <<<"$output" | grep -o -- '--.*')
	done
	run -0 "$BUILDDIR/gpu-nhc" --version
	[[ $output =~ ^gpu-nhc\ [0-9]+\.[0-9]+ ]]
}

@test "a mistyped command gets a suggestion, and a strange one none" {
	nhc stauts
	refused "did you mean 'status'?"
	nhc frobnicate
	refused "try 'gpu-nhc --help'"
}

# completes WORD...: the last is being typed.
completes() {
	local COMP_WORDS=(gpu-nhc "$@") COMP_CWORD=$#
	# shellcheck source=conf/completion.bash
	. "$SRCDIR/conf/completion.bash"
	_gpu_nhc "$BUILDDIR/gpu-nhc" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

@test "bash completes commands, operands and each command's own options, and leaves files alone" {
	same "$(completes c)" 'check collect catalog clear config'
	same "$(completes config '')" 'check show'
	same "$(completes probe '')" 'sweep rdma train cuda site'
	same "$(completes fleet r)" report
	same "$(completes pause --c)" '--config --checks'
	same "$(completes fleet sweep --launcher m)" mpirun
	same "$(completes explain '')" ''
}

on_terminal() { run env -u NO_COLOR TERM=xterm "$@" script -qec "$BUILDDIR/gpu-nhc check -c $CONFIG" /dev/null; }

@test "colour is for a terminal, and never with NO_COLOR" {
	sim inject ecc 3
	on_terminal
	contains "$output" $'\e[1;31mfail\e[0m  gpu.ecc'
	for setting in NO_COLOR=1 TERM=dumb; do
		on_terminal "$setting"
		contains "$output" 'fail  gpu.ecc'
		[[ $output != *$'\e'* ]]
	done
	TERM=xterm nhc check
	[[ $output != *$'\e'* ]]
}

fits() { nhc "$@" && same "$* $(grep -v '^  \(warn\|fail\)\|^note:' <<<"$output" | awk 'length > 80')" "$* "; }

@test "tables fit 80 columns, with long models and long names of NICs, and lose no word" {
	fits gpus
	same "${lines[8]:0:4}" gpu7
	sim model 'NVIDIA RTX PRO 6000 Blackwell Max-Q'
	fits gpus
	contains "$output" Max-Q
	for nic in "$NODE"/sys/class/infiniband/*; do mv "$nic" "${nic/mlx5_/rocep155s0f}"; done
	fits gpus
	fits check --verbose
	fits topo
	contains "$output" rocep155s0f7
	fits catalog list
	contains "$output" 'by default the clock'
}

@test "the man pages are well formed, and have every command, key and argument" {
	hash mandoc 2>/dev/null || skip 'needs mandoc'
	page() { mandoc -Tlint -Werror "$BUILDDIR/$1" && mandoc -Tascii -Owidth=200 "$BUILDDIR/$1" | sed 's/.\x08//g'; }
	run -0 page gpu-nhc.8
	for command in $(commands); do contains "$output" "gpu-nhc $command"; done
	run -0 page gpu-nhc.conf.5
	[[ $output =~ drain\.limit[[:space:]]+'Nodes of one kind'.*'Default: 10%' ]]
	run -0 page spank_gpu_nhc.8
	contains "$output" 'default=basic|deep|off'
}

# steps PAGE: its commands that install gpu-nhc or write its config before "Enforce", one on a line.
steps() {
	sed -e '/^## 4. Enforce/q' -e ':a; /&&$/{N; s/\n//; ba}' "$SRCDIR/$1" |
		grep -E '^[a-z].*(/etc/gpu-nhc/|apt-get install|--baseline)' | grep -v '`' | sed "s|/etc/gpu-nhc|$PWD/etc|g"
}

@test "in whatever order the set-up's steps are taken, no node has the program and enforces" {
	for page in README.md docs/roll-out.md; do
		for order in cat tac; do
			cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
			mkdir bin etc && cp "$CONFIG" etc
			printf '#!/bin/sh\ntouch installed\n' | install /dev/stdin bin/apt-get
			printf '#!/bin/sh\necho "[nodes n1]"\n' | install /dev/stdin bin/gpu-nhc
			while read -r step; do
				PATH=$PWD/bin:$PATH bash -c "$step" || true
				nhc status --json -c "$PWD/etc/gpu-nhc.conf"
				[[ ! -e installed ]] || same "$(report .mode)" observe
			done < <(steps "$page" | "$order")
			[[ -e installed ]]
		done
	done
}

@test "systemd accepts the timer, its service and the watcher's" {
	hash systemd-analyze 2>/dev/null || skip 'needs systemd-analyze'
	cd "$BATS_TEST_TMPDIR" && cp "$SRCDIR/conf/gpu-nhc.timer" .
	ln -s "$BUILDDIR/gpu-nhc" gpu-nhc-healthcheck
	sed "s|@bindir@|$PWD|" "$SRCDIR/conf/gpu-nhc.service.in" >gpu-nhc.service
	ln -s "$BUILDDIR/gpu-nhc" gpu-nhc
	sed "s|@bindir@|$PWD|" "$SRCDIR/conf/gpu-nhc-watch.service.in" >gpu-nhc-watch.service
	run -0 systemd-analyze verify --man=no ./gpu-nhc{.timer,.service,-watch.service}
	[[ $output != *gpu-nhc* ]]
}
