#!/usr/bin/env bats
# explain, on nvidia-smi's other outputs and on a bug report.
load ../lib/explain
load ../lib/smi

# links GPU SPEED...
links() {
	local link=0 speed
	echo "GPU $1: NVIDIA A100-SXM4-80GB (UUID: GPU-0000000$1-1111-2222-3333-444444444444)"
	for speed in "${@:2}"; do printf '\t Link %s: %s\n' $((link++)) "$speed"; done
}

UP='25 GB/s'

@test "a GPU with fewer active NVLinks than its peers fails, and text that is cut short does not" {
	explain "$(links 0 "$UP" "$UP" && links 1 "$UP" "$UP")" && finds 0
	explain "$(links 0 "$UP" "$UP" && links 1 "$UP" '<inactive>')" && finds 1 'fail gpu.nvlink gpu1'
	explain "$(links 0 "$UP" "$UP" && links 1 "$UP")" && finds 0
	survives_pasting "$(links 0 "$UP" "$UP" && links 1 "$UP" '<inactive>')"
}

@test "NVLink errors are added up over a GPU's links" {
	explain "$(links 0 'Recovery Errors: 0' 'CRC Errors: 7')" && finds 0
	explain "$(links 0 'Recovery Errors: 8' 'Recovery Errors: 9')" && finds 0 'warn gpu.nvlink_errors gpu0'
	says 'NVLink recoveries: 17'
}

HEADER='index, pci.bus_id, remapped_rows.pending, ecc.errors.uncorrected.volatile.total, temperature.gpu'

@test "CSV is read by the names in its header" {
	explain "$HEADER"$'\n0, 00000000:13:00.0, No, 0, 33\n1, 00000000:5D:00.0, [N/A], [N/A], 35' && finds 0
	explain "$HEADER"$'\n0, 00000000:13:00.0, No, 2, 33\n1, 00000000:5D:00.0, Yes, 0, 35'
	finds 1 'fail gpu.ecc gpu0' 'fail gpu.remap_pending gpu1'
	explain $'index, name\n0, something else' && refused 'not recognised'
}

@test "a row of CSV that is cut short is judged as far as it goes" {
	explain "$HEADER"$'\n0, 00000000:13:00.0, No, 0, 33\n1, 00000000:5D:00.0, Yes, 1'
	finds 1 'fail gpu.remap_pending gpu1'
}

@test "a lost GPU among the rows of CSV is not taken for another" {
	explain $'name, temperature.gpu\nNVIDIA L4, 33
Unable to determine the device handle for GPU1: 0000:5D:00.0: Unknown Error'
	same "$status $(report -c '.gpus | sort_by(.index) | map(.status)')" '1 ["ok","fail"]'
}

@test "nvidia-smi topo -m gives the nearest NICs, by the names in its legend" {
	explain $'\tGPU0\tGPU1\tNIC0\tNIC1\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID
GPU0\t X \tNV12\tPXB\tSYS\t0-31\t0\t\tN/A
GPU1\tNV12\t X \tSYS\tPIX\t32-63\t1\t\tN/A

NIC Legend:

  NIC0: mlx5_4
  NIC1: mlx5_9'
	same "$(report -c '[.gpus[] | [.numa, .affinity, .nics[].name]]')" '[[0,"PXB","mlx5_4"],[1,"PIX","mlx5_9"]]'
}

@test "the plain table shows uncorrectable errors" {
	local table='| NVIDIA-SMI 575.10       Driver Version: 575.10       CUDA Version: 12.9     |
|   0  NVIDIA L4                      On  |   00000000:13:00.0 Off |                    COUNT |
| N/A   31C    P8             11W /   72W |       1MiB /  23034MiB |      0%      Default |'
	explain "${table/COUNT/0}" && finds 0
	same "$(report .driver_version)" 575.10
	explain "${table/COUNT/2}" && finds 1 'fail gpu.ecc gpu0'
}

bug_report() {
	printf '%s\n' 'Start of NVIDIA bug report log file.' ____________ '/usr/bin/lspci -nn' '' \
		'13:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:2330] (rev a1)' \
		'5d:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:2330] (rev a1)' \
		____________ 'dmesg:' "$1" ____________ '/usr/bin/nvidia-smi --query'
	smi_header 2 && smi_gpu 13 && smi_gpu 5D
	echo 'End of NVIDIA bug report log file.'
}

@test "a bug report's sections are one node, compressed or not" {
	explain "$(bug_report '[    1.5] nvidia: loading out-of-tree module taints kernel.')" && finds 0
	same "$(report '.gpus | length')" 2
	bug_report '[   81.2] NVRM: Xid (PCI:0000:5d:00): 79, pid=1, GPU has fallen off the bus.' | gzip >report.log.gz
	explain_files report.log.gz && finds 1 'fail gpu.xid gpu1'
}

@test "an error in the place of a repair flag or a temperature limit is unknown" {
	explain "$(printf '%s\n' 'GPU 00000000:05:00.0' '    Product Name : NVIDIA H100' '    ECC Errors' \
		'        '{'Channel Repair Pending','Unrepairable Memory'}' : Unknown Error' '    Remapped Rows' \
		'        '{Pending,'Remapping Failure Occurred'}' : No' '    Temperature' \
		'        GPU Current Temp : 99 C' '        GPU Slowdown Temp : Unknown Error')"
	finds 3 'unknown gpu.'{remap_failed,remap_pending,temperature}' gpu'
}
