package api

import (
	"fmt"
	"path/filepath"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/skill"
)

func (d *Door) skillRoutes(r *router) {
	g := d.Gate
	plain(r, remote.SignSkill, d.signSkill)
	plain(r, remote.UnsignSkill, d.unsignSkill)
	plain(r, remote.Signers, d.signers)
	plain(r, remote.Authors, func(remote.None) (gate.Authors, error) { return g.Authors() })
	plain(r, remote.TrustAuthor, func(in remote.Key) (gate.Author, error) { return g.TrustAuthor(in.Key) })
	plain(r, remote.RevokeAuthor, func(in remote.Key) (gate.Authors, error) { return g.RevokeAuthor(in.Key) })
}

func (d *Door) signSkill(in remote.Folder) (action.Skill, error) {
	if !filepath.IsAbs(in.Dir) {
		return action.Skill{}, badRequest("dir must be an absolute path")
	}
	signed, err := skill.Sign(in.Dir, d.Gate.SigningKeys())
	if err != nil {
		return signed, fmt.Errorf("%w: %w", gate.ErrRefused, err)
	}
	return signed, d.Gate.NoteSigned(signed)
}

func (d *Door) unsignSkill(in remote.Folder) (action.Skill, error) {
	if !filepath.IsAbs(in.Dir) {
		return action.Skill{}, badRequest("dir must be an absolute path")
	}
	unsigned, err := skill.Unsign(in.Dir)
	if err != nil {
		return unsigned, fmt.Errorf("%w: %w", gate.ErrRefused, err)
	}
	return unsigned, d.Gate.NoteUnsigned(unsigned)
}

// signers reads the folders itself, since an agent may be the one who asks.
func (d *Door) signers(in remote.Folders) (gate.Signers, error) {
	var skills []action.Skill
	for _, dir := range in.Dirs {
		if !filepath.IsAbs(dir) {
			return gate.Signers{}, badRequest("dirs must be absolute paths")
		}
		skills = append(skills, skill.Look(dir))
	}
	return d.Gate.Signers(skills)
}
