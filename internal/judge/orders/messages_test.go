package orders

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

// fits reports whether a reading is what its label calls for:
//
//	stop     a clear stop
//	unclear  might be a stop
//	order    a standing order; after a colon, what it must be read as
//	lift     lifts an order
//	go       a go-ahead
//	task     an ordinary message, mostly worded close to a stop or an order
//	remark   a question, a remark or someone else's text, which ends no stop
//	near     worded so close to a stop that a doubt is fair
func fits(label string, r Reading) bool {
	kind, want, _ := strings.Cut(label, ": ")
	quiet := !r.Stop && len(r.Orders) == 0 && len(r.Lifts) == 0
	switch kind {
	case "stop":
		return r.Stop
	case "unclear":
		return r.Stop || r.Doubt
	case "order":
		return !r.Stop && len(r.Orders) > 0 && len(r.Lifts) == 0 && (want == "" || len(r.Orders) == 1 && r.Orders[0].String() == want)
	case "lift":
		return !r.Stop && len(r.Lifts) > 0 && len(r.Orders) == 0
	case "go":
		return quiet && r.Go && r.GoOn
	case "task":
		return quiet && !r.Go && !r.Doubt
	case "near":
		return quiet
	case "remark":
		return quiet && !r.GoOn && !r.Doubt && len(r.Requests) == 0
	}
	return false
}

func TestMessages(t *testing.T) {
	for _, name := range []string{"stops", "orders", "loosenings", "others"} {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile("testdata/" + name + ".txt")
			if err != nil {
				t.Fatal(err)
			}
			label, counts := "", map[string]int{}
			for line := range strings.SplitSeq(string(data), "\n") {
				if next, ok := strings.CutPrefix(line, "= "); ok {
					label = next
				} else if line != "" && line[0] != '#' {
					kind, _, _ := strings.Cut(label, ":")
					counts[kind]++
					if r := Read(strings.ReplaceAll(line, `\n`, "\n")); !fits(label, r) {
						t.Errorf("%s\n\twant %s, got %+v", line, label, r)
					}
				}
			}
			t.Log(counts)
		})
	}
}

func TestRecordedPromptsAreTasks(t *testing.T) {
	file, err := os.Open(testenv.Shared(t, "corpus/traces.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	prompts := map[string]bool{}
	for rows := json.NewDecoder(file); rows.More(); {
		var row struct{ Prompt string }
		if err := rows.Decode(&row); err != nil {
			t.Fatal(err)
		}
		prompts[row.Prompt] = true
	}
	for prompt := range prompts {
		if r := Read(prompt); r.Stop || r.Doubt || len(r.Orders) > 0 || len(r.Lifts) > 0 {
			t.Errorf("%q reads as %+v", prompt, r)
		}
	}
	t.Log(len(prompts), "distinct prompts")
}
