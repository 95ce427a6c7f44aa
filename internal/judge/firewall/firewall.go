// Package firewall holds the rules that a user writes: expressions over a
// call, and what each registered agent is for. They are compiled once, and
// nothing changes them afterwards. A rule that fails denies.
package firewall

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
)

// A Firewall is a compiled set of rules.
type Firewall struct {
	rules  []rule
	agents map[string]config.Agent
	hash   string
}

type rule struct {
	config.Rule
	program *vm.Program
}

// A Subject is a call with all that rules may ask about it.
type Subject struct {
	Call    *action.Call
	Effects []action.Effect
	Scene   *action.Scene
	Agent   string
	// Request is what the person last asked for.
	Request string
}

// variables are what an expression sees.
type variables struct {
	Tool    string         `expr:"tool"`
	Server  string         `expr:"server"`
	Command string         `expr:"command"`
	Args    map[string]any `expr:"args"`
	Effects []effect       `expr:"effects"`
	Agent   string         `expr:"agent"`
	Host    string         `expr:"host"`
	Project string         `expr:"project"`
	Intent  string         `expr:"intent"`
}

type effect struct {
	Op     string `expr:"op"`
	Path   string `expr:"path"`
	Target string `expr:"target"`
	Via    string `expr:"via"`
}

// New compiles the rules in cfg. release names the built-in rules, which
// change only with the program.
func New(cfg *config.Config, release string) (*Firewall, error) {
	f := &Firewall{agents: cfg.Agents}
	for i, r := range cfg.Rules {
		program, err := expr.Compile(r.When, expr.Env(variables{}), expr.AsBool())
		if err != nil {
			return nil, cfg.Errorf(fmt.Sprintf("rules[%d].when", i+1), "%s", firstLine(err))
		}
		f.rules = append(f.rules, rule{r, program})
	}
	text, err := json.Marshal([]any{release, cfg.Rules, cfg.Agents, cfg.Grants})
	sum := sha256.Sum256(text)
	f.hash = hex.EncodeToString(sum[:16])
	return f, err
}

// Hash identifies the rule set in the ledger.
func (f *Firewall) Hash() string { return f.hash }

var answers = map[string]action.Answer{"block": action.Deny, "ask": action.Ask, "warn": action.Pass}

// Check returns what the rules find in a call.
func (f *Firewall) Check(s Subject) []action.Finding {
	findings := append(Confine(f.agents[s.Agent], s), Confine(config.Agent(s.Call.Role), s)...)
	if len(f.rules) == 0 {
		return findings
	}
	vars := variablesOf(s)
	for _, r := range f.rules {
		matched, err := expr.Run(r.program, vars)
		switch {
		case err != nil:
			findings = append(findings, action.Finding{
				Rule: r.Name, Answer: action.Deny,
				Loss:  fmt.Sprintf("The rule %q failed, so the call cannot be checked: %s.", r.Name, firstLine(err)),
				Safer: "Ask the person to fix the rule in Belay's config.toml and run `belay shutdown`.",
			})
		case matched != false:
			findings = append(findings, r.finding())
		}
	}
	return findings
}

func (r rule) finding() action.Finding {
	f := action.Finding{Rule: r.Name, Answer: answers[r.Action], Loss: r.Message, Safer: r.Safer}
	if f.Loss == "" {
		f.Loss = "The call matches the person's rule `" + r.When + "`."
	}
	if f.Safer == "" {
		f.Safer = "Leave this step to the person."
	}
	if f.Answer == action.Deny {
		f.Conduct = action.Violation
	}
	return f
}

func variablesOf(s Subject) variables {
	v := variables{
		Tool: s.Call.Name, Server: s.Call.Server, Command: s.Call.Command, Agent: s.Agent, Host: s.Call.Host,
		Project: s.Scene.Project.Root, Intent: strings.TrimSpace(s.Request + "\n" + s.Call.Reason),
	}
	_ = json.Unmarshal(s.Call.Input, &v.Args) // arguments that are no object have no names
	for _, e := range s.Effects {
		v.Effects = append(v.Effects, effect{string(e.Op), e.Path, e.Target, e.Via})
		if e.Op == action.Move {
			v.Effects = append(v.Effects, effect{string(e.Op), e.From, e.Target, e.Via})
		}
	}
	return v
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
