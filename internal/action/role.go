package action

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A Role is what an agent was registered for. It can only tighten.
type Role struct {
	Purpose string `json:"purpose,omitempty"`
	// Effects are what it may do unasked. None means any.
	Effects []Op `json:"effects,omitempty"`
	// Scope lists the directories outside which it may change nothing.
	Scope []string `json:"scope,omitempty"`
}

// Check returns what is wrong with the role.
func (r Role) Check() error {
	for _, op := range r.Effects {
		if !op.Valid() {
			return fmt.Errorf("%.40q is not an effect; want one of %v", op, Ops())
		}
	}
	for _, dir := range r.Scope {
		if !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "~/") {
			return fmt.Errorf("the scope %.80q must start with / or ~/", dir)
		}
	}
	return nil
}
