package trust

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/action"
)

func TestRecordKeepsItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r Record
		now, morning := noon, action.Vector{}
		for i := range rapid.IntRange(1, 60).Draw(t, "pieces") {
			if rapid.IntRange(0, 9).Draw(t, "night") == 0 {
				now, morning = now.Add(day), r.Vector()
			}
			m, before := rapid.SampledFrom(meanings).Draw(t, "sign"), r.Vector()
			e := Evidence{m.sign, fmt.Sprint(i), now}
			r.Add(e)
			after := r.Vector()
			for d := range after {
				if score := Dimension(d).Of(after); score < 0 || score > Full || after[d]-morning[d] > dailyGain {
					t.Fatalf("%s went from %d to %d today", Dimensions[d], morning[d], after[d])
				}
			}
			pardoned := Record{r.Past, slices.Clone(r.Recent)}
			if pardoned.Strike(func(other Evidence) bool { return other == e }); pardoned.Vector() != before {
				t.Fatalf("striking %s left %v, not %v", m.sign, pardoned.Vector(), before)
			}
		}
	})
}

func TestOldEvidenceStillCounts(t *testing.T) {
	var r Record
	r.Add(Evidence{Sign: SignTested, At: noon})
	for range keptEvidence {
		r.Add(Evidence{Sign: SignDrifted, At: noon})
	}
	if len(r.Recent) != keptEvidence || tests.Of(r.Vector()) != 510 || r.Capabilities()[tests].Evidence[0].Count != 1 {
		t.Error(len(r.Recent), r.Capabilities())
	}
}

func TestResetKeepsOnlyLosses(t *testing.T) {
	var r Record
	for _, sign := range []Sign{SignTested, SignViolated, SignReset} {
		r.Add(Evidence{Sign: sign, At: noon})
	}
	if v := r.Vector(); tests.Of(v) != Start || security.Of(v) != 400 {
		t.Error(v)
	}
}

func TestFailingNeverTakesWriting(t *testing.T) {
	var r Record
	for i := range 50 {
		r.Add(Evidence{Sign: SignFailed, At: noon.Add(time.Duration(i) * time.Hour)})
	}
	if lacks := Write.Lacks(r.Vector(), Start, 200); lacks != nil || reliability.Of(r.Vector()) != 400 {
		t.Error(lacks, r.Vector())
	}
}

func TestDebtTakesSovereignty(t *testing.T) {
	for debt, want := range map[float64]action.Score{0: 800, 30: 792, 1500: 400, 3000: 0, 9000: 0} {
		if got := Sovereignty(action.Standing{Score: 800, Active: noon, Debt: debt}, noon); got != want {
			t.Errorf("debt %v: want %s, got %s", debt, want, got)
		}
	}
}

func TestPropose(t *testing.T) {
	yes := func(n int, at action.Score) []Sample { return slices.Repeat([]Sample{{at, true}}, n) }
	for name, test := range map[string]struct {
		samples []Sample
		want    action.Score
	}{
		"no samples":           {nil, 700},
		"too few":              {yes(9, 600), 700},
		"enough":               {yes(10, 600), 600},
		"all above it":         {yes(10, 900), 700},
		"a no below":           {slices.Concat(yes(10, 520), yes(10, 600), []Sample{{550, false}}), 600},
		"a no above":           {append(yes(10, 600), Sample{750, false}), 751},
		"a no above them all":  {append(yes(10, 600), Sample{650, false}), 700},
		"a no at the very top": {[]Sample{{Full, false}}, Full},
	} {
		if got := Propose(700, test.samples); got != test.want {
			t.Errorf("%s: want %s, got %s", name, test.want, got)
		}
	}
}
