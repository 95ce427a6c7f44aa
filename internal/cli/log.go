package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/pause"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// withLedger runs fn on the state. It reads the database itself, so that the
// ledger can be examined even when the daemon cannot start.
func (a *app) withLedger(fn func(*store.Store) error) error {
	s, err := store.OpenConfigured(a.places.State, a.places.ConfigFile())
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := call(a, remote.Daemon, remote.None{}); err != nil {
			return err
		}
		s, err = store.OpenConfigured(a.places.State, a.places.ConfigFile())
	}
	if err != nil {
		return err
	}
	if a.ledger != "" {
		err = s.Select(a.ledger)
	}
	if err == nil {
		err = fn(s)
	}
	return errors.Join(err, s.Close())
}

// viewLedger is withLedger for one look at it.
func (a *app) viewLedger(fn func(*store.Tx) error) error {
	return a.withLedger(func(s *store.Store) error { return s.View(fn) })
}

type logQuery struct {
	store.Query
	verdicts, types []string
	since, until    moment
	limit           int
	follow          bool
}

func (a *app) log() *cobra.Command {
	var q logQuery
	cmd := command("log", "List the latest tokens in the ledger", 0, 0, func([]string) error {
		if q.limit < 0 {
			return usagef("--limit cannot be negative")
		}
		q.Verdict, q.Type, q.Since, q.Until = strings.Join(q.verdicts, ","), strings.Join(q.types, ","), q.since.Time, q.until.Time
		return a.withLedger(func(s *store.Store) error { return a.printLog(s, q) })
	})
	cmd.Long = cmd.Short + ".\nWith --json it prints one token to a line."
	cmd.Example = "  belay log --verdict ask,deny --since 2h"
	flags := cmd.Flags()
	flags.StringVar(&q.Agent, "agent", "", "only this agent's")
	flags.StringVar(&q.Session, "session", "", "only this conversation's")
	flags.StringSliceVar(&q.verdicts, "verdict", nil, "only these verdicts: pass, allow, ask, deny")
	flags.StringSliceVar(&q.types, "type", nil, fmt.Sprint("only these types: ", ledger.Types))
	flags.StringVar(&q.Text, "grep", "", "only those that hold this text, such as a path, a tool or a rule")
	flags.Var(&q.since, "since", "only since then, such as 2h or a date")
	flags.Var(&q.until, "until", "only before then")
	flags.IntVarP(&q.limit, "limit", "n", 50, "at most this many, or 0 for all")
	flags.BoolVarP(&q.follow, "follow", "f", false, "go on printing new tokens")
	cmd.MarkFlagsMutuallyExclusive("follow", "until")
	return cmd
}

// start returns the filter for the query, from where the last q.limit begin.
func (q *logQuery) start(tx *store.Tx) (store.Filter, error) {
	f, err := tx.Filter(q.Query)
	if err != nil || q.limit == 0 {
		return f, err
	}
	info, _ := tx.Ledger()
	from, found := info.Size, 0
	for index := range tx.Find(f, true) {
		if from, found = index, found+1; found == q.limit {
			break
		}
	}
	f.From = from
	return f, nil
}

// followPause is how often a followed log looks for new tokens.
const followPause = 100 * time.Millisecond

func (a *app) printLog(s *store.Store, q logQuery) error {
	ctx, cancel := a.untilInterrupted()
	defer cancel()
	var f store.Filter
	if err := s.View(func(tx *store.Tx) (err error) { f, err = q.start(tx); return err }); err != nil {
		return err
	}
	var damaged error
	for {
		info, err := s.Each(f, func(t ledger.Token) error {
			damaged = cmp.Or(damaged, damageIn(t))
			return cmp.Or(ctx.Err(), a.printToken(t))
		})
		if ctx.Err() != nil {
			return damaged
		}
		if err = cmp.Or(err, a.out.Flush()); err != nil || !q.follow {
			return cmp.Or(err, damaged)
		}
		f.From = max(f.From, info.Size)
		if !pause.For(ctx, followPause) {
			return damaged
		}
	}
}

// damageIn returns an error that names the first of the tokens with a fault.
func damageIn(tokens ...ledger.Token) error {
	for _, t := range tokens {
		if t.Fault != "" {
			return fmt.Errorf("%w; run `belay verify`", t.Err())
		}
	}
	return nil
}

func (a *app) printToken(t ledger.Token) error {
	if a.json {
		return a.printJSON(t, "")
	}
	a.tokenLine(t)
	return nil
}

// tokenLine prints a token on one line.
func (a *app) tokenLine(t ledger.Token) { a.say("%s", tokenText(t)) }

func tokenText(t ledger.Token) string {
	if t.Fault != "" {
		return line("%-11s DAMAGED: this token %s", t.ID, t.Fault)
	}
	who, what := t.Actor, "(erased)"
	if b := t.Body; b != nil {
		c := b.Content
		who = cmp.Or(strings.TrimPrefix(b.Context.Actor, "jis:"), who)
		what = action.Clip(c.Text, 100)
		if label := cmp.Or(c.Tool, c.Event); label != "" {
			what = strings.TrimSuffix(label+": "+what, ": ")
		}
		switch {
		case c.Trust != nil:
			what = fmt.Sprintf("%s to %s, %s", c.Trust.From, c.Trust.To, what)
		case t.Type == ledger.Outcome:
			what = c.Event + ", " + what
		case len(c.Findings) > 0:
			what += " [" + c.Findings[0].Rule + "]"
		}
		if c.Would > action.Pass {
			what = "(would " + c.Would.String() + ") " + what
		}
	}
	return line("%-11s %s  %-8s %s  %s", t.ID, when(t.Time), cmp.Or(t.Verdict, string(t.Type)), who, what)
}
