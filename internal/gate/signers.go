package gate

import (
	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// Signers is what decides whether a skill's signature, or its lack of one, is good enough.
type Signers struct {
	Authors Authors `json:"authors"`
	// Folders maps each folder that was seen with a signature to the key that made
	// it, or to "" if it was never seen intact.
	Folders map[string]string `json:"folders"`
}

// Doubt says why a skill may not be used, or returns "". Once a folder was signed,
// deleting the signature or signing it under an unknown name does not clear it.
func (all Signers) Doubt(s *action.Skill) string {
	if doubt := all.Authors.Doubt(s); doubt != "" {
		return doubt
	}
	switch earlier, wasSigned := all.Folders[s.Dir]; {
	case !wasSigned || s.Problem != "":
	case s.Key == "":
		return "it was signed, and its SKILL.sig is gone"
	case earlier != "" && earlier != s.Key && !all.Authors.trusts(s.Key):
		return "it was signed by another key, and the new one is not trusted"
	}
	return ""
}

// signedMark names the record of one folder. A team's machines each have their own folders.
func signedMark(tx *store.Tx, dir string) string {
	own, _ := tx.Ledger()
	return "signed skill " + own.ID + " " + dir
}

func loadSigners(tx *store.Tx, skills ...action.Skill) Signers {
	all := Signers{Authors: append(Authors{}, store.Mark[Authors](tx, authorsMark)...), Folders: map[string]string{}}
	for _, s := range skills {
		// A link in the place of a signed folder answers for that folder.
		for _, dir := range []string{s.Entry, s.Dir} {
			if key := store.Mark[*string](tx, signedMark(tx, dir)); key != nil {
				all.Folders[s.Dir] = *key
			}
		}
	}
	return all
}

// rememberSigner notes that a skill's folder has a signature. Only a trusted key
// replaces the one that is remembered.
func rememberSigner(tx *store.Tx, s *action.Skill) {
	if s == nil || s.Dir == "" || s.Key == "" && s.Problem == "" {
		return
	}
	all := loadSigners(tx, *s)
	earlier, wasSigned := all.Folders[s.Dir]
	if !wasSigned || s.Key != earlier && s.Key != "" && (earlier == "" || all.Authors.trusts(s.Key)) {
		tx.PutMark(signedMark(tx, s.Dir), s.Key)
	}
}

// Signers remembers which of the skills are signed, and returns what to judge them by.
func (g *Gate) Signers(skills []action.Skill) (all Signers, err error) {
	err = g.update(func(v *visit) error {
		for _, s := range skills {
			rememberSigner(v.Tx, &s)
		}
		all = loadSigners(v.Tx, skills...)
		return nil
	})
	return all, err
}

// NoteUnsigned records that the owner has made a skill an unsigned one again.
func (g *Gate) NoteUnsigned(s action.Skill) error {
	return g.update(func(v *visit) error {
		v.note(ledger.Owner, ledger.Config, "skill unsigned", s.String())
		v.PutMark(signedMark(v.Tx, s.Dir), nil)
		v.PutMark(signedMark(v.Tx, s.Entry), nil)
		return nil
	})
}
