package report

import "fabscope/engine"

func groupHeading(r engine.Result) []string { return pairHeading(r) }

func groupColumns(r engine.Result, unit Unit) []column { return pairColumns(r, unit) }

// groupFooter returns the lines that follow the table.
func groupFooter(engine.Result, Unit, int) []string { return nil }
