package engine

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A cpu is one that the process may use.
type cpu struct {
	ID int `json:"id"`
	// Sibling is 0 for the first usable thread of a physical core, 1 for the next.
	Sibling int `json:"sibling,omitempty"`
	// Busy is set if something else is running there.
	Busy bool `json:"busy,omitempty"`
}

// cores is read before any job raises it. The runtime takes it from the
// affinity mask and the cgroup's quota.
var cores = runtime.GOMAXPROCS(0)

// pollingCores is how many workers may spin. A quota that they used up would
// stop the whole process, control line and all, so some of it is left over.
func pollingCores(quota float64, cpus int) int {
	if quota > 0 && quota < float64(cpus) {
		return min(cores, int(math.Ceil(quota))-1)
	}
	return cores
}

var usableCPUs = sync.OnceValue(func() (cpus []cpu) {
	for id := range maxCPU + 1 {
		if !mayUse(id) {
			continue
		}
		siblings := cpuList(readLine(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", id)))
		earlier := slices.DeleteFunc(siblings, func(other int) bool { return other >= id || !mayUse(other) })
		cpus = append(cpus, cpu{ID: id, Sibling: len(earlier)})
	}
	return cpus
})

// cpuList reads the kernel's "0-3,8". Anything else is no CPUs.
func cpuList(text string) []int {
	ids, _ := parseSeries(text, wholeNumber(0, 1<<16))
	return ids
}

func readLine(path string) string {
	text, _ := os.ReadFile(path) // empty, if unreadable
	line, _, _ := strings.Cut(string(text), "\n")
	return line
}

var procs struct {
	sync.Mutex
	workers int
}

// addWorkers keeps a scheduler slot for each worker, so that the control line
// and the screen never queue behind one that does not yield.
func addWorkers(count int) {
	const most = 64
	procs.Lock()
	defer procs.Unlock()
	procs.workers += count
	runtime.GOMAXPROCS(cores + min(procs.workers, max(cores, most)))
}
