package engine

// MatrixSettings are the part of a plan for a matrix, and for rails.
type MatrixSettings struct{}

var matrixRow = Benchmark{Name: "matrix", Kind: KindMatrix, Summary: "Every pair of nodes, both ways, and the suspects"}

var matrixOptions []Option

func validateMatrix(Plan) error { return nil }
