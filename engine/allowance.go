package engine

// allow holds a rank's registered bytes and workers to what this node lends to a job.
func (n *Node) allow(bytes, workers int) error {
	if bytes > maxBuffers || workers > maxThreads {
		return unsupported("use a smaller --size or fewer --threads", "%s lends a job at most %s and %d threads", n.agent.Self().Name, mebibytes(maxBuffers), maxThreads)
	}
	return nil
}
