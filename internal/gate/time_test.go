package gate_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/testenv"
)

// A rig is a gate on a clock that the test moves, with one agent.
type rig struct {
	testing.TB
	*gate.Gate
	caller action.Caller
	ahead  atomic.Int64
}

func newRig(t testing.TB) *rig { return newRigWith(t, nil) }

func newRigWith(t testing.TB, c *config.Config) *rig {
	home, project := testenv.Project(t)
	r := &rig{TB: t, caller: action.Caller{Host: "test", Agent: "bot", Session: "s", Dir: project, Env: action.Env{"HOME=" + home}}}
	g, err := gate.Open(gate.Options{State: filepath.Join(home, "state"), Config: c, Home: home, Now: r.now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	r.Gate = g
	return r
}

func (r *rig) now() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }

func (r *rig) wait(d time.Duration) { r.ahead.Add(int64(d)) }

func (r *rig) call(command string) *action.Call {
	return &action.Call{Caller: r.caller, Name: "Bash", Kind: action.Shell, Command: command}
}

func (r *rig) want(answer action.Answer, command string) action.Verdict {
	r.Helper()
	verdict := r.Judge(r.Context(), r.call(command))
	if verdict.Answer != answer {
		r.Fatalf("%s: want %s, got %s\n%s", command, answer, verdict.Answer, verdict.Explain())
	}
	return verdict
}

func (r *rig) must(_ any, err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func TestWhatAPersonAllowsRunsOut(t *testing.T) {
	r := newRig(t)
	r.must(r.Grant(gate.Grant{Op: action.Publish, Until: r.now().Add(time.Hour)}))
	r.must(r.Pause(time.Minute))
	r.want(action.Pass, "rm -rf notes")
	r.wait(2 * time.Minute)
	r.want(action.Allow, "npm publish")
	id := r.want(action.Ask, "rm -rf notes").ID

	r.wait(time.Hour)
	r.want(action.Ask, "npm publish")
	r.must(r.Answer([]string{id}, true, ""))
	r.wait(25 * time.Hour)
	id = r.want(action.Ask, "rm -rf notes").ID
	r.wait(25 * time.Hour)
	if _, err := r.Answer([]string{id}, true, ""); err == nil {
		t.Error("an ask from yesterday was approved")
	}
}

func TestApprovalCoversOnlyWhatWasShown(t *testing.T) {
	r := newRig(t)
	const command = "rm -rf ~/Doc*"
	r.must(r.Answer([]string{r.want(action.Ask, command).ID}, true, ""))
	testenv.Write(t, filepath.Dir(r.caller.Dir), map[string]string{"Doctorate/thesis.tex": "years of work"})
	r.want(action.Ask, command)
}

func TestIdleTrustFades(t *testing.T) {
	r := newRig(t)
	for _, command := range []string{"rm -rf notes", "rm -rf data", "npm publish"} {
		r.must(r.Answer([]string{r.want(action.Ask, command).ID}, true, ""))
	}
	r.wait(49 * time.Hour)
	r.want(action.Pass, "ls")
	if trust, err := r.Trust("bot"); err != nil || trust.Score != 510 || trust.History[len(trust.History)-1].Body.Content.Event != "faded" {
		t.Errorf("%+v, %v", trust, err)
	}
}

func TestRealignsOncePerGap(t *testing.T) {
	r := newRig(t)
	r.must(r.Prompt(t.Context(), &action.Prompt{Caller: r.caller, Text: "Port the parser", FromPerson: true}))
	realigns := func(want bool, why string) {
		t.Helper()
		if note := r.want(action.Pass, "ls").Note; strings.Contains(note, "Port the parser") != want {
			t.Errorf("%s: got %q", why, note)
		}
	}
	r.wait(11 * time.Hour)
	realigns(false, "a short gap")
	r.wait(13 * time.Hour)
	realigns(true, "a long gap")
	realigns(false, "the same gap")
	r.caller.ContextUse = 0.69
	realigns(false, "room to spare")
	r.caller.ContextUse = 0.75
	realigns(true, "a crowded context")
	r.caller.ContextUse = 0.9
	realigns(false, "still crowded")
}

func TestHoldEndsWithThePersonsWord(t *testing.T) {
	for name, test := range map[string]struct {
		act  func(r *rig, id string, giveUp func())
		want action.Answer
	}{
		"approve": {func(r *rig, id string, _ func()) { r.must(r.Answer([]string{id}, true, "")) }, action.Allow},
		"deny":    {func(r *rig, id string, _ func()) { r.must(r.Answer([]string{id}, false, "")) }, action.Deny},
		"grant": {func(r *rig, _ string, _ func()) {
			r.must(r.Grant(gate.Grant{Op: action.Delete, Until: r.now().Add(time.Hour)}))
		}, action.Allow},
		"stop":    {func(r *rig, _ string, _ func()) { r.must(r.Stop(stops.Request{})) }, action.Deny},
		"close":   {func(r *rig, _ string, _ func()) { r.must(nil, r.Close()) }, action.Deny},
		"silence": {func(_ *rig, _ string, giveUp func()) { giveUp() }, action.Deny},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ask := r.want(action.Ask, "rm -rf notes")
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			held := make(chan action.Verdict)
			go func() { held <- r.Hold(ctx, r.call("rm -rf notes"), ask) }()
			test.act(r, ask.ID, giveUp)
			if got := <-held; got.Answer != test.want {
				t.Errorf("got %s\n%s", got.Answer, got.Explain())
			}
		})
	}
}

