#!/usr/bin/env bats
# explain, on the output of AMD's tools.
load ../lib/explain

# metric GPU UNCORRECTABLE [PROCHOT_STATUS]
metric() {
	cat <<END
GPU: $1
    TEMPERATURE:
        EDGE: N/A
        HOTSPOT: 47 °C
    ECC:
        TOTAL_CORRECTABLE_COUNT: 2
        TOTAL_UNCORRECTABLE_COUNT: $2
    ECC_BLOCKS:
        UMC:
            CORRECTABLE_COUNT: 2
            UNCORRECTABLE_COUNT: $2
    THROTTLE:
        PPT_VIOLATION_STATUS: ACTIVE
        PROCHOT_VIOLATION_STATUS: ${3:-NOT ACTIVE}
END
}

static() { printf 'GPU: %s\n    ASIC:\n        MARKET_NAME: AMD Instinct MI300X\n    BUS:\n        BDF: 0000:%s:00.0\n    BOARD:\n        PRODUCT_SERIAL: 77%s\n' "$1" "$2" "$1"; }

@test "amd-smi metric passes at its power limit, and fails on an uncorrectable error or PROCHOT" {
	explain "$(metric 0 0 && metric 1 0)" && finds 0
	explain "$(metric 0 0 && metric 1 3)" && finds 1 'fail gpu.ras gpu1'
	says 'uncorrectable errors in umc: 3' reboot broken
	explain "$(metric 0 0 ACTIVE && metric 1 0)" && finds 1 'fail gpu.slowdown gpu0'
	survives_pasting "$(metric 0 0 && metric 1 3)"
}

@test "amd-smi static names the part that metric finds at fault" {
	{ static 0 1b && static 1 3d; } >static.txt
	{ metric 0 0 && metric 1 3; } >metric.txt
	explain_files metric.txt static.txt
	same "$(report -c '.findings[] | [.device, .pci, .serial]')" '["gpu1","0000:3d:00.0","771"]'
}

@test "amd-smi's JSON is judged like its text, with or without gpu_data" {
	local gpus='[{"gpu": 0, "temperature": {"hotspot": {"value": 47, "unit": "C"}},
		"ecc": {"total_uncorrectable_count": COUNT}}]'
	explain "${gpus/COUNT/0}" && finds 0
	same "$(report '.gpus[0].temperature_c')" 47
	explain "{\"gpu_data\": ${gpus/COUNT/1}}" && finds 1 'fail gpu.ras gpu0'
}

@test "a bad page that is retired passes, and one that cannot be fails" {
	explain $'GPU: 0\n    RETIRED:\n        PAGE_ADDRESS: 0x1000\n        STATUS: RESERVED' && finds 0
	explain $'GPU: 0\n    UN_RES:\n        PAGE_ADDRESS: 0x1000\n        STATUS: UNRESERVABLE'
	finds 1 'fail gpu.remap_failed gpu0'
}

@test "a fatal error record fails, and a corrected one does not" {
	local head='timestamp            gpu_id  severity             file_name'
	explain "$head"$'\n2026/03/02 04:05:06  2       NON-FATAL-CORRECTED  corrected-1.cper' && finds 0
	explain "$head"$'\n2026/03/02 04:05:06  2       FATAL                fatal-1.cper'
	same "$status $(report '.findings[].check')" '1 gpu.ras'
}

@test "an XGMI link that is down is found, and a port that is not wired is not" {
	local head=$'XGMI LINK STATUS:\n       bdf           link_status'
	explain "$head"$'\nGPU0   0000:1b:00.0  X U U U U U U U' && finds 0
	explain "$head"$'\nGPU0   0000:1b:00.0  X U U D U U U U' && finds 0 'warn gpu.xgmi gpu0'
}

@test "amd-smi's plain table gives its GPUs and their errors" {
	local table='| AMD-SMI 26.0.0      amdgpu version: 6.14.1   ROCm version: 7.0.0    |
| 0000:1b:00.0    AMD Instinct MI300X | 0 %      41 °C   COUNT           140/750 W |
|   0       0       5        SPX/NPS1 | 0 %        N/A           283/196592 MB |'
	explain "${table/COUNT/0}" && finds 0
	same "$(report -c '.gpus[] | [.module, .partition, .memory_used_mib]')" '[5,"SPX/NPS1",283]'
	explain "${table/COUNT/4}" && finds 1 'fail gpu.ras gpu0'
}

@test "rocm-smi's RAS table is judged by block" {
	local table='===== ROCm System Management Interface =====
GPU[0]: 	RAS INFO
         Block       Status    Correctable Error  Uncorrectable Error
           UMC        ENABLED                  5                    0
           GFX        ENABLED                  0                    COUNT'
	explain "${table/COUNT/0}" && finds 0
	explain "${table/COUNT/2}" && finds 1 'fail gpu.ras gpu0'
	says 'uncorrectable errors in gfx: 2'
}
