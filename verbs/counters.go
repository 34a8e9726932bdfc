package verbs

// Counters holds a port's counters by their names in sysfs. One that cannot be
// read is left out.
type Counters map[string]uint64
