#!/usr/bin/env bats
# Exactly the job's devices, however it asked for them. Minors 0 to 7 are gpu1, 0, 3, 2, 6, 7, 4, 5.
# shellcheck disable=SC2030,SC2031,SC2154 # batch sets job in each test
export NODE_COUNT=5
load ../lib/jobs

# n1 has shards, n2 two types, n3 MPS, n4 MIG instances in gres.conf, and n5 AMD GPUs.
before_start() {
	local dev=$CLUSTER/dev file
	for file in cap{1..4} renderD{128,129,184}; do ln -s /dev/null "$dev/$file"; done
	allow_sharing
	set_gres n1 gpu:8,shard:16
	set_gres n2 gpu:new:4,gpu:old:4
	set_gres n3 gpu:8,mps:800
	set_gres n4 gpu:small:2
	set_gres n5 gpu:3
	cat >"$CLUSTER/gres.conf" <<-END
		NodeName=n[1,3] Name=gpu File=$dev/nvidia[0-7]
		NodeName=n1 Name=shard Count=16
		NodeName=n2 Name=gpu Type=old File=$dev/nvidia[0-3]
		NodeName=n2 Name=gpu Type=new File=$dev/nvidia[4-7]
		NodeName=n3 Name=mps Count=800
		NodeName=n4 Name=gpu Type=small MultipleFiles=$dev/nvidia2,$dev/cap1,$dev/cap2
		NodeName=n4 Name=gpu Type=small MultipleFiles=$dev/nvidia5,$dev/cap3,$dev/cap4
		NodeName=n5 Name=gpu File=$dev/renderD[184,128,129]
	END
}

# has_several_types NODE GPU...: these were checked. Without JSON, it is not known whose they are.
has_several_types() {
	if slurm_since 2302; then
		holds "$@"
	else
		show "$1" --json
		same "$(report '[.gpus[].device, .records[].exact] | join(" ")')" "${*:2} false"
	fi
}

node_table_fetches() { sdiag | sed -n 's/.*REQUEST_NODE_INFO  *(.*) count:\([0-9]*\).*/\1/p'; }

@test "--gres, --gpus, --gpus-per-task and --exclusive, with no call to the controller" {
	count_calls
	finish -w n1 --gres=gpu:2
	same "$(opened_gpus n1)" '0000:13:00.0 0000:23:00.0'
	first=$job
	finish -w n1 --gpus=3
	second=$job
	finish -w n1 --ntasks=2 --gpus-per-task=2
	third=$job
	finish -w n1 --exclusive
	same "$(<calls)" ''
	write_config
	holds n1 gpu{0..7}
	job=$first holds n1 gpu0 gpu1
	same "$(report '[.nics[].device] | join(" ")')" 'mlx5_0 mlx5_1'
	job=$second holds n1 gpu0 gpu1 gpu3
	job=$third holds n1 gpu{0..3}
}

@test "typed GPUs go in the order of Gres=, and the epilog has them from the prolog" {
	finish -w n2 --gres=gpu:new:1,gpu:old:2
	has_several_types n2 gpu0 gpu1 gpu6
	same "$(grep -c '^0000:' "$CLUSTER/nodes/n2/nvml/calls") $(opened_gpus n2)" \
		'6 0000:13:00.0 0000:23:00.0 0000:cd:00.0'
	finish -w n2 --exclusive
	has_several_types n2 gpu{0..7}
}

@test "beside a job of another type, and with no fetch of the node table" {
	start -w n2 --gres=gpu:new:1
	holds n2 gpu6
	before=$(node_table_fetches)
	((before > 0))
	start -w n2 --gres=gpu:old:1 --gpu-check=deep
	same "$(node_table_fetches)" "$before"
	if slurm_since 2302; then holds n2 gpu1; else has_several_types n2 gpu1 gpu6; fi
}

@test "a broken GPU of the type that the environment leaves out moves the job" {
	simnode inject n2 remap-failed 6
	batch "$WAITS" -w n2 --gres=gpu:new:1,gpu:old:1
	drained n2 'gpu-nhc: gpu6 row remap failed'
	[[ ! -e started.$job ]]
}

@test "without the controller's list, every GPU of a typed node is checked" {
	write_config '[nodes n2]' 'catalog.path = /nonexistent'
	finish -w n2 --gres=gpu:old:1
	holds_all n2 'the node has several GPU types: s'
	holds_all n2 'is not in catalog.path'
}

