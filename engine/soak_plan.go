package engine

// SoakSettings are the part of a plan for long runs, and for sharing a port.
type SoakSettings struct {
	Force bool `json:"force,omitempty"`
}

var soakOptions = []Option{
	{Name: "force", Help: "load ports that already carry other traffic", field: switchField(func(p *Plan) *bool { return &p.Force })},
}

func validateSoak(Plan, Benchmark) error { return nil }