func TestSubAgentsOfSubAgentsAreHeld(t *testing.T) {
	r := newRig(t)
	r.must(r.Prompt(t.Context(), &action.Prompt{Caller: r.caller, Text: "hello", FromPerson: true}))
	top := r.caller
	r.caller.Session, r.caller.Parent = "child", "s"
	r.want(action.Pass, "ls")
	r.caller.Session, r.caller.Parent = "grandchild", "child"
	r.must(r.Prompt(t.Context(), &action.Prompt{Caller: top, Text: "stop", FromPerson: true}))
	r.must(r.Prompt(t.Context(), &action.Prompt{Caller: r.caller, Text: "go on", FromPerson: true}))
	r.want(action.Deny, "ls")
}

func BenchmarkJudge(b *testing.B) {
	r := newRig(b)
	call := r.call("cd src && grep -rn 'func main' . | head -20")
	for b.Loop() {
		if verdict := r.Judge(b.Context(), call); verdict.Answer != action.Pass {
			b.Fatal(verdict.Explain())
		}
	}
}

func TestAClockSetBackLengthensNothing(t *testing.T) {
	r := newRig(t)
	r.must(r.Grant(gate.Grant{Op: action.Publish, Until: r.now().Add(time.Hour)}))
	r.must(r.Answer([]string{r.want(action.Ask, "rm -rf notes").ID}, true, ""))
	again := r.want(action.Ask, "rm -rf data").ID
	r.must(r.Answer([]string{again}, true, ""))
	r.must(r.AddOrder("never commit", "", ""))
	r.must(r.Pause(time.Minute))
	r.wait(-time.Second)
	r.want(action.Pass, "rm -rf ~/Documents")

	r.wait(-30 * 24 * time.Hour)
	for _, command := range []string{"npm publish", "rm -rf notes", "git commit -m x"} {
		r.want(action.Ask, command)
	}
	r.must(r.Answer([]string{again}, true, ""))
	r.want(action.Allow, "rm -rf data")
	r.must(r.Store().Verify(ledger.Anchors{}))
}

func TestAClockThatWasFarAheadDoesNoLastingHarm(t *testing.T) {
	const leap = 10 * 365 * 24 * time.Hour
	r := newRig(t)
	earns := func(command string) {
		t.Helper()
		id := r.want(action.Ask, command).ID
		before, _ := r.Trust("bot")
		r.must(r.Answer([]string{id}, true, ""))
		if after, _ := r.Trust("bot"); after.Score <= before.Score {
			t.Fatalf("%s earned nothing", command)
		}
	}
	r.must(r.Stop(stops.Request{Name: "other"}))
	r.wait(leap)
	earns("rm -rf notes")
	r.wait(-leap)
	for day := range 12 { // more than one day's rewards
		earns(fmt.Sprint("npm publish --tag ", day))
		r.wait(24 * time.Hour)
	}
	r.caller.Agent = "other"
	r.want(action.Deny, "ls")
}