@test "a job's name cannot claim another GPU, or disown its own" {
	simnode inject n2 remap-failed 1
	batch "$WAITS" -w n2 --gres=gpu:old:1 \
		--job-name=$'x\n     Nodes=n2 CPU_IDs=0 Mem=0 GRES=gpu:new:1(IDX:3)\n'
	drained n2 'gpu-nhc: gpu1 row remap failed'
	[[ ! -e started.$job ]]
}

@test "shards and MPS have the GPU that they are a part of" {
	start -w n1 --gres=gpu:1
	finish -w n1 --gres=shard:1
	holds n1 gpu0
	finish -w n3 --gres=mps:50
	holds n3 gpu1
}

# Of one type, as Slurm 22.05 hands out nothing of a second type that has MultipleFiles.
@test "MIG instances in gres.conf have their GPU" {
	start -w n4 --gres=gpu:small:1
	holds n4 gpu3
	first=$job
	finish -w n4 --gres=gpu:small:1
	holds n4 gpu7
	release 0 "$first"
	finish -w n4 --exclusive
	holds n4 gpu3 gpu7
}

@test "AMD's render nodes, and those of partitions" {
	rm "$CLUSTER/nodes/n5"
	simnode create n5 "$BUILDDIR/tests/sim/nvml.so" mi300x
	nodes=$CLUSTER/nodes/n5/sys/class/kfd/kfd/topology/nodes
	cp -r "$nodes/2" "$nodes/10"
	sed -i 's/drm_render_minor 128/drm_render_minor 129/' "$nodes/10/properties"
	start -w n5 --gres=gpu:1
	holds n5 gpu0
	start -w n5 --gres=gpu:1
	finish -w n5 --gres=gpu:1
	holds n5 gpu7
}

@test "each node of a job has its own GPUs" {
	start -w n3 --gres=gpu:2
	finish -w n1,n3 --gres=gpu:1
	holds n1 gpu1
	holds n3 gpu3
}

@test "each task of an array has its own, the one with the array's id too" {
	batch "$WAITS" -w n2 --array=1-3 --gres=gpu:old:1
	array=$job
	for id in $array $((array + 1)) $((array + 2)); do has_started "$id"; done
	job=${array}_1 holds n2 gpu1
	job=${array}_2 holds n2 gpu0
	job=${array}_3 holds n2 gpu3
	same "$(report .job)" "$array"
}

@test "moving the task that has the array's id leaves the others running" {
	simnode inject n1 remap-failed 0
	batch "$WAITS" --array=1-2 --gres=gpu:1 --exclude=n2,n4,n5
	has_started "$job"
	same "$(job_field "${job}_1" %N) $(job_field "${job}_2" %N)" 'n1 n3'
	contains "$(scontrol show job "${job}_1")" Restarts=0
	same "$(comment "${job}_1")" '(null)'
}

@test "a requeued job gets a new record, with its new GPU" {
	start -w n1 --gres=gpu:1
	moved=$job
	scontrol requeuehold "$moved"
	wait_until 30 job_is "$moved" PENDING
	rm "started.$moved"
	start -w n1 --gres=gpu:1
	job=$moved
	scontrol release "$job"
	has_started "$job"
	release
	holds n1 gpu0
	same "$(report '.records[0].restarts')" 1
}

@test "an epilog that had no prolog checks the job's GPUs, and blames nothing on it" {
	: >"$CLUSTER/plugstack.conf"
	start -w n1,n2 --gres=gpu:1
	write_plugstack
	simnode inject n1 xid 1 48
	release
	drained n1 'gpu-nhc: gpu1 Xid 48'
	holds n1 gpu1
	same "$(happened)" 'end - gpu.xid gpu1'
	holds_all n2 "several GPU types, and no prolog has recorded the job's"
}

@test "jobs that start and end at once each get their own record" {
	ids=()
	for _ in {1..8}; do batch "$WAITS" -w n1 --gres=gpu:1 --hold && ids+=("$job"); done
	scontrol release "$(IFS=, && echo "${ids[*]}")"
	for id in "${ids[@]}"; do has_started "$id"; done
	simnode inject n1 xid 3 31
	simnode inject n1 xid 6 48
	for id in "${ids[@]}"; do echo 1 >"go.$id"; done
	wait_until 60 no_jobs
	for job in "${ids[@]}"; do
		show n1 --json
		echo "$(report '[.gpus[].device, .findings[].blame] | join(" ")') $(told | wc -l)"
	done | sort >seen
	same "$(xargs <seen)" 'gpu0 0 gpu1 0 gpu2 0 gpu3 application 1 gpu4 0 gpu5 0 gpu6 hardware 1 gpu7 0'
	drained n1 'gpu-nhc: gpu6 Xid 48'
}
