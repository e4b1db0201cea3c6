# Jobs of an unprivileged user, which wait while the test breaks the hardware under them.
# shellcheck disable=SC2154 # bats sets output
load ../lib/slurm

# Whoever runs the tests without root is that user already.
as_user() { if ((EUID == 0)); then as_uid 65534 "$@"; else "$@"; fi; }
as_uid() { setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}"; }

# A task that says that it runs, and ends with the status that `release` gives it.
# shellcheck disable=SC2016 # for the job's shell
WAITS='touch "started.$SLURM_JOB_ID"; until [ -s "go.$SLURM_JOB_ID" ]; do sleep 0.1; done; exit $(cat "go.$SLURM_JOB_ID")'

# batch SCRIPT OPTION...: sets `job`. Its output goes to out.ID and err.ID.
batch() { job=$(as_user sbatch --parsable --output=out.%j --error=err.%j "${@:2}" --wrap="$1"); }

has_started() { wait_until 60 test -e "started.$1"; }

# start OPTION...: a batch job that runs until it is released.
start() { batch "$WAITS" "$@" && has_started "$job"; }

is_over() { [[ -z $(squeue --noheader --jobs="$1") ]]; }

# release [STATUS [ID]]: returns when the epilog is over too.
release() { echo "${1:-0}" >"go.${2:-$job}" && wait_until 60 is_over "${2:-$job}"; }

# finish OPTION...: a job that ends at once.
finish() { batch true "$@" && wait_until 60 job_is "$job" COMPLETED && wait_until 30 is_over "$job"; }

# show NODE [OPTION...]: `gpu-nhc job`, by the job's owner on that node.
show() {
	run --separate-stderr as_user "$CLUSTER/bin/gpu-nhc" job -c "$CLUSTER/gpu-nhc.conf" --node "$@" "$job"
}

# holds NODE GPU...: exactly these, and known to be so.
# shellcheck disable=SC2016 # for jq
holds() {
	show "$1" --json
	same "$(report --arg node "$1" '[.gpus[] | select(.node == $node).device] | join(" ")')" "${*:2}" &&
		same "$(report '[.records[].exact] | all')" true
}

# holds_all NODE WHY
holds_all() {
	show "$1" --json
	same "$(report '"\(.gpus | length) \(.records[0].exact)"')" '8 false' &&
		contains "$(report '.notes[].text')" "$2"
}

# What the job's record says happened: "WHEN BLAME CHECK DEVICE" for each finding.
happened() {
	show "${1:-n1}" --json
	report '.findings[] | [.when, .blame // "-", .check, .device // "-"] | join(" ")'
}

told() { grep -a gpu-nhc "${1:-err.$job}" || true; }
comment() { squeue --noheader --states=all --jobs="${1:-$job}" --Format=admin_comment:; }
opened_gpus() { grep '^0000:' "$CLUSTER/nodes/$1/nvml/calls" | sort -u | xargs; }

# set_gres NODE GRES: in slurm.conf, before the cluster starts.
set_gres() { sed -i "/^NodeName=$1 /s/Gres=[^ ]*/Gres=$2/" "$SLURM_CONF"; }
allow_sharing() { sed -i 's/^GresTypes=.*/GresTypes=gpu,shard,mps/' "$SLURM_CONF"; }

shard_n3() {
	allow_sharing
	set_gres n3 gpu:8,shard:16
	echo 'NodeName=n3 Name=shard Count=16' >>"$CLUSTER/gres.conf"
}

# hangs OPTION...: a job of one GPU on each node, whose step runs until it is released.
hangs() { echo "$WAITS" >waits && batch 'srun sh waits' --gres=gpu:1 "$@" && has_started "$job"; }

# dies NODE: gpu1, which a job of one GPU has, falls off the bus, and a health run finds it.
dies() { simnode inject "$1" off-the-bus 1 && health "$1"; }

is_told() { [[ $(told) == *"$1"* ]]; }
