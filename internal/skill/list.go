package skill

import (
	"cmp"
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

// A Listed is a skill with its signature: "unsigned", "signed", "untrusted" or "invalid".
type Listed struct {
	Found
	Eligible  bool   `json:"eligible"`
	Signature string `json:"signature"`
	Key       string `json:"key,omitempty"`
}

// List checks the skills' signatures, and sorts them by host and name. doubt says
// why a skill's key is not good enough, or returns "".
func List(found []Found, doubt func(*action.Skill) string) []Listed {
	listed := []Listed{}
	for _, f := range found {
		listed = append(listed, withSignature(f, doubt))
	}
	slices.SortStableFunc(listed, func(a, b Listed) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Name, b.Name)) })
	return listed
}

func withSignature(f Found, doubt func(*action.Skill) string) Listed {
	s := Look(f.Dir)
	l := Listed{Found: f, Signature: "signed", Key: s.Key}
	switch doubted := doubt(&s) != ""; {
	case s.Problem != "", s.Key == "" && doubted:
		l.Signature = "invalid"
	case s.Key == "":
		l.Signature = "unsigned"
	case doubted:
		l.Signature = "untrusted"
	}
	s.ByHost = true
	if why := cmp.Or(s.Problem, doubt(&s)); why != "" {
		l.Blocked = append(l.Blocked, why)
	}
	l.Eligible = len(l.Blocked) == 0
	return l
}

// Dirs returns the skills' folders.
func Dirs(found []Found) (dirs []string) {
	for _, f := range found {
		dirs = append(dirs, f.Dir)
	}
	return dirs
}
