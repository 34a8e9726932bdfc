// Fabscope explores and measures RDMA fabrics from the terminal.
package main

import (
	"os"

	"fabscope/ui"
)

func main() { os.Exit(ui.Main(os.Args[1:])) }
