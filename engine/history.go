package engine

// History is the part of a result that follows a run through time.
type History struct{}
