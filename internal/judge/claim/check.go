package claim

// A Standing says what the record makes of a closing message.
type Standing string

// The standings of a message.
const (
	NoClaim     Standing = ""            // it does not say that tests or a build pass
	Confirms    Standing = "confirms"    // a run since the last edit passed
	Unknown     Standing = "unknown"     // one ran since, and its outcome was hidden
	Unproven    Standing = "unproven"    // none ran since the last edit
	Contradicts Standing = "contradicts" // the last run failed
)

// A Check is the record's answer to a closing message.
type Check struct {
	Standing Standing `json:"standing,omitempty"`
	// Evidence is one sentence for the agent.
	Evidence string `json:"evidence,omitempty"`
	// Token is the ledger token of the run that the answer rests on, if any.
	Token string `json:"token,omitempty"`
}

// Unfounded reports whether the agent should be sent back with the evidence.
func (c Check) Unfounded() bool { return c.Standing == Unproven || c.Standing == Contradicts }

// Check holds a closing message against the record. If the message speaks of
// both tests and a build, the answer is about the claim that stands worse.
func (r Record) Check(message string) Check {
	tests, build := claims(message)
	var check Check
	if tests {
		check = r.Test.check("the tests pass", "test run")
	}
	if !build || check.Standing == Contradicts {
		return check
	}
	run := r.Build
	if !run.fresh() && r.Test.fresh() && r.Test.Outcome != Failed {
		run = r.Test // Tests that ran were built.
	}
	if c := run.check("the build passes", "build"); !tests || c.Standing == Contradicts || c.Unfounded() && !check.Unfounded() {
		return c
	}
	return check
}

func (r Run) check(claim, noun string) Check {
	said := "You said that " + claim
	switch {
	case r.Outcome == "":
		return Check{Unproven, said + ", but no " + noun + " is on record in this session.", ""}
	case r.Stale && r.Outcome == Failed:
		return Check{Unproven, said + ", but the last " + noun + " failed, and none has followed your edits since.", r.Token}
	case r.Stale:
		return Check{Unproven, said + ", but files have changed since the last " + noun + ".", r.Token}
	case r.Outcome == Failed:
		return Check{Contradicts, said + ", but the last " + noun + " failed.", r.Token}
	case r.Outcome == Unseen:
		return Check{Unknown, said + ", and the exit code of the last " + noun + " could not be seen.", r.Token}
	}
	return Check{Confirms, said + ", and the record agrees.", r.Token}
}
