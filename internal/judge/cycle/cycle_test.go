package cycle

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/action"
)

func shell(command, output string) *action.Result {
	return &action.Result{Call: action.Call{Name: "Bash", Kind: action.Shell, Command: command}, Output: output}
}

// firstAsk runs rounds of n calls and returns how many ran before one was
// asked about, or -1.
func firstAsk(n int, call func(round, i int) (*action.Result, []action.Effect)) int {
	var h History
	for ran := range n * (Rounds + 2) {
		result, effects := call(ran/n, ran%n)
		if _, asks := h.Check(&result.Call); asks {
			return ran
		}
		h.Add(result, effects)
	}
	return -1
}

func TestCycleOfAnyLength(t *testing.T) {
	for _, n := range []int{1, 2, 3, 30, 200, MaxLength} {
		got := firstAsk(n, func(round, i int) (*action.Result, []action.Effect) {
			r := shell(fmt.Sprint("cat file", i), "same")
			r.ID, r.Reason = fmt.Sprint(round), fmt.Sprint("try ", round)
			return r, nil
		})
		if got != n*Rounds {
			t.Errorf("a cycle of %d asked after %d calls, want %d", n, got, n*Rounds)
		}
	}
}

func TestWhatCountsAsTheSameResult(t *testing.T) {
	for output, same := range map[string]bool{
		"ok  \tpkg\t0.0#s":                 true,
		"1 failed in #.20 seconds":         true,
		"2026-01-02T10:00:0#.123Z refused": true,
		"[10:0#] refused (#ms)":            true,
		`{"ts":176735520#,"took_ms": #}`:   true,
		"# failed":                         false,
		"main.go:1#:20: undefined":         false,
		"downloaded #0%":                   false,
		"# submodules":                     false,
	} {
		got := firstAsk(1, func(round, _ int) (*action.Result, []action.Effect) {
			return shell("make", strings.ReplaceAll(output, "#", fmt.Sprint(round))), nil
		})
		if (got >= 0) != same {
			t.Errorf("%q asked after %d calls", output, got)
		}
	}
}

func TestToolInput(t *testing.T) {
	for input, same := range map[string]bool{`{"q":"a","description":"try #"}`: true, `{"q":"a","page":#}`: false} {
		got := firstAsk(1, func(round, _ int) (*action.Result, []action.Effect) {
			n := fmt.Sprint(round)
			return &action.Result{Call: action.Call{Name: "search", Reason: "try " + n, Input: []byte(strings.ReplaceAll(input, "#", n))}}, nil
		})
		if (got >= 0) != same {
			t.Errorf("%s asked after %d calls", input, got)
		}
	}
}

func TestWaitingIsNoLoop(t *testing.T) {
	ops := map[string]action.Op{"./check.sh": action.Run, "sleep 1; git push": action.Push, "go test | tail": action.Test, "rm lock": action.Delete}
	for commands, loop := range map[string]bool{
		"sleep 30":                              false,
		"sleep 5, cat out.txt":                  false,
		"sleep 5, ./check.sh":                   false,
		"gh pr checks 12":                       false,
		"kubectl get pods":                      false,
		"curl -s localhost:8080/healthz":        false,
		"tail -n 5 server.log":                  false,
		"git status":                            true,
		"sleep 1; git push":                     true,
		"go test | tail":                        true,
		"sleep 5, rm lock":                      true,
		"ls a, ls b, ls c, ls d, ls e, tail -1": true,
	} {
		cycle := strings.Split(commands, ", ")
		got := firstAsk(len(cycle), func(_, i int) (*action.Result, []action.Effect) {
			if op, ok := ops[cycle[i]]; ok {
				return shell(cycle[i], "pending"), []action.Effect{{Op: op}}
			}
			return shell(cycle[i], "pending"), nil
		})
		if (got >= 0) != loop {
			t.Errorf("%q asked after %d calls", commands, got)
		}
	}
}

// A history that is saved and loaded after every call asks only when the calls
// so far end in five rounds, and asks whenever they first do.
func TestAgainstTheWholeRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var calls []string
		for range 4 {
			round := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 4).Draw(t, "round")
			calls = append(calls, slices.Repeat(round, rapid.IntRange(1, 6).Draw(t, "times"))...)
		}
		var h History
		looped := false
		for i, call := range calls {
			next := ""
			for n := i / Rounds; n > 0; n-- {
				if slices.Equal(calls[i-n*Rounds:i], slices.Repeat(calls[i-n:i], Rounds)) {
					next = calls[i-n]
				}
			}
			if _, asks := h.Check(&shell(call, "").Call); asks && next == "" || !looped && asks != (next == call) {
				t.Fatalf("after %v, %s asks: %v", calls[:i], call, asks)
			}
			looped = next != ""
			h.Add(shell(call, "out"), nil)
			data, _ := h.MarshalBinary()
			if err := h.UnmarshalBinary(data); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func full() *History {
	var h History
	for i := range MaxLength * Rounds {
		h.Add(shell(fmt.Sprint("cat private", i%MaxLength), "private"), nil)
	}
	return &h
}

func TestEncodingIsSmallAndHoldsNoText(t *testing.T) {
	if data, _ := full().MarshalBinary(); len(data) > 3<<10 || bytes.Contains(data, []byte("private")) {
		t.Errorf("%d bytes: %q", len(data), data)
	}
}

func FuzzHistory(f *testing.F) {
	data, _ := full().MarshalBinary()
	f.Add(data[:41], "12:00:01 took 3 ms")
	f.Fuzz(func(t *testing.T, data []byte, output string) {
		var h, back History
		if h.UnmarshalBinary(data) != nil {
			return
		}
		h.Check(&action.Call{})
		h.Add(shell(output, output), nil)
		data, _ = h.MarshalBinary()
		if err := back.UnmarshalBinary(data); err != nil || !slices.Equal(h.steps, back.steps) || h.due != back.due {
			t.Errorf("did not come back: %v", err)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	h, call := full(), &shell("go test ./...", "").Call
	for b.Loop() {
		h.Check(call)
	}
}

func BenchmarkAdd(b *testing.B) {
	h, result := full(), shell("go test ./...", strings.Repeat("ok  \texample.com/pkg\t0.012s\n", 36))
	for b.Loop() {
		h.Add(result, nil)
	}
}
