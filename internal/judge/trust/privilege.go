package trust

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

// A Privilege is something that an agent may do unasked while it is capable
// and sovereign enough.
type Privilege struct {
	// Name is its key under [trust.privileges], which sets the sovereignty it needs.
	Name, What string
	// Autonomous reports that it holds only while autonomy is on.
	Autonomous bool
	needs      []need
}

type need struct {
	Dimension
	least action.Score
}

// The privileges. A new agent holds the first two.
var (
	Write   = &Privilege{"write", "write and delete in the project", false, []need{{reliability, 400}, {dataIntegrity, 300}}}
	Send    = &Privilege{"send", "send and push", false, []need{{communication, 400}, {accountability, 400}}}
	Discard = &Privilege{"discard", "discard work under a snapshot", false, []need{{security, 600}, {reliability, 600}, {dataIntegrity, 600}}}
	Skip    = &Privilege{"skip", "skip the host's prompt", true, []need{{security, 700}, {reliability, 700}}}
	Deploy  = &Privilege{"deploy", "deploy", true, []need{{codeQuality, 800}, {tests, 700}, {security, 600}, {reliability, 700}}}

	Privileges = []*Privilege{Write, Send, Discard, Skip, Deploy}
)

// minOverlap is the share of a privilege's dimensions that must be met.
const minOverlap = 0.8

// Lacks says what keeps an agent from the privilege. It is empty if nothing does.
func (p *Privilege) Lacks(v action.Vector, sovereignty, threshold action.Score) (lacks []string) {
	for _, n := range p.needs {
		if score := n.Of(v); score < n.least {
			lacks = append(lacks, fmt.Sprintf("%s %s of %s", Dimensions[n.Dimension], score, n.least))
		}
	}
	if overlap := float64(len(p.needs)-len(lacks)) / float64(len(p.needs)); overlap >= minOverlap {
		lacks = nil
	}
	if sovereignty < threshold {
		lacks = append(lacks, fmt.Sprintf("sovereignty %s of %s", sovereignty, threshold))
	}
	return lacks
}

// A Sample is what a person made of a call that turned on a privilege, and the
// agent's sovereignty at the time.
type Sample struct {
	Sovereignty action.Score
	Approved    bool
}

// MinSamples is how many approvals it takes to propose a lower threshold.
const MinSamples = 10

// Propose returns a threshold above every sample that was not approved. It is
// lower than the present one only as far as enough approvals reach.
func Propose(threshold action.Score, samples []Sample) action.Score {
	var floor action.Score
	for _, s := range samples {
		if !s.Approved {
			floor = max(floor, min(s.Sovereignty+1, Full))
		}
	}
	above := slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return !s.Approved || s.Sovereignty < floor })
	if len(above) < MinSamples {
		return max(threshold, floor)
	}
	lowest := slices.MinFunc(above, func(a, b Sample) int { return cmp.Compare(a.Sovereignty, b.Sovereignty) })
	return max(min(threshold, lowest.Sovereignty), floor)
}
