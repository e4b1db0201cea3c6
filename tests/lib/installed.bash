# What a site does with an installation, whichever way it came.
load ../lib/slurm

# does_the_main_job DROP_IN SHARE_DIR CONFIG_DIR: enabled with the installed snippets alone.
does_the_main_job() {
	cp "$CLUSTER/gpu-nhc.conf" "$3"
	mkdir -p "$CLUSTER/plugstack.conf.d" && ln -sf "$1" "$CLUSTER/plugstack.conf.d/gpu-nhc.conf"
	echo "include $CLUSTER/plugstack.conf.d/*.conf" >"$CLUSTER/plugstack.conf"
	restart_slurmd n1

	simnode inject n1 gpu-lost 1
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: gpu1 lost'

	sed -i '/^HealthCheck/d' "$SLURM_CONF"
	enable_health_program "$(sed -n 's/^HealthCheckProgram=//p' "$2/slurm.conf.example")" 2
	simnode repair n1 gpu-lost 1
	wait_until 60 node_is n1 idle
}
