package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/debt"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/testenv"
)

// replay leaves the state as an agent's verified tasks, on each of the last days, would.
func (w *world) replay(agent string, days int64, tasks int) {
	var daysAgo atomic.Int64
	daysAgo.Store(days + 1)
	g, err := gate.Open(gate.Options{State: w.state, Home: w.home, Now: func() time.Time { return time.Now().AddDate(0, 0, -int(daysAgo.Load())) }})
	if err != nil {
		w.Fatal(err)
	}
	defer g.Close()
	for daysAgo.Add(-1) > 0 {
		for range tasks {
			ending := gate.Ending{Caller: action.Caller{Host: "claude-code", Agent: agent, Dir: w.project}, Status: action.Succeeded, Verified: true}
			if _, err := g.EndTask(&ending); err != nil {
				w.Fatal(err)
			}
		}
	}
}

func TestPrivilegesAreEarnedAndLost(t *testing.T) {
	w := newWorld(t)
	w.replay("bot", 30, 2)
	w.replay("busy", 1, 1000)
	a := w.agent("bot")
	w.agent("newcomer").bash("ask", "rm -rf notes")
	w.agent("busy").bash("ask", "rm -rf notes")
	w.contains(a.bash("pass", "rm -rf notes").Specific.AdditionalContext, "has earned")
	w.contains(w.belay("trust", "bot"), "verified work", "no: autonomy is off", "Without evidence", "innovation")

	a.bash("pass", "touch new")
	a.bash("deny", "belay autonomy on")
	if r := a.shell("belay autonomy on"); r.Status == 0 {
		t.Error("an agent turned autonomy on")
	}
	w.contains(w.belay("autonomy"), "is off")
	w.fails(2, "neither on nor off", "autonomy", "maybe")
	w.contains(w.belay("autonomy", "on"), "is on")
	a.bash("allow", "touch new")

	w.configure("[trust.privileges]\nskip = 1\n[[rules]]\nname = 'SNAFT-010-UNSAVED-WORK'\nwhen = 'command contains \"data\"'\naction = 'ask'\n")
	a.bash("pass", "touch new")
	a.bash("ask", "rm -rf data")
	a.bash("pass", "rm -rf notes")
	a.bash("deny", "rm -rf ~")
	a.bash("ask", "rm -rf notes")
	w.contains(w.belay("trust", "calibrate"), "discard", "nothing to change")
	w.configure("[trust.privileges]\ndiscrad = 0.5\n")
	w.fails(1, "trust.privileges.discrad: unknown key", "trust")
}

// program returns a command that has the flags.
func program(flags ...string) string {
	text := "package main\n\nimport \"flag\"\n\nfunc main() {\n"
	for _, name := range flags {
		text += fmt.Sprintf("\tflag.Bool(%q, false, \"\")\n", name)
	}
	return text + "\tflag.Parse()\n}\n"
}

func TestAddedDebtIsTheAgentsOwn(t *testing.T) {
	w := newWorld(t)
	const code = "cmd/shop/main.go"
	testenv.Write(t, w.project, map[string]string{
		"go.mod": "module example.com/shop\n", code: program("verbose", "archive", "offline", "compact"), "cmd/other/main.go": program(),
		"README.md": "# Shop\n\n```sh\nshop --verbose\nshop --archive\nshop --offline\nshop --compact\n```\n",
	})
	testenv.Git(t, w.project, "add", "-A")
	testenv.Git(t, w.project, "commit", "-qm", "Add the shop")
	a := w.agent("bot")
	standing := func() gate.Trust { return query[gate.Trust](w, "trust", "bot") }
	turn := func(command string) {
		a.say("Tidy up.")
		a.do(command)
		a.end("Done.")
	}
	without := func(flag string) string {
		return fmt.Sprintf("grep -v %s %s > next && cat next > %[2]s && rm next", flag, code)
	}
	owes := func(flags ...string) {
		t.Helper()
		var points float64
		for _, f := range query[debt.Result](w, "debt").Findings {
			if slices.Contains(flags, f.Name) {
				points += f.Points
			}
		}
		if len(flags) > 0 && points == 0 {
			t.Fatalf("there is no finding about %v", flags)
		}
		w.await(fmt.Sprint("the agent owes for just ", flags), func() bool { return standing().Debt == points })
	}

	turn("cat README.md")
	w.belay("shutdown")
	if _, err := os.Stat(filepath.Join(w.state, "debt")); err == nil {
		t.Error("a session that changed nothing was measured")
	}

	testenv.Write(t, w.project, map[string]string{code: program("archive", "offline", "compact")})
	testenv.Git(t, w.project, "commit", "-qam", "A person drops --verbose")
	turn(without("archive"))
	owes("--archive")
	if s := standing(); s.Sovereignty >= s.Score {
		t.Errorf("debt took no sovereignty: %+v", s)
	}
	if shown := w.belay("trust", "bot"); !strings.Contains(shown, "archive") || strings.Contains(shown, "verbose") {
		t.Errorf("the wrong finding was charged:\n%s", shown)
	}

	a.bash("pass", "belay debt")
	a.bash("deny", "belay debt accept")
	if r := a.shell("belay debt accept"); r.Status == 0 {
		t.Error("an agent forgave itself")
	}
	w.contains(w.belay("debt", "accept"), "Forgave bot")
	if s := standing(); s.Sovereignty != s.Score {
		t.Errorf("debt was not forgiven: %+v", s)
	}
	turn(without("offline"))
	owes("--offline")

	// The person's uncommitted edit breaks a promise in the doc that the agent fixes.
	testenv.Write(t, w.project, map[string]string{code: program()})
	turn("grep -v offline README.md > next && cat next > README.md && rm next")
	owes()

	// A commit of its own hides nothing. Git's dates are in whole seconds.
	testenv.Write(t, w.project, map[string]string{code: program("quiet"), "README.md": "# Shop\n\n```sh\nshop --quiet\n```\n"})
	testenv.Git(t, w.project, "commit", "-qam", "Add --quiet")
	a = a.anew()
	committed := time.Now().Unix()
	w.await("the next second", func() bool { return time.Now().Unix() > committed })
	turn(strings.Replace(without("quiet"), "grep -v quiet", "sed s/quiet/hush/", 1) + " && git -c user.name=Bot -c user.email=bot@example.com commit -qam Rename")
	owes("--quiet", "--hush")
}
