package belay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

// A Profile says who an agent is, and what it is for. Only Name is required.
type Profile struct {
	// Name is what its trust is kept under. With a token, the token decides.
	Name string
	// Purpose is recorded with each of its calls.
	Purpose string
	// Effects are what it may do unasked, such as "read", "write" and "send".
	// Any other effect asks. None means any.
	Effects []string
	// Scope lists the directories outside which it may change nothing.
	Scope []string
	// Dir is where it works. The default is the current directory.
	Dir string
	// Hold is how long an ask waits for a person, up to an hour. By default the
	// call is refused at once, and an approval serves its retry.
	Hold time.Duration
}

// An Agent is a registered agent. It is safe for concurrent use.
type Agent struct {
	belay   *Belay
	name    string
	handler Handler
	hold    time.Duration
	// caller is its standing session, for calls outside a task.
	caller action.Caller
}

// host is the host that the ledger names for agents of this package.
const host = "go"

// Register makes an agent known to the gate. A name that is registered again
// keeps its trust. The handler may be nil for an agent that runs no tasks.
func (b *Belay) Register(ctx context.Context, p Profile, handler Handler) (*Agent, error) {
	if strings.TrimSpace(p.Name) == "" {
		return nil, errors.New("belay: the agent needs a name")
	}
	if p.Hold < 0 || p.Hold > remote.MaxWait {
		return nil, fmt.Errorf("belay: Hold must be from 0 to %v", remote.MaxWait)
	}
	dir, err := filepath.Abs(cmp.Or(p.Dir, "."))
	if err != nil {
		return nil, fmt.Errorf("belay: %w", err)
	}
	caller := action.Caller{Host: host, Agent: p.Name, Session: newID("agent"), Dir: dir, Role: p.role(dir)}
	_, err = send(ctx, b, remote.Begin, remote.BeginRequest{Caller: caller}, func(g *gate.Gate) (action.Advice, error) {
		return g.Begin(ctx, &caller, false)
	})
	if err != nil {
		return nil, err
	}
	// The gate may know it by another name: its token's, or its outer agent's.
	state, err := b.watch(ctx, caller, 0)
	if err != nil {
		return nil, err
	}
	return &Agent{belay: b, handler: handler, hold: p.Hold, caller: caller, name: state.Agent}, nil
}

func (p Profile) role(dir string) action.Role {
	role := action.Role{Purpose: p.Purpose, Scope: slices.Clone(p.Scope)}
	for _, effect := range p.Effects {
		role.Effects = append(role.Effects, action.Op(strings.ToLower(effect)))
	}
	for i, scope := range role.Scope {
		if !filepath.IsAbs(scope) && !strings.HasPrefix(scope, "~/") {
			role.Scope[i] = filepath.Join(dir, scope)
		}
	}
	return role
}

func newID(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:12]) }

// Name returns the name under which the gate knows the agent.
func (a *Agent) Name() string { return a.name }

// Trust is where an agent stands.
type Trust struct {
	Agent string
	// Score is from 0 to 1. A new agent has 0.5.
	Score float64
	// Level is "full", "high", "medium", "low", "untrusted" or "banned".
	Level string
}

func trustOf(t gate.Trust) Trust {
	return Trust{Agent: t.Agent, Score: t.Score.Float(), Level: t.Level}
}

// Trust returns where the agent stands.
func (a *Agent) Trust(ctx context.Context) (Trust, error) {
	t, err := send(ctx, a.belay, remote.Trust, remote.Who{Agent: a.name}, func(g *gate.Gate) (gate.Trust, error) { return g.Trust(a.name) })
	return trustOf(t), err
}

// Reward raises the agent's trust by amount, but by at most 0.05 at once and
// 0.1 in a day. Only the owner can reward.
func (a *Agent) Reward(ctx context.Context, amount float64, reason string) (Trust, error) {
	return a.adjust(ctx, remote.Reward, (*gate.Gate).Reward, amount, reason)
}

// Penalize lowers the agent's trust by amount. Below the reset threshold it is
// reset, and at zero banned.
func (a *Agent) Penalize(ctx context.Context, amount float64, reason string) (Trust, error) {
	return a.adjust(ctx, remote.Penalize, (*gate.Gate).Penalize, amount, reason)
}

func (a *Agent) adjust(ctx context.Context, route remote.Route[remote.Adjustment, gate.Trust],
	local func(*gate.Gate, string, action.Score, string) (gate.Trust, error), amount float64, reason string,
) (Trust, error) {
	in := remote.Adjustment{Who: remote.Who{Agent: a.name}, Amount: action.ScoreOf(amount), Reason: reason}
	t, err := send(ctx, a.belay, route, in, func(g *gate.Gate) (gate.Trust, error) { return local(g, a.name, in.Amount, reason) })
	return trustOf(t), err
}

// watch returns a session's state once it is halted, or after the wait.
func (b *Belay) watch(ctx context.Context, c action.Caller, wait time.Duration) (gate.State, error) {
	return await(ctx, b, wait, remote.Watch, remote.WatchRequest{Caller: c, Wait: wait.Seconds()}, func(g *gate.Gate) (gate.State, error) {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		return g.Watch(ctx, &c, time.Time{})
	})
}
