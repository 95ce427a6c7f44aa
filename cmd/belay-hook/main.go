// Command belay-hook is what an agent's host runs on each event. It forwards
// the event to Belay's daemon and prints the verdict.
package main

import (
	"os"

	"github.com/belay-dev/belay/internal/relay"
)

func main() { os.Exit(relay.Main()) }
