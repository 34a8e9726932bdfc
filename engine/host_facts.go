package engine

import (
	"errors"
	"sync"

	"fabscope/verbs/ibverbs"
	"fabscope/verbs/sysfs"
)

// hostFacts are what decides, apart from the ports, whether a process can use RDMA well.
type hostFacts struct {
	sysfs.Host
	GPUs int `json:"gpus,omitempty"`
	// NoLibrary is why libibverbs cannot be loaded. TCPOnly marks a build that never can.
	NoLibrary string `json:"no_library,omitempty"`
	TCPOnly   bool   `json:"tcp_only,omitempty"`
}

// Both walk every PCI device, and neither changes.
var (
	countGPUs            = sync.OnceValue(sysfs.System.GPUs)
	relaxedOrderingHurts = sync.OnceValue(sysfs.System.RelaxedOrderingHurts)
)

func readHost() hostFacts {
	host := hostFacts{Host: sysfs.System.Host(), GPUs: countGPUs()}
	if err := ibverbs.Load(); err != nil {
		host.NoLibrary, host.TCPOnly = err.Error(), errors.Is(err, ibverbs.ErrTCPOnly)
	}
	makePrintable(&host.NoLibrary)
	return host
}

// throttled notices that the cgroup's quota ran out between two readings. On
// software devices and TCP, the kernel's share of the work counts against it too.
func throttled(node string, before, after hostFacts, hardware bool) *Finding {
	if after.Throttled <= before.Throttled || before.CPUQuota == 0 {
		return nil
	}
	finding := failure("cpu-starved", "raise the CPU limit there to a core for each thread and one more, or use --events",
		"the quota of %.3g CPUs on %s ran out %d times", after.CPUQuota, node, after.Throttled-before.Throttled).at(node, "")
	if hardware {
		return finding.as(Warn)
	}
	return finding.as(Info)
}
