package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

// parseDuration reads a positive duration such as 90s, 10m, 8h or 7d.
func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(text))
	if number, ok := strings.CutSuffix(strings.ToLower(text), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d <= 0 {
		return 0, usagef("%q is not a duration such as 90s, 10m, 8h or 7d", text)
	}
	return d, nil
}

// A moment is a flag that takes a date, a time, or a duration before now.
type moment struct{ time.Time }

func (m *moment) Type() string { return "when" }

func (m *moment) String() string { return "" }

func (m *moment) Set(text string) error {
	if d, err := parseDuration(text); err == nil {
		m.Time = time.Now().Add(-d)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			m.Time = t
			return nil
		}
	}
	return fmt.Errorf("want a duration such as 2h or 7d, or a date such as %s", time.Now().Format(time.DateOnly))
}

// completeFrom completes arguments from what a route lists. It starts no daemon.
func completeFrom[T any](a *app, route remote.Route[remote.None, []T], word func(T) (string, string)) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (words []string, _ cobra.ShellCompDirective) {
		a.client = remote.Local(a.places, false)
		items, _ := call(a, route, remote.None{}) // without a daemon there is nothing to offer
		for _, item := range items {
			text, hint := word(item)
			words = append(words, line("%s\t%s", text, hint))
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// takesAgent makes a command complete agents' names.
func (a *app) takesAgent(cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = completeFrom(a, remote.Agents, func(t gate.Trust) (string, string) { return t.Agent, t.Level })
	return cmd
}
