package loop

import _ "embed" // for Skill

// Skill is the text of a SKILL.md that teaches an agent the loop, and how to
// behave when Belay asks, refuses or stops it.
//
//go:embed SKILL.md
var Skill string
