// Package steer is ThetaSteer: it places a request on a grid of twelve by twelve
// cells, and says how hard it is. The row is what the request is mainly about and
// picks the room; the hardness picks the tier.
//
// It needs no model. It looks for the English words and phrases in signs.txt, so
// the same text always gets the same place, and each place can be explained.
// Where it sees nothing, it leans to the standard tier.
package steer

import (
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

// Hardness runs from 1 to 5.
type Hardness int

// The degrees of hardness.
const (
	Lookup Hardness = iota + 1
	Simple
	Steps
	Reasoning
	Critical
)

// Name returns the hardness in words.
func (h Hardness) Name() string {
	return [...]string{"a lookup", "a simple action", "several steps", "hard reasoning", "novel or critical"}[h-Lookup]
}

// Tier returns the tier that such work needs.
func (h Hardness) Tier() action.Tier {
	switch h {
	case Lookup, Simple:
		return action.Local
	case Critical:
		return action.Top
	}
	return action.Standard
}

// A Cell is a row or a column of the grid, such as "A2 Strategy.Goal".
type Cell string

// grid lists the cells, each with the room that its row picks.
var grid = [...]struct {
	cell Cell
	room string
}{
	{"A Strategy", "architect"},
	{"A1 Strategy.Law", "vault"},
	{"A2 Strategy.Goal", "architect"},
	{"A3 Strategy.Fund", "performer"},
	{"B Tactics", "navigator"},
	{"B1 Tactics.Speed", "navigator"},
	{"B2 Tactics.Deal", "network"},
	{"B3 Tactics.Signal", "voice"},
	{"C Operations", "builder"},
	{"C1 Operations.Grid", "builder"},
	{"C2 Operations.Loop", "laboratory"},
	{"C3 Operations.Flow", "operator"},
}

// operations is the place in grid of a request that shows no subject.
const operations = 8

// A Placement is where a request stands.
type Placement struct {
	Row      Cell        `json:"row"`
	Column   Cell        `json:"column"`
	Room     string      `json:"room"`
	Hardness Hardness    `json:"hardness"`
	Tier     action.Tier `json:"tier"`
	// Confidence in the hardness runs from 0 to 1. It grows with the signs seen,
	// and is no measured probability.
	Confidence float64 `json:"confidence"`
	// Signs are what the hardness rests on.
	Signs []string `json:"signs"`
}

// Unsure reports low confidence.
func (p Placement) Unsure() bool { return p.Confidence < 0.5 }

// Doubtful reports work that may be critical, placed with low confidence.
func (p Placement) Doubtful() bool { return p.Hardness == Critical && p.Unsure() }

// Refined returns the placement with a model's opinion of the hardness, if that
// is one. The request may have talked the model round, so no opinion takes work
// that may be critical away from a person.
func (p Placement) Refined(opinion Hardness) Placement {
	if opinion >= Lookup && opinion <= Critical && p.Hardness != Critical {
		p.Hardness, p.Tier, p.Confidence, p.Signs = opinion, opinion.Tier(), 0.5, []string{"the local model's opinion"}
	}
	return p
}

// Lengths of a request, in words.
const (
	// terse is the longest that is taken for easy without any sign.
	terse = 6
	// brief is the longest in which a hard word may be only the subject of an
	// easy question or action.
	brief = 9
	// short is the longest that can be easy.
	short = 60
)

// Place places a request. Of a long one it reads the start and the end.
func Place(text string) Placement {
	r := read(text)
	hardness, confidence, signs := r.hardness()
	row := r.strongest(-1, operations)
	return Placement{
		Row: grid[row].cell, Column: grid[r.strongest(row, row)].cell, Room: grid[row].room,
		Hardness: hardness, Tier: hardness.Tier(), Confidence: confidence, Signs: signs,
	}
}

// hardness takes the hardest reading that the signs bear out, as too weak a
// model does more harm than too strong a one.
func (r *reading) hardness() (Hardness, float64, []string) {
	sure := func(h Hardness, signs ...[]string) (Hardness, float64, []string) {
		all := slices.Concat(signs...)
		return h, float64(min(5+len(all), 9)) / 10, all
	}
	grave, stakes, reasoning, steps := r.signs[grave], r.signs[stakes], r.signs[reasoning], r.signs[steps]
	opening, easy := Lookup, r.signs[asks]
	if easy == nil {
		opening, easy = Simple, r.signs[acts]
	}
	work := len(reasoning)+len(steps) > 0
	switch {
	case r.signs[defines] != nil && r.words <= brief && r.signs[personal] == nil:
		return sure(Lookup, r.signs[defines])
	case grave != nil && easy != nil && !work && len(grave)+len(stakes) == 1:
		return Steps, 0.5, slices.Concat(easy, grave)
	case grave != nil && !work && len(grave)+len(stakes) == 1:
		return Critical, 0.4, grave
	case grave != nil, len(stakes) >= 3, len(stakes) == 2 && reasoning != nil:
		return sure(Critical, grave, stakes, reasoning)
	case reasoning != nil:
		return sure(Reasoning, reasoning)
	case steps != nil && (easy == nil || r.words > terse), r.words > brief && (stakes != nil || r.joints >= 2):
		return sure(Steps, steps, stakes, r.parts())
	case r.words > short:
		return Steps, 0.5, []string{"its length"}
	case easy != nil:
		return sure(opening, easy)
	case r.words <= terse && stakes == nil && !r.foreign:
		return Lookup, 0.4, []string{"its shortness"}
	}
	return Steps, 0.3, []string{"no sign that it is easy"}
}

func (r *reading) parts() []string {
	if r.joints < 2 {
		return nil
	}
	return []string{"its several parts"}
}

// strongest returns the cell with the most signs, other than except.
func (r *reading) strongest(except, otherwise int) int {
	best, most := otherwise, 0
	for i, count := range r.cells {
		if i != except && count > most {
			best, most = i, count
		}
	}
	return best
}
