package engine

// SoakSettings are the part of a plan for long runs, and for sharing a port.
type SoakSettings struct {
	// Continuous measures until the run is stopped, with a point for each [Run.Turn].
	Continuous bool `json:"continuous,omitempty"`
	Force      bool `json:"force,omitempty"`
}

var soakOptions = []Option{
	{Name: "continuous", Help: "measure until stopped; the explorer's keys turn size, window, threads and rate", field: switchField(func(p *Plan) *bool { return &p.Continuous })},
	{Name: "force", Help: "load ports that already carry other traffic", field: switchField(func(p *Plan) *bool { return &p.Force })},
}

func validateSoak(Plan, Benchmark) error { return nil }
