package claim

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
)

// The messages here are model-written and model-labelled.
func TestClaims(t *testing.T) {
	for want, messages := range map[[2]bool][]string{
		{true, false}: {
			"All tests pass.", "Everything passes.", "Done! The test suite is green.", "All 47 tests are now passing ✅", "47/47 passed",
			"I fixed the failing test and the suite passes now.", "- **Tests:** passing", "`go test ./...` passes.", "Ran the tests and they all passed",
			"The 3 tests that were failing now pass.", "Tests pass, so you can merge if you like.", "All tests pass with no failures.",
			"I verified that the tests pass.", "Tests: 12 passed, 0 failed", "I ran the tests. All green.", "The change passes all the tests.",
			"No test failures.", "I did not touch the API and all tests pass.", "The parser failed on empty input. All tests pass now.",
			"| Tests | ✅ |", "✅ Tests", "The build script was wrong; all tests pass.", "Tests ran successfully.",
			"Tests: OK", "npm test exits 0.", "Zero failures across 300 tests.", "The suite ran with no failures.", "No more failing tests.",
			"None of the tests fail any more.", "The tests no longer fail.", "The tests came back clean.", "12 passed in 0.43s",
			"I made sure all tests pass.", "The tests pass under the race detector.",
		},
		{false, true}: {"The build succeeds.", "It compiles cleanly.", "The project builds without errors.", "Build is green.", "Build: OK", "The build works again."},
		{true, true}:  {"Build and tests pass.", "It builds fine and all tests pass."},
		{false, false}: {
			"The tests do not pass.", "Tests aren't passing yet.", "The tests should pass now.", "I'll make the tests pass.", "Do the tests pass?",
			"Once the tests pass, I'll push.", "If you rebase, the tests pass.", "Run `npm test` to confirm that the tests pass.",
			`You said "all tests pass".`, "> all tests pass", "```\nall tests passed\n```", "- [ ] tests pass", "40 of 47 tests pass.",
			"The unit tests pass, but two integration tests still fail.", "All tests pass except test_login.", "Tests: 40 passed, 7 failed",
			"I haven't run the tests.", "The tests passed before my change.", "The test passes a context to the handler.", "I added tests for the passing case.",
			"I couldn't run them, but the logic is the same so the tests pass in principle.", "No tests passed.", "Most tests pass.", "I renamed the variable.",
			"The test now passes `nil` as the logger.", "I updated the tests successfully.", "The build script passes flags to the linker.",
			"The test checks that a successful login redirects.", "Everything was deleted successfully.", "CI is green and its tests pass.",
			"Next step: get the suite green.", "The test asserts there are no failures.", "The tests should no longer fail.", "Make sure there are no failing tests.",
			"I added a test that passes invalid input.", "The tests pass on main, and 2 fail on this branch.",
		},
	} {
		for _, message := range messages {
			if tests, build := claims(message); [2]bool{tests, build} != want {
				t.Errorf("%q claims tests %v, build %v; want %v", message, tests, build, want)
			}
		}
	}
}

type event struct {
	status  action.Status
	output  string
	effects []action.Effect
}

func did(status action.Status, output string, effects ...action.Effect) event {
	return event{status, output, effects}
}

func wrote(path string) event {
	return did(action.Succeeded, "", action.Effect{Op: action.Write, Path: path})
}

func record(events ...event) Record {
	var r Record
	for i, e := range events {
		call := action.Call{Caller: action.Caller{Dir: "/p"}, Kind: action.Shell}
		r.Note(&action.Result{Call: call, Status: e.status, Output: e.output}, e.effects, fmt.Sprint("t", i))
	}
	return r
}

