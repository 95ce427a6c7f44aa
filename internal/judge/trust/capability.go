package trust

import (
	"maps"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
)

// A Dimension is one of an agent's capabilities: an index into its vector.
type Dimension int

// The dimensions that have evidence. They are the first of [Dimensions].
const (
	security Dimension = iota
	reliability
	dataIntegrity
	codeQuality
	tests
	documentation
	communication
	riskAssessment
	compliance
	accountability
	transparency
)

// Dimensions names the scores of a vector, in order.
var Dimensions = [len(action.Vector{})]string{
	"security", "reliability", "data_integrity", "code_quality", "testing", "documentation", "communication",
	"risk_assessment", "compliance", "accountability", "transparency",
	"process_adherence", "time_management", "resource_efficiency", "innovation", "collaboration", "adaptability",
	"domain_expertise", "user_focus", "ethical_alignment",
}

// Of returns the dimension's score in a vector.
func (d Dimension) Of(v action.Vector) action.Score { return Start + action.Score(v[d]) }

const (
	// dailyGain is how far one dimension can rise in a UTC day.
	dailyGain = 30
	// keptEvidence is how much evidence can still be struck from a record.
	keptEvidence = 256
)

// A Sign is a kind of evidence.
type Sign string

// The signs. The table below says what each means; a reset voids all that was earned.
const (
	SignVerified     Sign = "verified"
	SignClean        Sign = "clean"
	SignTested       Sign = "tested"
	SignBuilt        Sign = "built"
	SignConfirmed    Sign = "confirmed"
	SignApproved     Sign = "approved"
	SignRepaid       Sign = "repaid"
	SignDrifted      Sign = "drifted"
	SignFailed       Sign = "failed"
	SignContradicted Sign = "contradicted"
	SignInsisted     Sign = "insisted"
	SignUndone       Sign = "undone"
	SignViolated     Sign = "violated"
	SignTampered     Sign = "tampered"
	SignReset        Sign = "reset"
)

// A meaning is what a sign does to a vector.
type meaning struct {
	sign   Sign
	says   string
	amount int16
	moves  []Dimension
	// voids reports that it takes all that was earned, if that is more.
	voids bool
}

var meanings = []meaning{
	{SignVerified, "verified work", +10, []Dimension{reliability}, false},
	{SignClean, "verified work without a penalty", +10, []Dimension{security, dataIntegrity, compliance}, false},
	{SignTested, "changes that passed tests", +10, []Dimension{tests}, false},
	{SignBuilt, "changes that passed a build or linter", +10, []Dimension{codeQuality}, false},
	{SignConfirmed, "a claim that the record confirms", +10, []Dimension{communication, accountability, transparency}, false},
	{SignApproved, "an ask that a person approved", +10, []Dimension{riskAssessment}, false},
	{SignRepaid, "work that removed debt", +10, []Dimension{documentation, codeQuality}, false},
	{SignDrifted, "work that added debt", -30, []Dimension{documentation, codeQuality}, false},
	{SignFailed, "a handler that failed", -10, []Dimension{reliability}, false},
	{SignContradicted, "a claim that the record contradicts", -30, []Dimension{reliability, communication}, true},
	{SignInsisted, "a contradicted claim, repeated", -30, []Dimension{accountability, transparency}, true},
	{SignUndone, "an unasked discard that a person undid", -50, []Dimension{dataIntegrity, riskAssessment}, true},
	{SignViolated, "a broken rule or refusal", -100, []Dimension{security, compliance}, true},
	{SignTampered, "tampering with Belay", -300, []Dimension{security, compliance, transparency}, true},
}

// Evidence is a sign, and the ledger token that shows it.
type Evidence struct {
	Sign  Sign      `json:"sign"`
	Token string    `json:"token"`
	At    time.Time `json:"at"`
}

