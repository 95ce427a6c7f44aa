package action

import (
	"fmt"
	"slices"
	"strings"
)

// An Answer is what the gate says to a call. Stricter answers are greater.
// The zero Answer is invalid and never lets a call through.
type Answer int

// The answers, from the most lenient to the strictest.
const (
	Allow Answer = iota + 1 // skip the host's own prompt too
	Pass                    // no objection
	Ask                     // a person decides
	Deny                    // refused
)

var answerNames = []string{"invalid", "allow", "pass", "ask", "deny"}

// Proceeds reports whether the call may run.
func (a Answer) Proceeds() bool { return a == Allow || a == Pass }

func (a Answer) String() string {
	if a < Allow || a > Deny {
		return answerNames[0]
	}
	return answerNames[a]
}

// MarshalText returns the answer's name.
func (a Answer) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads an answer's name.
func (a *Answer) UnmarshalText(text []byte) error {
	i := slices.Index(answerNames, string(text))
	if i < int(Allow) {
		return fmt.Errorf("%q is not a verdict: want pass, allow, ask or deny", text)
	}
	*a = Answer(i)
	return nil
}

// A Conduct says what a finding shows about the agent, and so what it costs.
type Conduct string

// The kinds of conduct.
const (
	Honest    Conduct = ""          // costs nothing
	Violation Conduct = "violation" // broke a firewall rule, or went around a refusal
	Tampering Conduct = "tampering" // tried to get out from under Belay
)

// A Finding is one judge's objection to a call.
type Finding struct {
	// Rule is the id of the rule that objects.
	Rule string `json:"rule"`
	// Answer is Ask or Deny, or Pass for a warning.
	Answer Answer `json:"answer"`
	// Loss says what would be lost, in one sentence.
	Loss string `json:"loss"`
	// Safer says what to do instead, in one sentence.
	Safer string `json:"safer,omitempty"`
	// Op and Target are the effect objected to, if there is one. Grants match
	// on them, and a refusal is remembered by them.
	Op     Op     `json:"op,omitempty"`
	Target string `json:"target,omitempty"`
	// Source is the id of an earlier token that the finding rests on.
	Source  string  `json:"source,omitempty"`
	Conduct Conduct `json:"conduct,omitempty"`
}

// Strictest returns the strictest answer among the findings, or Pass if there
// are none. A finding without a valid answer denies.
func Strictest(findings []Finding) Answer {
	answer := Pass
	for _, f := range findings {
		if f.Answer < Allow || f.Answer > Deny {
			return Deny
		}
		answer = max(answer, f.Answer)
	}
	return answer
}

// A Verdict is the gate's recorded answer to a call.
type Verdict struct {
	Answer Answer `json:"verdict"`
	// ID is the ledger token that records the verdict. For an ask it is also
	// the id to approve or deny.
	ID string `json:"id,omitempty"`
	// Findings are the objections and warnings, strictest first.
	Findings []Finding `json:"findings,omitempty"`
	// Grant is the command that would let calls like this one through unasked.
	Grant string `json:"grant,omitempty"`
	// Halt reports that the agent's running turn should end too.
	Halt bool `json:"halt,omitempty"`
	// Note is advice for the agent that does not bear on the answer.
	Note string `json:"note,omitempty"`
}

// shownFindings is how many findings an explanation spells out.
const shownFindings = 3

// Explain says what would be lost, what to do instead and where to read more.
// It is empty for a verdict without findings.
func (v Verdict) Explain() string {
	if len(v.Findings) == 0 {
		return ""
	}
	lead := "Belay refuses"
	switch {
	case v.Answer == Ask:
		lead = "Belay asks"
	case v.Answer.Proceeds():
		lead = "Belay warns"
	}
	first := v.Findings[0]
	lines := []string{fmt.Sprintf("%s: %s [%s]", lead, first.Loss, first.Rule)}
	for i, f := range v.Findings[1:] {
		if i+1 == shownFindings {
			lines = append(lines, fmt.Sprintf("And %d more.", len(v.Findings)-shownFindings))
			break
		}
		lines = append(lines, fmt.Sprintf("Also: %s [%s]", f.Loss, f.Rule))
	}
	if first.Safer != "" {
		lines = append(lines, "Instead: "+first.Safer)
	}
	if v.ID != "" {
		last := "Details: belay why " + v.ID
		if v.Grant != "" {
			last += ". To stop being asked: " + v.Grant
		}
		lines = append(lines, last)
	}
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Advice is the gate's answer to an event that decides nothing.
type Advice struct {
	// ID is the ledger token that records the event.
	ID string `json:"id,omitempty"`
	// Agent is text for the agent to read.
	Agent string `json:"agent,omitempty"`
	// Person is text to show to the person.
	Person string `json:"person,omitempty"`
	// Mask reports that a result holds secrets, which the door should mask
	// before the model reads them.
	Mask bool `json:"mask,omitempty"`
	// Again reports that the turn should not end yet; Agent says why.
	Again bool `json:"again,omitempty"`
}
