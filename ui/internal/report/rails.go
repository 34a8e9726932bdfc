package report

import "fabscope/engine"

// railColumns follow the size, window and threads of a run on several rails.
func railColumns(engine.Result, Unit) []column { return nil }

// railHeading replaces the heading of a run on several rails, and is nil for any other.
func railHeading(engine.Result) []string { return nil }