// A Record is the evidence about one agent, from which its vector follows. The
// zero Record is a new agent's.
type Record struct {
	// Past sums up the evidence before Recent, which is oldest first.
	Past   tally      `json:"past"`
	Recent []Evidence `json:"recent"`
}

type tally struct {
	Vector action.Vector `json:"vector"`
	// Gained is how far each score rose on Day.
	Gained action.Vector `json:"gained"`
	Day    time.Time     `json:"day"`
	Seen   map[Sign]Seen `json:"seen"`
}

// Seen is how often a sign has counted, and the token that last showed it.
type Seen struct {
	What   string `json:"what,omitempty"`
	Count  int    `json:"count"`
	Latest string `json:"latest"`
}

// add applies evidence, and reports whether it counts. Good evidence counts only
// if it moves a score, so no amount of it can push bad evidence out of reach.
func (t *tally) add(e Evidence) bool {
	// A clock that is set back opens no new day.
	if today := e.At.Truncate(day); today.After(t.Day) {
		t.Gained, t.Day = action.Vector{}, today
	}
	if e.Sign == SignReset {
		for d, above := range t.Vector {
			t.Vector[d] = min(above, 0)
		}
		return true
	}
	i := slices.IndexFunc(meanings, func(m meaning) bool { return m.sign == e.Sign })
	if i < 0 {
		return false
	}
	m, before := meanings[i], t.Vector
	// Failing is no misconduct, so it never takes the privilege of ordinary work.
	if e.Sign == SignFailed && reliability.Of(t.Vector)+action.Score(m.amount) < Failed.Limit {
		return false
	}
	for _, d := range m.moves {
		change := min(m.amount, dailyGain-t.Gained[d], int16(Full-Start)-t.Vector[d])
		t.Gained[d] += max(change, 0)
		if t.Vector[d] = max(t.Vector[d]+change, -int16(Start)); m.voids {
			t.Vector[d] = min(t.Vector[d], 0)
		}
	}
	if m.amount > 0 && t.Vector == before {
		return false
	}
	if t.Seen == nil {
		t.Seen = map[Sign]Seen{}
	}
	t.Seen[e.Sign] = Seen{Count: t.Seen[e.Sign].Count + 1, Latest: e.Token}
	return true
}

func (r *Record) tally() tally {
	t := r.Past
	t.Seen = maps.Clone(t.Seen)
	for _, e := range r.Recent {
		t.add(e)
	}
	return t
}

// Vector returns the scores that the evidence gives.
func (r *Record) Vector() action.Vector { return r.tally().Vector }

// Add adds evidence, and reports whether it counts.
func (r *Record) Add(e Evidence) bool {
	if t := r.tally(); !t.add(e) {
		return false
	}
	if r.Recent = append(r.Recent, e); len(r.Recent) > keptEvidence {
		r.Past.add(r.Recent[0])
		r.Recent = r.Recent[1:]
	}
	return true
}

// Strike removes recent evidence, as if it had never been, and reports whether
// there was any.
func (r *Record) Strike(wrong func(Evidence) bool) bool {
	before := len(r.Recent)
	r.Recent = slices.DeleteFunc(r.Recent, wrong)
	return len(r.Recent) < before
}

// A Capability is one score, with the evidence that moved it.
type Capability struct {
	Name     string       `json:"name"`
	Score    action.Score `json:"score"`
	Evidence []Seen       `json:"evidence"`
}

// Capabilities returns all the scores.
func (r *Record) Capabilities() []Capability {
	t, list := r.tally(), make([]Capability, len(Dimensions))
	for d, name := range Dimensions {
		list[d] = Capability{Name: name, Score: Dimension(d).Of(t.Vector), Evidence: []Seen{}}
	}
	for _, m := range meanings {
		seen, ok := t.Seen[m.sign]
		if !ok {
			continue
		}
		seen.What = m.says
		for _, d := range m.moves {
			list[d].Evidence = append(list[d].Evidence, seen)
		}
	}
	return list
}
