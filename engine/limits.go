package engine

// What one run may ask for. An agent holds its callers to the same limits.
const (
	maxSize    = 1 << 30
	maxWindow  = 16384
	maxThreads = 512
	// maxQPs bounds threads × queue pairs at one end.
	maxQPs        = 2048
	maxPoints     = 4096
	maxIterations = 1 << 46
	maxSeconds    = 30 * 24 * 3600
	maxCPU        = 1023
	// The MTUs of RDMA are the powers of two between these.
	smallestMTU, largestMTU = 256, 4096
	// maxPaceGap bounds the seconds between two paced messages of a thread.
	maxPaceGap = 600

	// maxBuffers bounds the registered memory of one end.
	maxBuffers = 2 << 30
	// maxQueueEntries bounds the send and receive queues of one end, which take memory too.
	maxQueueEntries = 4 << 20
	// verifyBudget is the memory for each direction within which --verify keeps
	// every message in flight apart. It narrows the window to stay inside.
	verifyBudget = 128 << 20
)
