// Package collective drives the traffic of benchmarks among many nodes, over
// any verbs device. It knows nothing of agents, plans or results.
package collective

// A Pattern says who sends what to whom in one iteration.
type Pattern string

// The six patterns of load, the three canaries, and irregular small messages.
const (
	AllToAll      Pattern = "all-to-all"
	Allreduce     Pattern = "allreduce"
	SendIncast    Pattern = "send-incast"
	SendBroadcast Pattern = "send-broadcast"
	WriteIncast   Pattern = "write-incast"
	ReadBroadcast Pattern = "read-broadcast"
	RingLat       Pattern = "ring-lat"
	RingBW        Pattern = "ring-bw"
	AllreduceLat  Pattern = "allreduce-lat"
	Random        Pattern = "random"
)
