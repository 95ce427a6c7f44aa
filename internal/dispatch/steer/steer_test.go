package steer

import (
	"os"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
)

// score places each labelled request, and returns the share on the right tier.
func score(t *testing.T, file string, miss func(want Hardness, text string, got Placement)) float64 {
	text, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var all, right, exact, doubted int
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		want, got := Hardness(line[0]-'0'), Place(line[2:])
		if all++; got.Tier == want.Tier() {
			right++
		} else {
			miss(want, line[2:], got)
		}
		if got.Hardness == want {
			exact++
		}
		if got.Doubtful() {
			doubted++
		}
		if want == Critical && got.Tier == action.Local {
			t.Errorf("critical work goes to the local model: %s", line[2:])
		}
	}
	t.Logf("of %d: %d on the right tier, %d of the right hardness, %d sent to a person", all, right, exact, doubted)
	return float64(right) / float64(all)
}

func TestTuningSet(t *testing.T) {
	score(t, "tuning.txt", func(want Hardness, text string, got Placement) {
		t.Errorf("want %d, got %d by %q: %s", want, got.Hardness, got.Signs, text)
	})
}

// Its misses are counted and never shown, so that nobody tunes on them.
func TestHeldOutSet(t *testing.T) {
	misses := map[string]int{}
	share := score(t, "held-out.txt", func(want Hardness, _ string, got Placement) { misses[string(want.Tier()+" as "+got.Tier)]++ })
	if t.Log(misses); share < 0.85 {
		t.Errorf("the tier is right for %.1f%%, want 85%%", 100*share)
	}
}

func TestGrid(t *testing.T) {
	for text, want := range map[string]string{
		"Set the goals and the roadmap for the API":   "A2 Strategy.Goal : C1 Operations.Grid, architect",
		"Is this licence in line with our policy?":    "A1 Strategy.Law : A1 Strategy.Law, vault",
		"DEBUG the FLAKY tests that make releases go": "C2 Operations.Loop : C3 Operations.Flow, laboratory",
		"": "C Operations : C Operations, builder",
	} {
		if p := Place(text); string(p.Row+" : "+p.Column)+", "+p.Room != want {
			t.Errorf("%q: got %+v, want %s", text, p, want)
		}
	}
}

func TestWhatItCannotReadIsNotLocal(t *testing.T) {
	for _, text := range []string{"生产数据库正在损坏，我们该怎么办", "Translate this: " + strings.Repeat("lorem ipsum ", 1e5)} {
		if p := Place(text); p.Tier != action.Standard {
			t.Errorf("%.40q: got %+v", text, p)
		}
	}
}

func TestEverySignHasAKind(t *testing.T) {
	for _, list := range signs() {
		for _, s := range list {
			if s.kind < 0 {
				t.Errorf("%q stands under an unknown heading", s.text)
			}
		}
	}
}

func FuzzPlace(f *testing.F) {
	f.Add("please, what is a breach?")
	f.Fuzz(func(t *testing.T, text string) {
		if p := Place(text); p.Hardness.Name() == "" || p.Confidence <= 0 || p.Confidence > 1 || len(p.Signs) == 0 {
			t.Errorf("got %+v", p)
		}
	})
}
