package trust

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/action"
)

const threshold = 300

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

// live applies events an hour apart, as the gate would, and returns when the last was.
func live(s *action.Standing, now time.Time, events ...Event) time.Time {
	for _, e := range events {
		now = now.Add(time.Minute)
		Apply(s, e, now)
		Swan(s, threshold, action.Fall{At: now})
	}
	return now
}

func times(n int, e Event) (events []Event) {
	for range n {
		events = append(events, e)
	}
	return events
}

func TestEvents(t *testing.T) {
	for name, test := range map[string]struct {
		from   action.Score
		events []Event
		want   action.Score
		level  string
		resets int
	}{
		"routine work stops at 0.6":     {590, times(40, Succeeded), 600, "medium", 0},
		"routine work takes none away":  {800, times(1, Succeeded), 800, "high", 0},
		"a day earns at most 0.1":       {500, times(20, Verified), 600, "medium", 0},
		"one reward is at most 0.05":    {900, []Event{{Amount: 500, Limit: Full}}, 950, "full", 0},
		"failures stop at 0.4":          {500, times(5, Failed), 400, "low", 0},
		"a failure gives none back":     {300, times(1, Contradicted), 300, "low", 0},
		"the threshold itself is safe":  {500, times(2, Violated), 300, "low", 0},
		"below it is a reset":           {500, times(3, Violated), 500, "medium", 1},
		"tampering resets at once":      {500, times(1, Tampered), 500, "medium", 1},
		"zero bans":                     {300, times(1, Tampered), 0, "banned", 0},
		"a third reset in a week bans":  {500, times(3, Tampered), 200, "banned", 2},
		"a banned agent earns no trust": {300, []Event{Tampered, Approved}, 0, "banned", 0},
	} {
		s := action.Standing{Score: test.from, Active: noon}
		now := live(&s, noon, test.events...)
		if s.Score != test.want || Level(s, now) != test.level || Resets(s, now) != test.resets {
			t.Errorf("%s: got %s, %s, %d resets", name, s.Score, Level(s, now), Resets(s, now))
		}
	}
}

func TestTime(t *testing.T) {
	s := action.Standing{Score: 535, Active: noon}
	for days, want := range map[time.Duration]action.Score{-3: 535, 0: 535, 2: 515, 30: 500} {
		if got := Faded(s, noon.Add(days*day)); got != want {
			t.Errorf("after %d idle days: %s", days, got)
		}
	}
	if got := Faded(action.Standing{Score: 400, Active: noon}, noon.Add(week)); got != 400 {
		t.Errorf("idleness moved a low score to %s", got)
	}

	s = New(noon)
	live(&s, noon, times(10, Verified)...)
	if live(&s, noon.Add(-2*day), Verified); s.Score != 600 {
		t.Errorf("setting the clock back paid: %s", s.Score)
	}
	if live(&s, noon.Add(day), Verified); s.Score != 620 {
		t.Errorf("the next day earned nothing: %s", s.Score)
	}

	s = New(noon)
	now := live(&s, noon, Tampered, Tampered)
	if Sovereignty(s, now) != 390 || Sovereignty(s, now.Add(day)) != 500 || !Revoked(s, noon) || Revoked(s, now.Add(time.Second)) {
		t.Errorf("after a reset: %+v", s)
	}
	if live(&s, now.Add(week), Tampered); Banned(s) {
		t.Error("resets over a week old counted")
	}
}

func TestPardonReversesTheLastPenalty(t *testing.T) {
	all := []Event{Succeeded, Approved, Verified, Failed, Violated, Tampered}
	rapid.Check(t, func(t *rapid.T) {
		s := New(noon)
		now := live(&s, noon, rapid.SliceOfN(rapid.SampledFrom(all), 0, 12).Draw(t, "past")...).Add(time.Minute)
		if s.Score < 0 || s.Score > Full || !Banned(s) && s.Score < threshold {
			t.Fatalf("an impossible standing: %+v", s)
		}
		if Banned(s) {
			return
		}
		score, resets := s.Score, Resets(s, now)
		amount := -Apply(&s, rapid.SampledFrom(all[3:]).Draw(t, "penalty"), now)
		fell := Swan(&s, threshold, action.Fall{At: now})
		if _, reversed := Pardon(&s, amount, now, threshold); reversed != fell || s.Score != score || Resets(s, now) != resets || Banned(s) {
			t.Fatalf("want score %s and %d resets, got %+v", score, resets, s)
		}
	})
}

func TestPardonOfAnEarlierPenalty(t *testing.T) {
	s := New(noon)
	live(&s, noon, times(3, Violated)...)
	if _, reversed := Pardon(&s, 100, noon.Add(time.Minute), threshold); !reversed || s.Score != 300 {
		t.Errorf("two penalties stand, so want 0.3 and no reset: %+v", s)
	}

	s = New(noon)
	now := live(&s, noon, times(3, Tampered)...)
	if Pardon(&s, 300, noon.Add(time.Minute), threshold); Banned(s) || Resets(s, now) != 2 {
		t.Errorf("two resets stand, so want no ban: %+v", s)
	}

	s = New(noon)
	Unban(&s, live(&s, noon, times(3, Tampered)...).Add(time.Minute))
	if Pardon(&s, 300, noon.Add(time.Minute), threshold); s.Score != Start {
		t.Errorf("a penalty that an unban wiped out was paid back: %+v", s)
	}
}
