#!/usr/bin/env bats
# What quickstart would install. apt-get, sudo and systemctl only record their arguments here.
load ../lib/report

setup() {
	cd "$BATS_TEST_TMPDIR" && mkdir bin
	for tool in apt-get sudo systemctl; do
		printf '#!/bin/sh\necho %s "$*" >>%s/calls\n' "$tool" "$PWD" >"bin/$tool"
	done
	chmod +x bin/*
}

# try_require SHELL_CODE NEED...
try_require() {
	PATH=$PWD/bin:$PATH run bash -c ". '$SRCDIR/build-aux/dependencies.sh'; $1; require \"\$@\"" - "${@:2}"
}

@test "only what is missing is installed, and it is named" {
	try_require : bash=bash one=no-such-command two=@no-such-module 'three=<no/such.h'
	same "$status $output" '0 Installing: one two three'
	contains "$(<calls)" '--no-remove one two three'
}

@test "no Slurm package is installed beside a Slurm that is in use" {
	try_require SLURM_CONF=/site/slurm.conf one=no-such-command slurmd=no-such-command
	same "$status" 1
	contains "$output" 'a Slurm of its own'
	[[ ! -e calls ]]
}

@test "without apt-get, what to install is listed" {
	try_require PATH=/nonexistent one=no-such-command
	same "$status" 1
	contains "$output" 'run this again: one'
}
