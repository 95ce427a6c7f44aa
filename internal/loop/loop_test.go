package loop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func noon() time.Time { return time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC) }

func TestStepByStep(t *testing.T) {
	secret := "ghp_" + strings.Repeat("aB3dE6", 6)
	l, _ := New("mail ann@example.org\nthe report", Complex, noon)
	at := func(want Phase) func(State, error) {
		return func(s State, err error) {
			t.Helper()
			if err != nil || s.Phase != want {
				t.Fatalf("got %+v, %v; want the phase %s", s, err, want)
			}
		}
	}
	refused := func(_ State, err error) {
		t.Helper()
		if err == nil {
			t.Fatal("the report was accepted")
		}
	}
	refused(l.Act(nil))
	refused(l.Observe(Observation{Notice: "only this"}))
	at(Parse)(l.Observe(Observation{"a", "b", "c", "d"}))
	at(Stop)(l.Parse(Brief{}))
	refused(l.Answer(" "))
	at(Parse)(l.Answer("the March one"))
	at(Plan)(l.Parse(Brief{Goal: "send it"}))
	refused(l.Plan([]Step{{Name: "unchecked"}}))
	at(Commit)(l.Plan([]Step{{Name: "draft", Check: "read it"}, {Name: "send", Check: "look in Sent"}}))
	at(Act)(l.Commit("nothing sent"))
	at(Verify)(l.Act(nil))
	at(Act)(l.Verify(nil))
	at(Update)(l.Act(errors.New("bad token " + secret)))
	at(Commit)(l.Plan([]Step{{Name: "send another way", Check: "look in Sent"}}))
	at(Act)(l.Commit(""))
	at(Verify)(l.Act(nil))
	at(Stop)(l.Verify(nil))
	if s := l.Stop("too late"); s.Status != Done {
		t.Errorf("ended as %+v", s)
	}

	log := strings.Join(l.Log(), "\n")
	if strings.Count(log, "\n")+1 != 14 || strings.Contains(log, secret) || strings.Contains(log, "ann@") {
		t.Errorf("want 14 redacted lines, got\n%s", log)
	}
	c := l.Checkpoints()
	if len(c) != 4 || c[0].Note != "nothing sent" || c[0].Plan != c[1].Plan || c[1].Plan == c[2].Plan || c[2].Steps != 1 || c[3].Steps != 2 {
		t.Errorf("checkpoints: %+v", c)
	}
}

// Whatever is reported, in whatever order, a loop is done only when each step
// was done and then passed its check, and it never goes back a step.
func TestAnyReports(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, _ := New("a", Trivial, noon)
		_, _ = l.Parse(Brief{Goal: "a"})
		passed, step := 0, 0
		outcome := rapid.SampledFrom([]error{nil, nil, nil, errNo, &Error{Class: Timeout}, &Error{Class: Rate}, &Error{Class: Unreadable}})
		t.Repeat(map[string]func(*rapid.T){
			"plan": func(*rapid.T) {
				_, _ = l.Plan([]Step{{Name: "a", Check: "a", Repeatable: true}, {Name: "b", Check: "b"}})
			},
			"commit": func(*rapid.T) { _, _ = l.Commit("") },
			"act":    func(t *rapid.T) { _, _ = l.Act(outcome.Draw(t, "outcome")) },
			"update": func(*rapid.T) { _, _ = l.Update() },
			"answer": func(*rapid.T) { _, _ = l.Answer("yes") },
			"verify": func(t *rapid.T) {
				result := outcome.Draw(t, "outcome")
				if _, err := l.Verify(result); err == nil && result == nil {
					passed++
				}
			},
			"": func(t *rapid.T) {
				s := l.State()
				if s.Status == Done && passed != len(l.steps) || s.Step != 0 && s.Step < step {
					t.Fatalf("%+v after %d passes, from step %d", s, passed, step)
				}
				step = s.Step
			},
		})
	})
}

func TestDepth(t *testing.T) {
	for request, want := range map[string]Phase{"list the files": Parse, "rename the package and fix its imports": Observe} {
		if l, _ := New(request, "", noon); l.State().Phase != want {
			t.Errorf("%q starts at %s, want %s", request, l.State().Phase, want)
		}
	}
	if got := DepthOf("Split the store. Migrate the data and update the docs, then release."); got != Complex {
		t.Errorf("a task of four parts is %s", got)
	}
	if _, err := New("a", "deep", noon); err == nil {
		t.Error("an unknown depth was accepted")
	}
}

func TestClassify(t *testing.T) {
	response := func(status int, retryAfter string) error {
		return HTTPError(&http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}}, noon())
	}
	for _, tt := range []struct {
		err  error
		code int
		name string
		wait time.Duration
	}{
		{errNo, 0, "unknown", 0},
		{fmt.Errorf("get: %w", context.DeadlineExceeded), 1, "timeout", 0},
		{&fs.PathError{Err: fs.ErrPermission}, 2, "auth", 0},
		{json.Unmarshal([]byte("{"), new(any)), 4, "parse", 0},
		{response(504, ""), 1, "timeout", 0},
		{response(401, ""), 2, "auth", 0},
		{response(500, ""), 0, "unknown", 0},
		{response(429, "soon"), 3, "rate", 0},
		{response(429, "0"), 3, "rate", time.Millisecond},
		{response(403, "12"), 3, "rate", 12 * time.Second},
		{response(503, noon().Add(time.Minute).Format(http.TimeFormat)), 3, "rate", time.Minute},
	} {
		var named Class
		if e := Classify(tt.err); named.UnmarshalText([]byte(tt.name)) != nil || e.Class != named || int(e.Class) != tt.code || e.RetryAfter != tt.wait {
			t.Errorf("%v is %v, to wait %s; want %+v", tt.err, e, e.RetryAfter, tt)
		}
	}
	if err := response(204, ""); err != nil {
		t.Errorf("204 is %v", err)
	}
}

func TestDiscrepancy(t *testing.T) {
	first, again := []Stage{Causes, Sources, Evidence, Hypothesis, Test}, []Stage{Evidence, Hypothesis, Test}
	for held, want := range map[bool][]Stage{true: slices.Concat(first, []Stage{Explained}), false: slices.Concat(first, again, again, []Stage{Unsolved})} {
		l, _ := New("a", "", noon)
		d := l.Discrepancy("3 rows", "4 rows")
		if _, err := d.Report(Test, "skipping ahead", true); err == nil {
			t.Error("a stage was skipped")
		}
		var got []Stage
		for stage, err := Causes, error(nil); err == nil; stage, err = d.Report(stage, "found", held) {
			got = append(got, stage)
		}
		if !slices.Equal(got, want) || len(l.Log()) != 1+len(want) {
			t.Errorf("went through %v, want %v; log %q", got, want, l.Log())
		}
	}
}

func TestSkillNamesEveryPhase(t *testing.T) {
	if !strings.HasPrefix(Skill, "---\nname: belay\ndescription: ") {
		t.Error("the skill has no front matter")
	}
	for _, phase := range []Phase{Observe, Parse, Plan, Commit, Act, Verify, Update, Stop} {
		if !strings.Contains(strings.ToLower(Skill), "**"+string(phase)+".**") {
			t.Errorf("the skill leaves out %s", phase)
		}
	}
}
