# Small pieces of nvidia-smi -q, healthy unless a test edits them.

smi_header() { printf '\n==============NVSMI LOG==============\n\nDriver Version : 575.10\nAttached GPUs : %s\n' "$1"; }

# smi_gpu BUS
smi_gpu() {
	cat <<END
GPU 00000000:$1:00.0
    Product Name                : NVIDIA H100 80GB HBM3
    MIG Mode
        Current                 : Disabled
        Pending                 : Enabled
    GPU Recovery Action         : None
    PCI
        GPU Link Info
            PCIe Generation
                Max             : 5
                Current         : 1
            Link Width
                Max             : 16x
                Current         : 16x
    Performance State           : P0
    Utilization
        GPU                     : 0 %
    Clocks Event Reasons
        SW Power Cap            : Active
        HW Slowdown             : Not Active
            HW Power Brake Slowdown : Not Active
    ECC Errors
        Volatile
            DRAM Correctable    : 90
            DRAM Uncorrectable  : 0
        Aggregate
            DRAM Uncorrectable  : 7
            SRAM Threshold Exceeded : No
    Remapped Rows
        Uncorrectable Error     : 2
        Pending                 : No
        Remapping Failure Occurred : No
    Temperature
        GPU Current Temp        : 41 C
        GPU T.Limit Temp        : 46 C
        GPU Slowdown T.Limit Temp : -2 C
    Fabric
        State                   : Completed
        Status                  : Success
    Processes                   : None
END
}

# smi_node: the simulated node's eight GPUs.
smi_node() {
	local bus
	smi_header 8
	for bus in 13 23 4D 5D 93 A3 CD DD; do smi_gpu "$bus"; done
}
