//go:build linux

package ibverbs

// #include "clock.h"
import "C"

import (
	"os"
	"sync"
	"time"
)

// tick is the nanoseconds to a cycle, times 2^32, as measured against the
// system's clock to about one part in 100,000. It is 0 unless the kernel itself
// keeps time by the cycle counter, which shows that the counter is steady.
var tick = sync.OnceValue(func() C.uint64_t {
	source, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource") // unknown is not steady
	if string(source) != "tsc\n" && string(source) != "arch_sys_counter\n" {
		return 0
	}
	from := C.read_both_clocks()
	time.Sleep(5 * time.Millisecond)
	to := C.read_both_clocks()
	return C.uint64_t(float64(to.ns-from.ns) / float64(to.cycles-from.cycles) * (1 << 32))
})
