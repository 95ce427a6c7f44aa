package gate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// The rules for skills.
const (
	RuleSkillBlocked = "SNAFT-095-SKILL-BLOCKED"
	RuleSkillAuthor  = "SNAFT-096-SKILL-AUTHOR"
	RuleSkillTrust   = "SNAFT-097-SKILL-TRUST"
)

// An Author is a key that the owner has trusted to sign one author's skills.
type Author struct {
	Name string `json:"author"`
	Key  string `json:"key"`
	// ID is the ledger token that records the owner's last word on it, at Since.
	ID      string    `json:"id"`
	Since   time.Time `json:"since"`
	Revoked bool      `json:"revoked,omitempty"`
}

// Authors are all the keys that the owner has spoken of, oldest first.
type Authors []Author

const authorsMark = "skill authors"

// Doubt says why a signed skill's key is not good enough, or returns "".
func (all Authors) Doubt(s *action.Skill) string {
	i := slices.IndexFunc(all, func(a Author) bool { return a.Key == s.Key })
	switch {
	case s.Key == "" || i >= 0 && !all[i].Revoked:
		return ""
	case i >= 0:
		return "its key was revoked"
	case slices.ContainsFunc(all, func(a Author) bool { return a.Name == s.Author }):
		return "its key is not the one trusted for " + s.Author
	case s.ByHost:
		return ""
	}
	return "its key is not trusted"
}

func (all Authors) trusts(key string) bool {
	return slices.ContainsFunc(all, func(a Author) bool { return a.Key == key && !a.Revoked })
}

// checkSkill holds a call that invokes a skill to the skill's terms. A refusal
// costs no trust, as the agent could not have known.
func (v *visit) checkSkill(e *exam) []action.Finding {
	s := e.call.Skill
	if s == nil {
		return nil
	}
	refuse := func(rule, why, safer string) []action.Finding {
		return []action.Finding{{Rule: rule, Answer: action.Deny, Loss: "The skill " + action.Clip(s.Name, maxName) + " is blocked: " + why + ".", Safer: safer}}
	}
	if s.Problem != "" {
		return refuse(RuleSkillBlocked, action.Clip(s.Problem, maxText), "Do without it, and tell the person.")
	}
	if doubt := loadSigners(v.Tx, *s).Doubt(s); doubt != "" && s.Key == "" {
		return refuse(RuleSkillBlocked, doubt, "Do without it. The person can run `belay skills sign` on it, or `belay skills unsign`.")
	} else if doubt != "" {
		return refuse(RuleSkillAuthor, doubt, "The person can get the key from the author, and run `belay skills trust KEY`.")
	}
	if score := v.agent.Standing.Score; score < s.MinTrust {
		return refuse(RuleSkillTrust, fmt.Sprintf("it needs trust %v, and %s has %v", s.MinTrust, v.agent.Name, score), "Do without it, or leave it to an agent with more trust.")
	}
	return nil
}

// Authors returns the keys that are trusted or revoked.
func (g *Gate) Authors() (Authors, error) {
	return store.Read(g.store, func(tx *store.Tx) Authors { return append(Authors{}, store.Mark[Authors](tx, authorsMark)...) })
}

// TrustAuthor trusts a key for the author that it names.
func (g *Gate) TrustAuthor(key string) (author Author, err error) {
	name, _, ok := action.ParseAuthorKey(key)
	if !ok {
		return author, fmt.Errorf("%w: %.100q is not an author's key, which is a name, a colon and 64 hex digits", ErrRefused, key)
	}
	err = g.update(func(v *visit) error {
		author = v.putAuthor(Author{Name: name, Key: key}, "author trusted")
		return nil
	})
	return author, err
}

// RevokeAuthor ends the trust in a key, or in all of an author's, and returns them.
func (g *Gate) RevokeAuthor(keyOrName string) (ended Authors, err error) {
	err = g.update(func(v *visit) error {
		ended = nil
		for _, a := range store.Mark[Authors](v.Tx, authorsMark) {
			if !a.Revoked && (a.Key == keyOrName || a.Name == keyOrName) {
				a.Revoked = true
				ended = append(ended, v.putAuthor(a, "author revoked"))
			}
		}
		if ended == nil {
			return fmt.Errorf("a trusted key for %q: %w; `belay skills trust` lists them", keyOrName, store.ErrNotFound)
		}
		return nil
	})
	return ended, err
}

func (v *visit) putAuthor(a Author, event string) Author {
	// The key stands apart from the name, or the two would be redacted as a password.
	_, digits, _ := strings.Cut(a.Key, ":")
	a.ID, a.Since = v.note(ledger.Owner, ledger.Config, event, a.Name+" signs as "+digits, a.ID), v.now
	others := slices.DeleteFunc(store.Mark[Authors](v.Tx, authorsMark), func(other Author) bool { return other.Key == a.Key })
	v.PutMark(authorsMark, append(others, a))
	return a
}

// SigningKeys returns the directory of the owner's own keys for signing skills.
func (g *Gate) SigningKeys() string { return filepath.Join(g.options.State, "authors") }

// NoteSigned records that the owner signed a skill, and trusts a key that is new.
func (g *Gate) NoteSigned(s action.Skill) error {
	return g.update(func(v *visit) error {
		v.note(ledger.Owner, ledger.Config, "skill signed", s.String())
		v.PutMark(signedMark(v.Tx, s.Dir), s.Key)
		if !slices.ContainsFunc(store.Mark[Authors](v.Tx, authorsMark), func(a Author) bool { return a.Key == s.Key }) {
			v.putAuthor(Author{Name: s.Author, Key: s.Key}, "author trusted")
		}
		return nil
	})
}
