// Command belay guards AI agents, and is how a person commands them.
package main

import (
	"os"

	"github.com/belay-dev/belay/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