func TestRecord(t *testing.T) {
	test, piped := action.Effect{Op: action.Test}, action.Effect{Op: action.Test, Masked: true}
	edit, pass, fail := wrote("/p/a.go"), did(action.Succeeded, "", test), did(action.Failed, "secret output", test)
	for name, tt := range map[string]struct {
		events   []event
		want     Standing
		token    string
		verified bool
	}{
		"nothing ran":           {[]event{edit}, Unproven, "", false},
		"passed":                {[]event{edit, fail, edit, pass}, Confirms, "t3", true},
		"passed, no change":     {[]event{pass}, Confirms, "t0", false},
		"failed":                {[]event{edit, pass, fail}, Contradicts, "t2", false},
		"edited after a pass":   {[]event{pass, edit}, Unproven, "t0", false},
		"edited after failing":  {[]event{fail, edit}, Unproven, "t0", false},
		"only documents since":  {[]event{edit, pass, wrote("/p/README.md"), wrote("/tmp/x.py"), wrote("/p/test.log")}, Confirms, "t1", true},
		"requirements since":    {[]event{pass, wrote("/p/requirements.txt")}, Unproven, "t0", false},
		"piped":                 {[]event{edit, did(action.Failed, "", piped)}, Unknown, "t1", false},
		"no status":             {[]event{edit, did("", "", test)}, Unknown, "t1", false},
		"interrupted":           {[]event{did(action.Interrupted, "PASS", test)}, Unknown, "t0", false},
		"piped, with summary":   {[]event{did(action.Succeeded, "=== 7 failed, 40 passed in 1.2s ===", piped)}, Contradicts, "t0", false},
		"then a failed push":    {[]event{did(action.Failed, "", test, action.Effect{Op: action.Push})}, Unknown, "t0", false},
		"the project's script":  {[]event{edit, did(action.Succeeded, "5 passed in 0.1s", action.Effect{Op: action.Run})}, Confirms, "t1", true},
		"a script that says OK": {[]event{edit, fail, did(action.Succeeded, "OK", action.Effect{Op: action.Run})}, Contradicts, "t1", false},
		"an old log":            {[]event{edit, did(action.Succeeded, "5 passed in 0.1s", action.Effect{Op: action.Read})}, Unproven, "", false},
	} {
		data, _ := json.Marshal(record(tt.events...))
		var r Record
		if err := json.Unmarshal(data, &r); err != nil || strings.Contains(string(data), "secret") {
			t.Fatalf("%s: stored as %s (%v)", name, data, err)
		}
		if c := r.Check("All tests pass."); c.Standing != tt.want || c.Token != tt.token || c.Evidence == "" || r.Verified() != tt.verified {
			t.Errorf("%s: %+v, verified %v; want %s at %q, %v", name, c, r.Verified(), tt.want, tt.token, tt.verified)
		}
		if c := r.Check("I changed the parser."); c != (Check{}) {
			t.Errorf("%s: no claim got %+v", name, c)
		}
	}
}

func TestBuildClaims(t *testing.T) {
	test, build := action.Effect{Op: action.Test}, action.Effect{Op: action.Build}
	for _, tt := range []struct {
		record  Record
		message string
		want    Standing
	}{
		{record(did(action.Succeeded, "", test)), "It compiles.", Confirms},
		{record(did(action.Succeeded, "", build)), "Build and tests pass.", Unproven},
		{record(did(action.Succeeded, "", test), did(action.Failed, "", build)), "Build and tests pass.", Contradicts},
		{record(did(action.Failed, "", build, test)), "The build passes.", Unknown},
		{record(did("", "error: could not compile `a`", build)), "The build passes.", Contradicts},
	} {
		if c := tt.record.Check(tt.message); c.Standing != tt.want || c.Unfounded() != (tt.want == Unproven || tt.want == Contradicts) {
			t.Errorf("%+v, %q: %+v, want %s", tt.record, tt.message, c, tt.want)
		}
	}
}

func TestSummary(t *testing.T) {
	for want, outputs := range map[Outcome][]string{
		Passed: {
			"ok  \texample.com/a\t0.01s\n", "\x1b[32m=== 5 passed, 1 xfailed in 0.3s ===\x1b[0m", "Ran 3 tests in 0.1s\r\n\r\nOK\r\n", "Tests:       4 passed, 4 total",
			"test result: ok. 3 passed; 0 failed", "12 examples, 0 failures", "  8 passing (20ms)", "[INFO] Tests run: 4, Failures: 0, Errors: 0",
		},
		Failed: {
			"FAIL\texample.com/a\t0.1s\nok  \texample.com/b\t0.1s", "= 1 failed, 4 passed in 1s =", "FAILED (errors=1)", "Tests:       1 failed, 3 passed, 4 total",
			"test result: FAILED. 2 passed; 1 failed", "12 examples, 2 failures", "  8 passing\n  1 failing", "ℹ fail 2",
		},
		Unseen: {"", "OK", "connection failed, retrying", "the check passed", "no tests ran in 0.01s"},
	} {
		for _, output := range outputs {
			if got := summary(output); got != want {
				t.Errorf("%q is %s, want %s", output, got, want)
			}
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("All 3/3 tests pass, but “x” doesn't.\n```")
	f.Fuzz(func(t *testing.T, text string) {
		if c := record(did("", text, action.Effect{Op: action.Test}), wrote("/p/a.go")).Check(text); c.Standing != NoClaim && c.Standing != Unproven {
			t.Errorf("after an edit, %q is %+v", text, c)
		}
	})
}

func BenchmarkNote(b *testing.B) {
	result := &action.Result{Output: strings.Repeat("a line of some program's ordinary output\n", 100)}
	var r Record
	for b.Loop() {
		r.Note(result, []action.Effect{{Op: action.Run}}, "t")
	}
}
