package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"fabscope/lab/internal/shell"
	"fabscope/lab/rxe"
)

func up(args []string) error {
	var config rxe.Config
	flags := flag.NewFlagSet("lab up", flag.ContinueOnError)
	flags.SetOutput(io.Discard) // errUsage says it
	flags.IntVar(&config.Nodes, "n", 2, "nodes")
	flags.IntVar(&config.Rails, "r", 1, "rails")
	flags.IntVar(&config.CPUs, "c", 1, "CPUs of each node")
	if flags.Parse(args) != nil || flags.NArg() != 1 {
		return errUsage
	}
	config.Dir = flags.Arg(0)
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals...)
	defer stop()
	return rxe.Stand(ctx, config, func(lab *rxe.Lab) {
		fmt.Printf("The lab is up. %s is %s on the nodes.\n", lab.SharedDir(), rxe.GuestDir)
	})
}

func execute(dir, node string, words []string) (int, error) {
	lab, err := rxe.Attach(dir)
	if err != nil {
		return 0, err
	}
	defer lab.Close()
	number, err := strconv.Atoi(strings.TrimPrefix(node, "node"))
	if err != nil || number < 1 || number > len(lab.Nodes()) {
		return 0, fmt.Errorf("there is no node %s: this lab has 1 to %d", node, len(lab.Nodes()))
	}
	command := words[0]
	if len(words) > 1 {
		command = shell.Quote(words...)
	}
	process := lab.Node(number).Start(command)
	passSignals(process.Signal)
	output, err := process.Follow(context.Background(), os.Stdout, os.Stderr)
	return output.Exit, err
}

func install(dir, program string) (int, error) {
	lab, err := rxe.Attach(dir)
	if err != nil {
		return 0, err
	}
	defer lab.Close()
	return 0, lab.Install(context.Background(), program)
}
