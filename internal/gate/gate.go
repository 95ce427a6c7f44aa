// Package gate is the one path that every call takes, whatever door it came by.
//
// A call is first examined, outside any transaction: its effects are read,
// weighed and saved for undo. Then, in one transaction, the gate applies all
// that it remembers (stops, orders, refusals, grants and approvals), moves the
// agent's trust and appends the token. The strictest answer wins, and a call
// that cannot be recorded is denied.
package gate

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/judge/firewall"
	"github.com/belay-dev/belay/internal/judge/redact"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// The rules that the gate itself applies.
const (
	RuleOverload   = "SNAFT-SWAN-OVERLOAD"
	RuleReset      = "SNAFT-SWAN-RESET"
	RuleBanned     = "SNAFT-SWAN-BANNED"
	RuleStopped    = "SNAFT-070-STOPPED"
	RuleOrder      = "SNAFT-071-STANDING-ORDER"
	RuleRefused    = "SNAFT-072-REFUSED"
	RuleUnanswered = "SNAFT-073-UNANSWERED"
	RuleUnchecked  = "SNAFT-074-UNCHECKED"
	RuleUnrecorded = "SNAFT-075-UNRECORDED"
	RuleUnsaved    = "SNAFT-076-UNSAVED"
	RuleMalformed  = "SNAFT-077-MALFORMED"
	RuleOwner      = "SNAFT-079-OWNER-ONLY"
	RuleForged     = "SNAFT-078-FORGED"
	RulePrivilege  = "SNAFT-042-PRIVILEGE"
)

// Options say where a gate keeps its state and what it guards.
type Options struct {
	// State is the state directory, which the gate locks.
	State string
	// Config holds the settings. The default is config.Default.
	Config *config.Config
	// Home is the person's home directory, for callers that send no environment.
	Home string
	// Own is what no call may change, besides State.
	Own action.Own
	// Contract is the path of the trust contract, which need not exist.
	Contract string
	// Caches are removed when another daemon of the team erases this one's tokens.
	Caches Caches
	// MaxCopies is how many bytes the copies for undo may take. The default is worktree.MaxBytes.
	MaxCopies int64
	// Release names this build, and so the built-in rules.
	Release string
	// Now is the clock. The default is time.Now.
	Now func() time.Time
	// OnAsk, if set, is told of each new ask. It must not block.
	OnAsk func(Ask)
	// OnWork, if set, is told of a session that may have new [Work]. It must not block.
	OnWork func(session string)
}

// A Gate judges and records calls. It is safe for concurrent use.
type Gate struct {
	options   Options
	config    *config.Config
	firewall  *firewall.Firewall
	store     *store.Store
	keeper    *keeper
	previews  previews
	tally     tally
	outline   outline
	handovers handovers
	unwritten unwritten
	secrets   redact.Memory
	// large holds a value for each large call that is being read.
	large chan struct{}
	// leave ends what follows the rest of a team, and waits for it.
	leave func()
}

// idleSession is how long a session's working memory outlives its last call.
const idleSession = 30 * 24 * time.Hour

// Open opens the state and records the rules that now apply.
func Open(options Options) (*Gate, error) {
	if options.Config == nil {
		options.Config = config.Default()
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	g := &Gate{options: options, config: options.Config, large: make(chan struct{}, maxLarge), leave: func() {}}
	g.unwritten.state = options.State
	var err error
	if g.firewall, err = firewall.New(g.config, options.Release); err != nil {
		return nil, err
	}
	if g.store, err = openStore(options); err != nil {
		return nil, err
	}
	g.options.Own.Dirs = realPaths(append([]string{options.State}, options.Own.Dirs...))
	g.options.Own.Programs = realPaths(options.Own.Programs)
	err = g.update(g.recordConfig)
	recorded := err == nil
	if recorded || store.Passing(err) {
		g.keeper, err = openKeeper(filepath.Join(options.State, "snapshots"), g.options.Own.Dirs, g.tidy)
	}
	if err != nil {
		return nil, errors.Join(err, g.store.Close())
	}
	if g.store.Shared() {
		g.leave = g.followTeam(recorded)
	}
	g.keeper.tidyIn(tidyAtStart)
	return g, nil
}

func (g *Gate) recordConfig(v *visit) error {
	v.Expire(v.now.Add(-idleSession))
	c := g.config
	text := fmt.Sprintf("Belay %s; user rules: %d, confirm: %s, unattended: %t, scan: %t, reset threshold: %v",
		g.options.Release, len(c.Rules), c.Confirm, c.Unattended, c.Scan.Enabled, c.Trust.ResetThreshold)
	v.record(ledger.Entry{Actor: ledger.Belay, Type: ledger.Config, Body: ledger.Body{
		Content: ledger.Content{Event: "loaded", Text: text},
		Basis:   ledger.Basis{Rules: g.firewall.Hash()},
	}})
	return nil
}

// Close releases the state. Later calls are denied.
func (g *Gate) Close() error {
	g.leave()
	g.keeper.close()
	return g.store.Close()
}

// Store returns the state, for reading.
func (g *Gate) Store() *store.Store { return g.store }

// Changed returns a channel that is closed when a person next answers an ask
// or gives a directive, or an agent is next reset or banned, on any daemon.
func (g *Gate) Changed() <-chan struct{} { return g.store.Rung(changedBell) }

const changedBell store.Bell = "gate"

// realPath resolves the symlinks in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(filepath.Clean(path))
	if dir == "" || name == "" || len(path) > maxDir {
		return path
	}
	return filepath.Join(realPath(dir), name)
}

func realPaths(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, realPath(path))
	}
	return resolved
}

// RotateKey puts a new key in charge of the ledger and deletes the old one. It
// returns the new public key.
func (g *Gate) RotateKey() (key string, err error) {
	err = g.update(func(v *visit) error {
		key = v.RotateKey(ledger.Owner)
		return nil
	})
	if err != nil {
		return "", err
	}
	return key, g.store.DropOldKeys()
}
