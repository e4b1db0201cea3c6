/* What is fixed about PCI Express. */
#pragma once

#include "model/fact.h"

/* Vendor ids as sysfs spells them. */
#define PCI_VENDOR_AMD "0x1002"
#define PCI_VENDOR_INTEL "0x8086"
#define PCI_VENDOR_NVIDIA "0x10de"

/* A generation's speed in MT/s; absent if there is no such generation. */
struct fact pcie_speed_mts(int64_t generation);
