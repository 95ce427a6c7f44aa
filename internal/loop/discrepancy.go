package loop

import (
	"errors"
	"fmt"
)

// A Stage is one of the five steps in which a discrepancy is worked, or its end.
type Stage string

// The stages, in order.
const (
	Causes     Stage = "causes"
	Sources    Stage = "sources"
	Evidence   Stage = "evidence"
	Hypothesis Stage = "hypothesis"
	Test       Stage = "test"
	Explained  Stage = "explained"
	Unsolved   Stage = "unsolved"
)

// maxHypotheses is how many may fail before the matter goes to the person.
const maxHypotheses = 3

// Say tells what to do at the stage.
func (s Stage) Say() string {
	switch s {
	case Causes:
		return "List what could cause the difference."
	case Sources:
		return "Check where each of the two facts comes from, and when it was true."
	case Evidence:
		return "Look for evidence that tells the causes apart."
	case Hypothesis:
		return "Form one hypothesis that fits all the evidence."
	case Test:
		return "Test the hypothesis, and say whether it held."
	case Explained:
		return "The hypothesis held. Go on with the task."
	}
	return "No hypothesis held. Show the person both facts and what you ruled out."
}

// A Discrepancy is a difference between what was expected and what was seen.
// It is worked beside the phases, and shares the loop's log.
type Discrepancy struct {
	loop    *Loop
	stage   Stage
	refuted int
}

// Discrepancy starts on a discrepancy, at the stage Causes.
func (l *Loop) Discrepancy(expected, seen string) *Discrepancy {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.note("discrepancy", fmt.Sprintf("expected %s; saw %s", expected, seen))
	return &Discrepancy{loop: l, stage: Causes}
}

// Report takes the finding of the current stage and returns the next stage.
// Held counts only at Test; a hypothesis that did not hold leads back to Evidence.
func (d *Discrepancy) Report(stage Stage, finding string, held bool) (Stage, error) {
	d.loop.mu.Lock()
	defer d.loop.mu.Unlock()
	next, open := map[Stage]Stage{Causes: Sources, Sources: Evidence, Evidence: Hypothesis, Hypothesis: Test, Test: Explained}[d.stage]
	if !open || stage != d.stage {
		return d.stage, fmt.Errorf("the discrepancy is at %s, not %s: %s", d.stage, stage, d.stage.Say())
	}
	if blank(finding) {
		return d.stage, errors.New("the finding is empty: " + d.stage.Say())
	}
	if stage == Test && !held {
		next = Evidence
		if d.refuted++; d.refuted == maxHypotheses {
			next = Unsolved
		}
	}
	d.loop.note("discrepancy "+string(stage), finding)
	d.stage = next
	return next, nil
}
