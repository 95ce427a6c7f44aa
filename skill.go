package belay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/belay-dev/belay/internal/action"
)

// A Skill is a function that agents with enough trust may invoke. It is a part of
// this program, so unlike a SKILL.md folder it needs no signature.
type Skill struct {
	// Name is judged as a [Call]'s Tool is. Name and Run are required.
	Name        string
	Version     string
	Author      string
	Description string
	// MinTrust is the least trust, from 0 to 1, that an agent needs to invoke it.
	MinTrust float64
	Run      func(ctx context.Context, input any) (string, error)
}

// Skills is a registry of skills. The zero value is empty, and safe for concurrent use.
type Skills struct {
	mu     sync.Mutex
	byName map[string]Skill
}

// Register adds a skill. A name can be registered only once.
func (r *Skills) Register(s Skill) error {
	if strings.TrimSpace(s.Name) == "" || s.Run == nil {
		return errors.New("belay: a skill needs a Name and a Run")
	}
	if inRange := s.MinTrust >= 0 && s.MinTrust <= 1; !inRange {
		return fmt.Errorf("belay: the MinTrust of %s is %v: want a number from 0 to 1", s.Name, s.MinTrust)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, taken := r.byName[s.Name]; taken {
		return fmt.Errorf("belay: a skill named %s is already registered", s.Name)
	}
	if r.byName == nil {
		r.byName = map[string]Skill{}
	}
	r.byName[s.Name] = s
	return nil
}

// List returns the skills, by name.
func (r *Skills) List() []Skill {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.byName), func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
}

// Invoke runs the named skill for an agent, as [Agent.Do] runs a call. If the
// agent's trust is below the skill's MinTrust, the error is a [*Refusal].
func (r *Skills) Invoke(ctx context.Context, a *Agent, name string, input any) (string, error) {
	r.mu.Lock()
	s, ok := r.byName[name]
	r.mu.Unlock()
	if !ok {
		return "", fmt.Errorf("belay: no skill is named %q", name)
	}
	terms := &action.Skill{Name: s.Name, Version: s.Version, Author: s.Author, MinTrust: action.ScoreOf(s.MinTrust)}
	call := Call{Tool: s.Name, Input: input, Reason: "run the skill " + terms.String(), skill: terms}
	return a.Do(ctx, call, func(ctx context.Context) (string, error) { return s.Run(ctx, input) })
}
