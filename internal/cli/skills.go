package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/skill"
)

func (a *app) skills() *cobra.Command {
	cmd := command("skills", "List, sign, verify and run skills", 0, 0, a.listSkills)
	sign := command("sign DIR", "Sign every file of a skill with its author's key", 1, 1, a.signSkill)
	verify := command("verify DIR", "Check a skill's files and its author's key", 1, 1, a.verifySkill)
	unsign := command("unsign DIR", "Delete a skill's signature, and let it be used without one", 1, 1, a.unsignSkill)
	sign.ValidArgsFunction, unsign.ValidArgsFunction, verify.ValidArgsFunction = nil, nil, nil
	cmd.AddCommand(
		command("list", "List OpenClaw's and Claude Code's skills as eligible or blocked", 0, 0, a.listSkills),
		sign, unsign, verify,
		command("trust [KEY]", "Trust an author's key, or list the keys", 0, 1, a.trustAuthor),
		command("revoke KEY|AUTHOR", "End the trust in a key, or in all of an author's", 1, 1, a.revokeAuthor),
		a.runSkill(),
	)
	return cmd
}

// findSkills returns the hosts' skills for the current directory.
func (a *app) findSkills() ([]skill.Found, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	found, err := skill.Find(os.Environ(), dir)
	if err != nil {
		a.remark(err.Error())
	}
	return found, nil
}

func (a *app) listSkills([]string) error {
	found, err := a.findSkills()
	if err != nil {
		return err
	}
	var signers gate.Signers
	if len(found) > 0 {
		if signers, err = call(a, remote.Signers, remote.Folders{Dirs: skill.Dirs(found)}); err != nil {
			return err
		}
	}
	return show(a, skill.List(found, signers.Doubt), a.skillTable)
}

func (a *app) skillTable(listed []skill.Listed) {
	if len(listed) == 0 {
		a.say("Neither OpenClaw nor Claude Code has a skill here.")
		return
	}
	rows := [][]any{{"SKILL", "HOST", "SIGNATURE", "STATUS"}}
	for _, l := range listed {
		status := "eligible"
		if !l.Eligible {
			status = "blocked: " + strings.Join(l.Blocked, "; ")
		}
		rows = append(rows, []any{action.Clip(l.Name, 64), l.Host, l.Signature, status})
	}
	a.table(rows...)
}

// skillDir returns the absolute path of a skill's folder, given it or its SKILL.md.
func skillDir(path string) (string, error) {
	if filepath.Base(path) == "SKILL.md" {
		path = filepath.Dir(path)
	}
	return filepath.Abs(path)
}

func (a *app) signSkill(args []string) error {
	dir, err := skillDir(args[0])
	if err != nil {
		return err
	}
	return report(a, remote.SignSkill, remote.Folder{Dir: dir}, func(s action.Skill) {
		a.say("Signed %s. Others trust its author with:\n  belay skills trust %s", s, s.Key)
	})
}

func (a *app) unsignSkill(args []string) error {
	dir, err := skillDir(args[0])
	if err != nil {
		return err
	}
	return report(a, remote.UnsignSkill, remote.Folder{Dir: dir}, func(s action.Skill) {
		a.say("%s is now unsigned, and changes to it are no longer checked.", s)
	})
}

func (a *app) verifySkill(args []string) error {
	dir, err := skillDir(args[0])
	if err != nil {
		return err
	}
	s := skill.Check(dir).Skill
	if s.Problem, err = a.objection(&s); err != nil {
		return err
	}
	err = show(a, s, func(s action.Skill) {
		if s.Problem == "" {
			a.say("%s is intact, and its key is trusted.", s)
			return
		}
		if a.say("%s is blocked: %s", s, s.Problem); s.Key != "" {
			a.say("If the author confirms that this key is theirs:\n  belay skills trust %s", s.Key)
		}
	})
	if err == nil && s.Problem != "" {
		return errFailed
	}
	return err
}

// objection says what is wrong with a skill's files or key, or returns "".
func (a *app) objection(s *action.Skill) (string, error) {
	if s.Problem != "" {
		return s.Problem, nil
	}
	signers, err := call(a, remote.Signers, remote.Folders{Dirs: []string{s.Dir}})
	return signers.Doubt(s), err
}

func (a *app) trustAuthor(args []string) error {
	if len(args) == 1 {
		return report(a, remote.TrustAuthor, remote.Key{Key: strings.TrimSpace(args[0])}, func(author gate.Author) {
			a.say("This key is now trusted for skills by %s.", author.Name)
		})
	}
	return report(a, remote.Authors, remote.None{}, func(authors gate.Authors) {
		if len(authors) == 0 {
			a.say("No author is trusted. `belay skills trust KEY` trusts one.")
			return
		}
		rows := [][]any{{"AUTHOR", "STATUS", "SINCE", "KEY"}}
		for _, author := range authors {
			status := "trusted"
			if author.Revoked {
				status = "revoked"
			}
			rows = append(rows, []any{author.Name, status, when(author.Since), author.Key})
		}
		a.table(rows...)
	})
}

func (a *app) revokeAuthor(args []string) error {
	return report(a, remote.RevokeAuthor, remote.Key{Key: strings.TrimSpace(args[0])}, func(ended gate.Authors) {
		a.say("Revoked %s of %s.", count(len(ended), "key"), ended[0].Name)
	})
}
