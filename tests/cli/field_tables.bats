#!/usr/bin/env bats
# Facts reach the parent as JSON, by tables of fields. A member that its table lacks would arrive
# absent, and its check would be skipped in silence.
load ../lib/report

# What the parent works out itself, or what is sent by other means than a field.
NOT_IN_TABLES='gpu.index gpu.gres_index gpu.earlier_memory_mib gpu.tested_after gpu.set_aside gpu.out_of_scope
	port.missing port.out_of_scope hop.parent hop.kind hop.serves hop.lower_end hop.in_scope log_event.verdict
	finding.excused finding.fleeting finding.like_reset finding.training disks.controllers disks.filesystems sel.events
	finding.boots host.log_reboots mount.meant_read_only'

# left_out FOLDER: the members that no table has, of every struct there that has a table.
left_out() {
	# shellcheck disable=SC2046 # flags
	cat "$1"/*.c | cc -E -P -w -I"${1%/*}" -I"$SRCDIR/common" $(pkg-config --cflags jansson) - | perl -0777 -ne '
		$listed{"$1.$2"} = $tabled{$1} = 1 while /sizeof\(\(\(struct (\w+) \*\)0\)->\s*([\w.]+)(?:\[\d\])?\)/g;
		$body{$1} = $2 while /struct (\w+)\s*(\{(?:[^{}]|(?2))*\})\s*;/g;
		sub walk {
			my ($path, $type) = @_;
			(my $members = substr $body{$type}, 1, -1) =~ s/\{[^{}]*\}//g;
			for (split /;/, $members) {
				my ($name) = /(\w+)\s*(?:\[.*\])?\s*$/s or next;
				my ($inner) = /struct (\w+)\s+\w/;
				next if $listed{"$path.$name"};
				if ($inner && grep { index($_, "$path.$name.") == 0 } keys %listed) { walk("$path.$name", $inner) }
				else { print "$path.$name\n" }
			}
		}
		walk($_, $_) for keys %tabled' | sort
}

@test "every member of the facts is in its table" {
	same "$(left_out "$SRCDIR/common/model")" "$(xargs -n1 <<<"$NOT_IN_TABLES" | sort)"
}

@test "one that is added to a struct alone is named" {
	cp -r "$SRCDIR/common/model" "$BATS_TEST_TMPDIR" && chmod -R u+w "$BATS_TEST_TMPDIR/model"
	sed -i 's/^\tstruct fact persistence;/&\n\tbool forgotten;/' "$BATS_TEST_TMPDIR/model/gpu.h"
	contains "$(left_out "$BATS_TEST_TMPDIR/model")" gpu.health.forgotten
}
