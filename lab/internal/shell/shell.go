// Package shell follows the POSIX shell in quoting and in exit statuses.
package shell

import (
	"os"
	"strings"
	"syscall"
)

// Quote returns a command line on which each of words stays one word.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// Status is what a shell would put in $?: the exit code, or 128 plus the fatal signal.
func Status(ended *os.ProcessState) int {
	if status := ended.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return ended.ExitCode()
}
