// Package peerstest finds and starts peers as operators do: with Debian's
// OpenSSH server, Open MPI and Slurm, each inside a network namespace.
package peerstest
