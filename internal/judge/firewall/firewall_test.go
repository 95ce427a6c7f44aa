package firewall

import (
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
)

func compile(t *testing.T, text string) (*Firewall, error) {
	cfg, err := config.Parse("config.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return New(cfg, "test")
}

func rules(when, does string) string {
	return "[[rules]]\nname = 'mine'\nwhen = '" + when + "'\naction = '" + does + "'\n"
}

var subject = Subject{
	Call:    &action.Call{Name: "Bash", Command: "mv db/a /srv/b", Reason: "tidy", Input: []byte(`{"timeout": 5}`)},
	Effects: []action.Effect{{Op: action.Move, From: "/home/p/db/a", Path: "/srv/b"}},
	Scene:   &action.Scene{Home: "/home"}, Agent: "bot", Request: "fix the build",
}

func TestRules(t *testing.T) {
	for _, test := range []struct {
		config   string
		want     action.Answer
		findings int
	}{
		{rules(`any(effects, .op == "move" && .path contains "/db/")`, "block"), action.Deny, 1},
		{rules(`agent == "bot" && tool == "Bash" && args.timeout > 1`, "ask"), action.Ask, 1},
		{rules(`intent contains "build" && intent contains "tidy"`, "warn"), action.Pass, 1},
		{rules(`command matches "^rm"`, "block"), action.Pass, 0},
		{rules(`effects[7].op == "read"`, "warn"), action.Deny, 1},
		{rules(`args.missing > 1`, "warn"), action.Deny, 1},
		{"[agents.bot]\nscope = ['~/p']", action.Deny, 1},
		{"[agents.bot]\nscope = ['~/p', '/srv']", action.Pass, 0},
		{"[agents.bot]\neffects = ['read']", action.Ask, 1},
		{"[agents.other]\neffects = ['read']", action.Pass, 0},
	} {
		f, err := compile(t, test.config)
		if err != nil {
			t.Fatal(err)
		}
		if got := f.Check(subject); action.Strictest(got) != test.want || len(got) != test.findings {
			t.Errorf("%s\ngot %+v", test.config, got)
		}
	}
}

func TestBadRuleIsNamed(t *testing.T) {
	for _, when := range []string{`tol == "Bash"`, `tool`, `tool ==`, `any(effects, .opp == "x")`} {
		if _, err := compile(t, rules(when, "ask")); err == nil || !strings.HasPrefix(err.Error(), "config.toml:3: rules[1].when: ") {
			t.Errorf("%s: %v", when, err)
		}
	}
}

func TestHashFollowsTheRules(t *testing.T) {
	a, _ := compile(t, rules("true", "ask"))
	b, _ := compile(t, "# a comment\n"+rules("true", "ask"))
	c, _ := compile(t, rules("true", "warn"))
	if a.Hash() != b.Hash() || a.Hash() == c.Hash() {
		t.Error(a.Hash(), b.Hash(), c.Hash())
	}
}
